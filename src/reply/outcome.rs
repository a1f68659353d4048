//! Whether a call worked, by what was recorded of its result. A flag decides before any words do.

use super::raw::{self, Object};
use serde_json::value::RawValue;

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Outcome {
    Succeeded,
    Failed,
    /// An exit code that is not zero, and no word on which command gave it.
    SomethingFailed,
}

const FAILED_STATUSES: &[&str] = &[
    "failed",
    "error",
    "denied",
    "declined",
    "cancelled",
    "rejected",
];
const EXIT_LABELS: &[&str] = &[
    "Exit code: ",
    "Exit code ",
    "Exit Code: ",
    "exited with code ",
    "<returncode>",
    "\"exit_code\":",
];
/// A result that opens so tells of a failure.
#[rustfmt::skip]
const BAD_OPENINGS: &[&str] = &[
    "error", "failed", "aborted", "rejected", "denied", "script failed", "script error", "execution error", "<tool_use_error>",
    "no replacement was performed", "invalid `", "file already exists", "the user doesn't want", "the user denied", "not applied", "command blocked by", "tool call blocked by", "user cancelled",
];
/// What appliers say when they refuse.
#[rustfmt::skip]
const REFUSALS: &[&str] = &[
    "verification failed", "patch rejected", "rejected by", "patch does not apply", "patch failed", "corrupt patch", "No valid patches",
    "FAILED at", "Failed to find", "Invalid patch", "doesn't want to proceed", "Nothing was changed", "aborted by user",
    "apply_patch: command not found",
];
const APPLIED: &str = "Success. Updated the following files";

impl Outcome {
    /// `result` holds the flags, and the output under one of the usual keys.
    pub fn of_result(result: &Object<'_>) -> Self {
        let output = result.any(&["output", "content", "response", "result"]);
        let text = output.map(text_of).unwrap_or_default();
        // Many tools answer in JSON, as a value or inside a string.
        let inner = serde_json::from_str(&text)
            .ok()
            .and_then(|value| Object::of(value).ok())
            .unwrap_or_default();
        let is_ok = [result, &inner].map(says_ok);
        let words = Some(inner.word(&["output"])).filter(|words| !words.is_empty());
        let is_ok = if is_ok.contains(&Some(false)) {
            Some(false)
        } else {
            is_ok[0].or(is_ok[1])
        };
        Self::of(words.as_ref().unwrap_or(&text), is_ok)
    }

    pub fn of(output: &str, is_ok: Option<bool>) -> Self {
        let exit_code = || {
            let (_, after) = EXIT_LABELS
                .iter()
                .filter_map(|label| output.split_once(label))
                .min_by_key(|(before, _)| before.len())?;
            after
                .trim_start()
                .chars()
                .next()
                .filter(|digit| digit.is_ascii_digit() || *digit == '-')
        };
        let first_line = output.trim_start().lines().next().unwrap_or_default();
        let opening: String = first_line
            .chars()
            .take(30)
            .flat_map(char::to_lowercase)
            .collect();
        let opens_badly = BAD_OPENINGS.iter().any(|bad| opening.starts_with(bad));
        let refuses = |text: &str| REFUSALS.iter().any(|refusal| text.contains(refusal));
        // An edit tool that succeeded may go on to echo the file, which may hold any words.
        let echoes = opening.starts_with("successfully")
            || first_line.contains(" has been ")
            || opening.starts_with("```");
        let is_refused = refuses(output) && !output.contains(APPLIED);
        let has_failed = match is_ok {
            Some(is_ok) => !is_ok,
            None if opens_badly => true,
            None if echoes => false,
            None => exit_code().map_or(refuses(output), |digit| digit != '0' || is_refused),
        };
        match (
            has_failed,
            is_refused || (opens_badly && exit_code().is_none()),
        ) {
            (false, _) => Outcome::Succeeded,
            (true, true) => Outcome::Failed,
            (true, false) => Outcome::SomethingFailed,
        }
    }
}

/// A string, the `text` of each part of a list, or else the JSON itself.
pub(crate) fn text_of(output: &RawValue) -> String {
    let mut text = String::new();
    let _ = raw::each(output, &mut |part| {
        let own = raw::string(part).or_else(|| raw::string(Object::of(part).ok()?.get("text")?));
        text += own.as_deref().unwrap_or(part.get());
        Ok(())
    });
    text
}

fn says_ok(result: &Object<'_>) -> Option<bool> {
    let status = result.word(&["status"]);
    let has_error = result
        .get("error")
        .is_some_and(|error| !matches!(error.get(), "\"\"" | "false"));
    if has_error || FAILED_STATUSES.contains(&&*status) {
        return Some(false);
    }
    let metadata = result.inner("metadata").unwrap_or_default();
    let exit_code = result
        .any(&["exit_code", "returncode"])
        .or(metadata.any(&["exit_code", "exit"]));
    let flagged = result
        .flag(&["is_error", "isError"])
        .map(|is_error| !is_error)
        .or(result.flag(&["success"]));
    exit_code
        .map(|code| code.get() == "0")
        .filter(|_| flagged != Some(false))
        .or(flagged)
        .or((status == "success").then_some(true))
}
