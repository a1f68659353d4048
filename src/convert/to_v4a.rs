//! Writes changes as V4A or operations, then plans the result to see that it says the same.

use super::{Settings, Written, hunks, section, unrepresentable};
use crate::formats::{self, v4a};
use crate::patch::{Dialect, FilePatch, Mode, Operation, Semantics};
use crate::plan::{self, Change, Outcome};
use crate::reply;
use crate::report::{Code, Diagnostic, Format, Grading};
use crate::text::{is_binary, lacks_final_newline, path, without_bom};
use crate::tree::{File, MemoryTree, Replacement};
use bstr::ByteSlice;
use foldhash::{HashMap, HashSet};
use std::borrow::Cow;
use std::cell::LazyCell;

/// The dialect that will read the result. Operations differ by dialect in the final newline of a new file.
fn reader(to: Format, settings: &Settings) -> Dialect {
    if to == Format::Ops && settings.dialect == Dialect::Agents {
        Dialect::Agents
    } else {
        Dialect::Safe
    }
}

pub(super) fn write(
    Outcome {
        changes,
        replacements,
        ..
    }: &Outcome,
    to: Format,
    settings: &Settings,
    problems: &mut Vec<Diagnostic>,
) -> Written {
    // Sections run in order, so a copy, or a move onto a path in use, is said path by path instead.
    let sources: HashSet<_> = changes.iter().filter_map(Change::from).collect();
    let occupied: LazyCell<HashSet<_>, _> = LazyCell::new(|| {
        replacements
            .iter()
            .filter(|each| each.before.is_some())
            .map(|each| &*each.path)
            .collect()
    });
    let is_tangled = |change: &Change| {
        let is_taken = || {
            path::ancestors(&change.path)
                .chain([change.path()])
                .any(|path| occupied.contains(path))
        };
        change.operation == Operation::Copy
            || sources.contains(change.path())
            || (change.operation == Operation::Move && (to == Format::Ops || is_taken()))
    };
    let mut changes = Cow::Borrowed(&changes[..]);
    if changes.iter().any(is_tangled) {
        changes = replacements
            .iter()
            .cloned()
            .flat_map(Change::of_one_path)
            .collect();
    }
    let folders: HashSet<_> = replacements
        .iter()
        .flat_map(|each| path::ancestors(&each.path))
        .collect();
    if changes
        .iter()
        .any(|change| folders.contains(&change.path[..]))
    {
        changes
            .to_mut()
            .sort_by_key(|change| change.operation != Operation::Delete);
    }
    let dialect = reader(to, settings);
    let mut written = Written::default();
    let mut left_out = HashSet::default();
    let mut files = Vec::with_capacity(changes.len());
    for change in changes.iter() {
        match sayable(change, dialect, settings.context) {
            Ok(file) if file.operation == Operation::Update && file.hunks.is_empty() => {}
            Ok(file) => {
                written.count(&file, change);
                files.push(file);
            }
            Err(what) => {
                problems.push(unrepresentable(&change.path, what, to, settings));
                left_out.extend(change.from().into_iter().chain([change.path()]));
            }
        }
    }
    let text = formats::write(&files, to);
    drop(files);
    let before = replacements
        .iter()
        .filter_map(|each| Some((each.path.clone(), each.before.clone()?)));
    let before = MemoryTree {
        files: before.collect(),
    };
    match trial(&text, &before, replacements, dialect, settings) {
        Ok(after) => {
            for (each, got) in replacements
                .iter()
                .zip(&after)
                .filter(|(each, _)| !left_out.contains(&*each.path))
            {
                let lost = difference(each.after.as_ref(), got.as_ref());
                problems.extend(
                    lost.into_iter()
                        .map(|what| unrepresentable(&each.path, what, to, settings)),
                );
            }
            if to == Format::V4a {
                let by_codex = trial(&text, &before, replacements, Dialect::Codex, settings);
                problems.extend(codex_differences(replacements, &after, by_codex));
            }
        }
        Err(why) => problems.push(Diagnostic::new(
            Code::Unrepresentable,
            format!("the rewritten patch does not apply: {why}"),
        )),
    }
    Written { text, ..written }
}

fn sayable(
    change: &Change,
    dialect: Dialect,
    context: usize,
) -> Result<FilePatch<'_>, &'static str> {
    let mut file = section(change, Semantics::ENVELOPE);
    let (old, new) = (
        change.old_content().unwrap_or_default(),
        change.new_content().unwrap_or_default(),
    );
    if !change
        .from()
        .into_iter()
        .chain([change.path()])
        .all(v4a::can_name)
    {
        return Err("this file name");
    } else if change.operation == Operation::Delete {
        return Ok(file);
    } else if file.new_mode == Some(Mode::Symlink) {
        return Err("a symbolic link");
    } else if old != new && (is_binary(old) || is_binary(new)) {
        return Err("a binary file");
    }
    file.hunks =
        if change.operation == Operation::Add && dialect == Dialect::Agents && new.ends_with(b"\n")
        {
            hunks::v4a(old, &[new, b"\n"].concat(), context)
        } else {
            hunks::v4a(old, new, context)
        };
    if file.hunks.iter().any(|hunk| !hunk.body().is_utf8()) {
        return Err("lines that are not UTF-8");
    }
    if change.operation == Operation::Move
        && file.hunks.is_empty()
        && old.is_utf8()
        && !is_binary(old)
        && old != crate::text::BOM
    {
        file.hunks.push(hunks::v4a_no_op(old));
    }
    Ok(file)
}

/// What each replacement's path holds after a patch, or the first reason for refusing the patch.
type Trial = Result<Vec<Option<File>>, String>;

fn trial(
    text: &[u8],
    before: &MemoryTree,
    paths: &[Replacement],
    dialect: Dialect,
    settings: &Settings,
) -> Trial {
    if text.is_empty() {
        return Ok(paths.iter().map(|each| each.before.clone()).collect());
    }
    let limits = settings.limits;
    let patch = reply::read(
        text,
        &reply::Settings {
            dialect,
            limits,
            ..Default::default()
        },
    );
    let assessed = plan::assess(
        &patch,
        Some(before),
        &plan::Settings {
            limits,
            ..Default::default()
        },
    );
    let Some(Outcome {
        replacements: made, ..
    }) = assessed.outcome
    else {
        let report = patch.report(assessed.stats, assessed.diagnostics, Grading::default());
        return Err(report
            .to_string()
            .lines()
            .next()
            .unwrap_or_default()
            .to_owned());
    };
    if made
        .iter()
        .map(|each| &each.path)
        .eq(paths.iter().map(|each| &each.path))
    {
        return Ok(made.into_iter().map(|each| each.after).collect());
    }
    let changed: HashMap<_, _> = made.iter().map(|each| (&*each.path, &each.after)).collect();
    Ok(paths
        .iter()
        .map(|each| {
            changed
                .get(&*each.path)
                .copied()
                .unwrap_or(&each.before)
                .clone()
        })
        .collect())
}

/// What `got` lacks of `wanted`.
fn difference(wanted: Option<&File>, got: Option<&File>) -> Vec<&'static str> {
    let Some((wanted, got)) = wanted.zip(got) else {
        return if wanted.is_some() == got.is_some() {
            Vec::new()
        } else {
            vec!["this change"]
        };
    };
    if wanted.is_same(got) {
        return Vec::new();
    }
    let mode = (wanted.mode != got.mode).then_some("a file mode");
    content_difference(&wanted.content, &got.content)
        .into_iter()
        .chain(mode)
        .collect()
}

fn content_difference(wanted: &[u8], got: &[u8]) -> Option<&'static str> {
    if wanted == got {
        None
    } else if without_bom(wanted) == without_bom(got) {
        Some("the removal of a byte order mark")
    } else if lacks_final_newline(wanted) != lacks_final_newline(got) {
        Some("a change of final newline")
    } else if wanted.lines().eq(got.lines()) {
        Some("a change of line endings")
    } else {
        Some("this change")
    }
}

/// Codex ends every file that it edits with a newline, and reads only UTF-8; no patch can talk it out of either.
fn codex_differences(
    paths: &[Replacement],
    after: &[Option<File>],
    by_codex: Trial,
) -> Vec<Diagnostic> {
    let by_codex = match by_codex {
        Ok(files) => files,
        Err(why) => {
            return vec![Diagnostic::new(
                Code::DialectsDisagree,
                format!("Codex would refuse the result: {why}"),
            )];
        }
    };
    let differs = |(index, each): (usize, &Replacement)| {
        let what = *difference(Some(after[index].as_ref()?), by_codex[index].as_ref()).first()?;
        Some(
            Diagnostic::new(
                Code::DialectsDisagree,
                format!("Codex would also make {what}"),
            )
            .in_file(&each.path),
        )
    };
    paths.iter().enumerate().filter_map(differs).collect()
}
