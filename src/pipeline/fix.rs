//! Rewrites a patch cleanly in its own format.

use super::Settings;
use crate::convert::{self, Rewrite};
use crate::formats::{self, v4a};
use crate::patch::{Dialect, Operation, Patch};
use crate::plan::{self, Outcome};
use crate::reply;
use crate::report::{Code, Diagnostic, Format, Guess, Refusal};
use crate::text::{lines_from, previous_line};
use crate::tree::Tree;
use bstr::ByteSlice;
use foldhash::{HashMap, HashSet};

pub(crate) fn fix(
    patch: &Patch<'_>,
    tree: Option<&dyn Tree>,
    settings: &Settings<'_>,
) -> Result<Rewrite, Refusal> {
    let patch = &*super::input::prepared(patch, tree, settings);
    let guessed = if settings.unsafe_fixes && !patch.reversed {
        guess(patch, tree, settings)
    } else {
        None
    };
    let patch = guessed.as_ref().unwrap_or(patch);
    let mut assessed = super::assess(patch, tree, settings);
    crate::check::content::check_raised(patch, &mut assessed, settings.grading);
    super::check_syntax(patch, &mut assessed, settings, false);
    // What the rewriting repairs is no longer a fault, even under `strict`.
    let is_repaired = |code| {
        code == Code::HunkCountMismatch
            || (tree.is_some()
                && matches!(code, Code::LooseMatch | Code::OutOfOrder | Code::Repaired))
    };
    assessed
        .diagnostics
        .retain(|problem| !is_repaired(problem.code));
    let format = patch.format.unwrap_or(Format::Unified);
    let rewritten = assessed
        .outcome
        .as_ref()
        .and_then(|outcome| rewrite(outcome, format, patch.dialect, settings));
    let text = match rewritten {
        Some(text) => text,
        None if patch.is_valid() || assessed.outcome.is_some() => {
            if format != Format::Ops {
                assessed.diagnostics.extend(unwritable(patch, format));
            }
            if format == Format::Unified && !settings.planning.unidiff_zero {
                assessed.diagnostics.extend(uncountable(patch));
            }
            formats::write_with_ids(&patch.files, format, plan::needs_ids)
        }
        None => Vec::new(),
    };
    Rewrite::unless_refused(
        text,
        patch.report(assessed.stats, assessed.diagnostics, settings.grading),
    )
}

/// The patch written afresh from its outcome, unless that would say something else, or nothing.
fn rewrite(
    outcome: &Outcome,
    format: Format,
    dialect: Dialect,
    settings: &Settings<'_>,
) -> Option<Vec<u8>> {
    let mut losses = Vec::new();
    let exact = convert::Settings {
        lossy: false,
        dialect,
        ..settings.writing
    };
    let text = convert::write_outcome(outcome, format, &exact, &mut losses).text;
    let is_read_otherwise = dialect != Dialect::Safe && !losses.is_empty();
    let is_faithful = !is_read_otherwise && !losses.iter().any(Diagnostic::is_error);
    (is_faithful && !text.is_empty()).then_some(text)
}

fn unwritable(patch: &Patch<'_>, format: Format) -> impl Iterator<Item = Diagnostic> {
    patch.files.iter().filter_map(move |file| {
        let what = convert::lost_in_writing(file, format, patch.dialect)?;
        let problem = Diagnostic::new(
            Code::Unrepresentable,
            format!("{} cannot say {what}", format.phrase()),
        );
        Some(
            problem
                .at(file.span.clone())
                .in_file(&file.path)
                .help("convert the patch to a unified diff instead"),
        )
    })
}

fn uncountable(patch: &Patch<'_>) -> impl Iterator<Item = Diagnostic> {
    patch
        .files
        .iter()
        .filter(|file| file.operation != Operation::Add)
        .flat_map(|file| {
            file.hunks
                .iter()
                .filter(|hunk| hunk.needs_wrong_count())
                .map(|hunk| {
                    Diagnostic::new(
                        Code::Unrepresentable,
                        "with true counts, this insertion at the top would mean a new file",
                    )
                    .at(hunk.span())
                    .in_file(&file.path)
                    .help(
                        "add the file's first line as context, or fix the patch against the files",
                    )
                })
        })
}

/// The patch with a guess made for each error that has one.
fn guess(
    patch: &Patch<'_>,
    tree: Option<&dyn Tree>,
    settings: &Settings<'_>,
) -> Option<Patch<'static>> {
    let source = &patch.source[..];
    let mut guesser = Guesser {
        patch,
        tree,
        settings,
        lines_of: HashMap::default(),
    };
    let (mut text, mut copied, mut guesses) =
        (Vec::with_capacity(source.len() + 64), 0, Vec::new());
    let mut insertions = Vec::new();
    for problem in &patch.diagnostics {
        match (problem.guess.0, problem.span.clone()) {
            (Some(Guess::Prefix), Some(span)) => {
                let follows_addition =
                    source[previous_line(source, span.start)..].starts_with(b"+");
                for (at, line) in lines_from(&source[..span.end], span.start)
                    .filter(|(_, line)| !line.starts_with(b"+"))
                {
                    let prefix = guesser.prefix(at, line, follows_addition);
                    insertions.push((
                        at,
                        prefix.to_owned(),
                        format!("guessed that this line begins with `{prefix}`"),
                    ));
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
    let reading = reply::Settings {
        dialect: patch.dialect,
        format: None,
        last: false,
        ..settings.reading
    };
    let mut repaired = reply::read(&text, &reading).into_owned();
    if guesses.is_empty() || repaired.files.len() != patch.files.len() || repaired.source != text {
        return None;
    }
    // Names that came from JSON or a `cd` are not in the source.
    for (file, original) in repaired.files.iter_mut().zip(&patch.files) {
        (file.path, file.from) = (
            original.path.to_vec().into(),
            original.from.as_ref().map(|from| from.to_vec().into()),
        );
    }
    repaired.diagnostics.append(&mut guesses);
    Some(Patch {
        format: patch.format,
        ..repaired
    })
}

struct Guesser<'g> {
    patch: &'g Patch<'g>,
    tree: Option<&'g dyn Tree>,
    settings: &'g Settings<'g>,
    /// The lines of each section's file, where it could be read.
    lines_of: HashMap<usize, Option<HashSet<Vec<u8>>>>,
}

impl Guesser<'_> {
    /// A line that the file has is context. Without the file, a line under a `+` line is taken as added.
    fn prefix(&mut self, at: usize, line: &[u8], follows_addition: bool) -> &'static str {
        let index = self
            .patch
            .files
            .partition_point(|file| file.span.start <= at)
            .saturating_sub(1);
        let Some(file) = self
            .patch
            .files
            .get(index)
            .filter(|file| file.operation != Operation::Add)
        else {
            return "+";
        };
        let lines = self.lines_of.entry(index).or_insert_with(|| {
            // Planning says what is wrong with a file that cannot be read.
            let bounds = self.settings.bounds(self.tree).ok()?;
            let planning = plan::Settings {
                gate: bounds.gate(),
                ..self.settings.planning
            };
            let name = file.from().unwrap_or(&file.path);
            let file = plan::look_up(name, self.tree?, &planning).ok()?.1?;
            Some(file.content.lines().map(Vec::from).collect())
        });
        let is_added = lines
            .as_ref()
            .map_or(follows_addition, |lines| !lines.contains(line));
        if is_added { "+" } else { " " }
    }
}
