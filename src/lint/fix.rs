//! Rewrites a patch cleanly in its own format.

use crate::ast::{Format, Operation, Patch};
use crate::convert::{self, Rewrite};
use crate::diagnostic::{Code, Diagnostic, Guess};
use crate::options::Options;
use crate::parse::parse;
use crate::report::{Refusal, Report};
use crate::text::{lines_from, previous_line};
use crate::tree::Tree;
use crate::{path, plan, v4a};
use bstr::ByteSlice;
use foldhash::{HashMap, HashSet};

/// The same patch with its wrappers gone and its counts right; with a tree, also with true line numbers and
/// context. Nothing that could change the meaning is done unless [`Options::unsafe_fixes`] is set.
///
/// ```
/// let options = hunkit::Options::default();
/// let patch = hunkit::parse(b"```diff\n--- a/f\n+++ b/f\n@@ -1,9 +1,9 @@\n-a\n+b\n```\n", &options);
/// assert_eq!(hunkit::fix(&patch, None, &options)?.text, b"--- a/f\n+++ b/f\n@@ -1 +1 @@\n-a\n+b\n");
/// # Ok::<(), hunkit::Refusal>(())
/// ```
pub fn fix(patch: &Patch<'_>, tree: Option<&dyn Tree>, options: &Options) -> Result<Rewrite, Refusal> {
    let guessed = if options.unsafe_fixes && !patch.reversed { guess(patch, tree, options) } else { None };
    let patch = guessed.as_ref().unwrap_or(patch);
    let mut assessed = plan::assess(patch, tree, options);
    // What the rewriting repairs is no longer a fault, even under `strict`.
    let is_repaired = |code| {
        code == Code::HunkCountMismatch || (tree.is_some() && matches!(code, Code::LooseMatch | Code::OutOfOrder))
    };
    assessed.diagnostics.retain(|problem| !is_repaired(problem.code));
    let format = patch.format.unwrap_or(Format::Unified);
    let mut text = Vec::new();
    if let Some((changes, replacements)) = &assessed.outcome {
        let mut losses = Vec::new();
        let exact = Options { lossy: false, dialect: patch.dialect, ..options.clone() };
        text = convert::write_changes(changes, replacements, format, &exact, &mut losses);
        let is_read_otherwise =
            format != Format::Unified && patch.dialect != crate::ast::Dialect::Safe && !losses.is_empty();
        if is_read_otherwise || losses.iter().any(Diagnostic::is_error) {
            text.clear();
        }
    }
    if text.is_empty() && patch.is_valid() {
        text = convert::write_files(&patch.files, format);
        if format == Format::V4a {
            assessed.diagnostics.extend(unnameable(patch));
        } else if format == Format::Unified && !options.unidiff_zero {
            assessed.diagnostics.extend(uncountable(patch));
        }
    }
    Rewrite { text, report: Report::new(patch, assessed.stats, assessed.diagnostics, options) }.unless_refused()
}

fn unnameable(patch: &Patch<'_>) -> impl Iterator<Item = Diagnostic> {
    patch.files.iter().filter_map(|file| {
        let what = convert::lost_in_writing(file, Format::V4a, patch.dialect)?;
        let problem = Diagnostic::new(Code::Unrepresentable, format!("V4A cannot say {what}"));
        Some(problem.at(file.span.clone()).in_file(&file.path).help("convert the patch to a unified diff instead"))
    })
}

fn uncountable(patch: &Patch<'_>) -> impl Iterator<Item = Diagnostic> {
    patch.files.iter().filter(|file| file.operation != Operation::Add).flat_map(|file| {
        file.hunks.iter().filter(|hunk| hunk.needs_wrong_count()).map(|hunk| {
            Diagnostic::new(Code::Unrepresentable, "with true counts, this insertion at the top would mean a new file")
                .at(hunk.span())
                .in_file(&file.path)
                .help("add the file's first line as context, or fix the patch against the files")
        })
    })
}

/// The patch with a guess made for each error that has one.
fn guess(patch: &Patch<'_>, tree: Option<&dyn Tree>, options: &Options) -> Option<Patch<'static>> {
    let source = &patch.source[..];
    let mut guesser = Guesser { patch, tree, options, lines_of: HashMap::default() };
    let (mut text, mut copied, mut guesses) = (Vec::with_capacity(source.len() + 64), 0, Vec::new());
    let mut insertions = Vec::new();
    for problem in &patch.diagnostics {
        match (problem.guess, problem.span.clone()) {
            (Some(Guess::Prefix), Some(span)) => {
                let follows_addition = source[previous_line(source, span.start)..].starts_with(b"+");
                for (at, line) in
                    lines_from(&source[..span.end], span.start).filter(|(_, line)| !line.starts_with(b"+"))
                {
                    let prefix = guesser.prefix(at, line, follows_addition);
                    insertions.push((at, prefix.to_owned(), format!("guessed that this line begins with `{prefix}`")));
                }
            }
            // A last line without its newline was cut short, and no guess can restore it.
            (Some(Guess::EndPatch), Some(span)) if source[..span.end].ends_with(b"\n") => {
                insertions.push((
                    span.end,
                    format!("{}\n", v4a::END),
                    "guessed that the patch is whole, and ended it".into(),
                ));
            }
            _ => {}
        }
    }
    insertions.sort_by_key(|(at, ..)| *at);
    insertions.dedup_by_key(|(at, ..)| *at);
    for (at, inserted, why) in insertions {
        text.extend_from_slice(&source[std::mem::replace(&mut copied, at)..at]);
        guesses.push(Diagnostic::new(Code::GuessedFix, why).at(text.len()..text.len() + 1));
        text.extend_from_slice(inserted.as_bytes());
    }
    text.extend_from_slice(&source[copied..]);
    let reading =
        Options { dialect: patch.dialect, strip: options.strip, limits: options.limits, ..Options::default() };
    let mut repaired = parse(&text, &reading).into_owned();
    if guesses.is_empty() || repaired.files.len() != patch.files.len() || repaired.source != text {
        return None;
    }
    // Names that came from JSON or a `cd` are not in the source.
    for (file, original) in repaired.files.iter_mut().zip(&patch.files) {
        (file.path, file.from) =
            (original.path.to_vec().into(), original.from.as_ref().map(|from| from.to_vec().into()));
    }
    repaired.diagnostics.append(&mut guesses);
    Some(Patch { format: patch.format, ..repaired })
}

struct Guesser<'g> {
    patch: &'g Patch<'g>,
    tree: Option<&'g dyn Tree>,
    options: &'g Options,
    /// The lines of each section's file, where it could be read.
    lines_of: HashMap<usize, Option<HashSet<Vec<u8>>>>,
}

impl Guesser<'_> {
    /// A line that the file has is context. Without the file, a line under a `+` line is taken as added.
    fn prefix(&mut self, at: usize, line: &[u8], follows_addition: bool) -> &'static str {
        let index = self.patch.files.partition_point(|file| file.span.start <= at).saturating_sub(1);
        let Some(file) = self.patch.files.get(index).filter(|file| file.operation != Operation::Add) else {
            return "+";
        };
        let lines = self.lines_of.entry(index).or_insert_with(|| {
            let (tree, name) = (
                self.tree?,
                path::checked(file.from().unwrap_or(&file.path), self.options.virtual_root.as_deref()).ok()?,
            );
            let name = if path::is_absolute(&name) { tree.relative(&name)? } else { name.into_owned() };
            tree.kind(&name).ok().filter(|kind| *kind == crate::tree::Kind::File)?;
            Some(
                tree.read(&name, self.options.limits.capped().file_bytes)
                    .ok()?
                    .content
                    .lines()
                    .map(Vec::from)
                    .collect(),
            )
        });
        let is_added = lines.as_ref().map_or(follows_addition, |lines| !lines.contains(line));
        if is_added { "+" } else { " " }
    }
}
