//! The Agents SDK's `apply_diff`: one operation's diff on one text.

use crate::ast::{Dialect, Format, Patch};
use crate::count;
use crate::diagnostic::{Code, Diagnostic};
use crate::locate::{self, Rules, Settings};
use crate::ops::Op;
use crate::options::Options;
use crate::report::{Refusal, Report};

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
    let options = Options::default();
    if text.is_some_and(|text| text.len() > options.limits.file_bytes) || diff.len() > options.limits.patch_bytes {
        let problem = Diagnostic::new(Code::LimitExceeded, "the text or the diff is larger than the limit of 256 MiB");
        return Err(Refusal::new(Report::of_failure(problem)));
    }
    let path = String::from("input");
    let op = match text {
        Some(_) => Op::Update { path, diff: Some(diff.into()), move_to: None },
        None => Op::Create { path, diff: diff.into() },
    };
    let mut source = Vec::with_capacity(diff.len() + 64);
    let range = op.spell_out(&mut source);
    let mut patch = Patch::new(&source, Some(Format::Ops), dialect);
    op.read(&source, 0..source.len(), range, &mut patch);
    let settings = Settings { rules: Rules::of(dialect), unidiff_zero: false, is_crlf_diff: diff.contains("\r\n") };
    let mut problems = patch.diagnostics.clone();
    let content = patch.files.first().filter(|_| patch.is_valid()).and_then(|file| match text {
        Some(text) => locate::apply(text.as_bytes(), &file.hunks, settings, &mut problems)
            .map(|(pieces, _)| pieces.slices(text.as_bytes()).concat()),
        None => Some(locate::new_file(&file.hunks, settings)),
    });
    // Whole lines of two UTF-8 texts are UTF-8.
    content.and_then(|content| String::from_utf8(content).ok()).ok_or_else(|| {
        Refusal::new(Report::new(&patch, patch.files.iter().map(count::file_stat).collect(), problems, &options))
    })
}
