//! Writes changes as V4A or operations, then plans the result to see that it says the same.

use super::trial::{self, Trial, difference};
use super::{Settings, Written, anchors, hunks, section, unrepresentable};
use crate::formats;
use crate::patch::{Dialect, FilePatch, Mode, Operation, Semantics};
use crate::plan::{Change, Outcome};
use crate::report::{Code, Diagnostic, Format};
use crate::text::{is_binary, path};
use crate::tree::{File, Replacement};
use bstr::ByteSlice;
use foldhash::HashSet;
use std::borrow::Cow;
use std::cell::LazyCell;

/// The dialect that will read the result. Operations differ by dialect in the final newline of a new file.
fn reader(to: Format, settings: &Settings<'_>) -> Dialect {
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
    settings: &Settings<'_>,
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
    let after = trial::check(
        &text,
        replacements,
        &left_out,
        (to, dialect),
        settings,
        problems,
    );
    if to == Format::V4a
        && let Some(after) = after
    {
        let by_codex = trial::run(&text, replacements, Dialect::Codex, settings);
        problems.extend(codex_differences(replacements, &after, by_codex));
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
    if !super::can_name_in_v4a(&file, dialect) {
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
            hunks::v4a(old, &[new, b"\n"].concat(), context, &|_| None)
        } else {
            anchors::hunks(&change.path, old, new, context)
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
