//! The Agents SDK's `apply_diff`: one operation's diff on one text.

use crate::formats::operations::{Kind, Op};
use crate::patch::{Dialect, Patch, count};
use crate::place;
use crate::report::{Code, Diagnostic, Format, Grading, Refusal, Report};
use crate::text::limits::Limits;

/// Applies the `diff` of an `update_file` operation to `text`, or of a `create_file` operation if `text` is `None`.
///
/// With [`Dialect::Agents`] the result is that of the Agents SDK's function of the same name.
///
/// ```
/// let text = hunkit::apply_diff(Some("a\nb\n"), "@@ a\n-b\n+B", hunkit::Dialect::Safe)?;
/// assert_eq!(text, "a\nB\n");
/// # Ok::<(), hunkit::Refusal>(())
/// ```
pub fn apply_diff(text: Option<&str>, diff: &str, dialect: Dialect) -> Result<String, Refusal> {
    let limits = Limits::default();
    if text.is_some_and(|text| text.len() > limits.file_bytes) || diff.len() > limits.patch_bytes {
        let problem = Diagnostic::new(
            Code::LimitExceeded,
            "the text or the diff is larger than the limit of 256 MiB",
        );
        return Err(Refusal::new(Report::of_failure(problem)));
    }
    let kind = if text.is_some() {
        Kind::Update
    } else {
        Kind::Create
    };
    let op = Op {
        kind,
        path: "input".into(),
        diff: Some(diff.into()),
        move_to: None,
    };
    let mut source = Vec::with_capacity(diff.len() + 64);
    let spelled = op.spell_out(&mut source);
    let mut patch = Patch::new(&source, Some(Format::Ops), dialect);
    op.read(&source, spelled, &mut patch);
    let mut problems = patch.diagnostics.clone();
    let content = match (patch.files.first(), text) {
        (Some(file), Some(text)) if patch.is_valid() => {
            let placed = place::apply(
                text.as_bytes(),
                &file.hunks,
                place::Settings::new(dialect, file),
                &mut problems,
            );
            placed.map(|applied| applied.pieces.slices(text.as_bytes()).concat())
        }
        (Some(file), None) if patch.is_valid() => Some(place::new_file(
            &file.hunks,
            place::Settings::new(dialect, file),
        )),
        _ => None,
    };
    // Whole lines of two UTF-8 texts are UTF-8.
    let content = content.and_then(|content| String::from_utf8(content).ok());
    content.ok_or_else(|| {
        Refusal::new(patch.report(count::file_stats(&patch), problems, Grading::default()))
    })
}
