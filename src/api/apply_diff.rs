//! The Agents SDK's `apply_diff`: one operation's diff on one text.

use crate::damage::{self, Placed, Target};
use crate::formats::operations::{Kind, Op};
use crate::patch::{Dialect, FilePatch, Patch, count};
use crate::place;
use crate::report::{Code, Diagnostic, Diagnostics, Format, Grading, Refusal, Refused};
use crate::text::limits::Limits;
use crate::tree::content::Pieces;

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
    let pieces = pieces_after_diff(text, diff, dialect)?;
    let content = pieces.slices(text.unwrap_or_default().as_bytes()).concat();
    // Whole lines of two UTF-8 texts are UTF-8.
    String::from_utf8(content).map_err(|_| {
        let problem = Diagnostic::new(Code::InvalidEncoding, "the result is not UTF-8");
        Refusal::of(problem)
    })
}

/// The result of [`apply_diff`], as stretches of `text` and new bytes.
pub fn pieces_after_diff(
    text: Option<&str>,
    diff: &str,
    dialect: Dialect,
) -> Result<Pieces, Refusal> {
    let limits = Limits::default();
    if text.is_some_and(|text| text.len() > limits.file_bytes) || diff.len() > limits.patch_bytes {
        let problem = Diagnostic::new(
            Code::LimitExceeded,
            "the text or the diff is larger than the limit of 256 MiB",
        );
        return Err(Refusal::of(problem));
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
    let mut problems = Diagnostics::default();
    problems.extend(patch.diagnostics.iter().cloned());
    if let Some(file) = patch.files.first().filter(|_| patch.is_valid())
        && let Ok(pieces) = edited(text, file, dialect, &mut problems)
        && !problems
            .iter()
            .any(|problem| problem.doubt || problem.is_error())
    {
        return Ok(pieces);
    }
    Err(Refusal::new(patch.report(
        count::file_stats(&patch),
        problems.into_vec(),
        Grading::default(),
    )))
}

fn edited(
    text: Option<&str>,
    file: &FilePatch<'_>,
    dialect: Dialect,
    problems: &mut Diagnostics,
) -> Result<Pieces, Refused> {
    let (old, settings) = (
        text.unwrap_or_default().as_bytes(),
        place::Settings::new(dialect, false, file),
    );
    let (pieces, placements) = match text {
        Some(_) => {
            let applied = place::apply(old, &file.hunks, settings, problems)?;
            (applied.pieces, applied.placements)
        }
        None => (place::new_file(&file.hunks, settings).into(), Vec::new()),
    };
    if dialect == Dialect::Safe {
        let line = |number: usize| placements.get(number).map(|placement| placement.line);
        let placed = file.hunks.iter().enumerate().map(|(number, hunk)| Placed {
            hunk,
            number,
            line: line(number),
        });
        damage::review(
            &Target::new(&file.path, Some(old), text.is_none()),
            placed,
            problems,
        );
    }
    Ok(pieces)
}
