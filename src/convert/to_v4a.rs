//! Writes changes as V4A or operations, then plans the result to see that it says the same.

use super::{hunks, section, unrepresentable, write_files};
use crate::ast::{Dialect, FilePatch, Format, Header, Mode, Operation};
use crate::diagnostic::{Code, Diagnostic};
use crate::options::Options;
use crate::parse::parse;
use crate::path;
use crate::plan::{Change, Replacement, assess};
use crate::report::Report;
use crate::text::{is_binary, lacks_final_newline, without_bom};
use crate::tree::{File, MemoryTree};
use bstr::ByteSlice;
use foldhash::{HashMap, HashSet};
use std::borrow::Cow;
use std::cell::LazyCell;

/// The dialect that will read the result. Operations differ by dialect in the final newline of a new file.
pub(super) fn reader(to: Format, options: &Options) -> Dialect {
    if to == Format::Ops && options.dialect == Dialect::Agents { Dialect::Agents } else { Dialect::Safe }
}

pub(super) fn is_sayable_name(path: &[u8]) -> bool {
    path.to_str().is_ok_and(|name| name.trim() == name && !name.contains(['\n', '\r', '\\']) && !name.ends_with(" ***"))
}

pub(super) fn write(
    changes: &[Change],
    replacements: &[Replacement],
    to: Format,
    options: &Options,
    problems: &mut Vec<Diagnostic>,
) -> Vec<u8> {
    // Sections run in order, so a copy, or a move onto a path in use, is said path by path instead.
    let sources: HashSet<_> = changes.iter().filter_map(Change::from).collect();
    let occupied: LazyCell<HashSet<_>, _> =
        LazyCell::new(|| replacements.iter().filter(|each| each.before.is_some()).map(|each| &*each.path).collect());
    let is_tangled = |change: &Change| {
        let is_taken = || path::ancestors(&change.path).chain([change.path()]).any(|path| occupied.contains(path));
        change.operation == Operation::Copy
            || sources.contains(change.path())
            || (change.operation == Operation::Move && (to == Format::Ops || is_taken()))
    };
    let mut changes = Cow::Borrowed(changes);
    if changes.iter().any(is_tangled) {
        changes = replacements.iter().cloned().flat_map(Replacement::into_changes).collect();
    }
    let folders: HashSet<_> = replacements.iter().flat_map(|each| path::ancestors(&each.path)).collect();
    if changes.iter().any(|change| folders.contains(&change.path[..])) {
        changes.to_mut().sort_by_key(|change| change.operation != Operation::Delete);
    }
    let dialect = reader(to, options);
    let mut left_out = HashSet::default();
    let mut files = Vec::with_capacity(changes.len());
    for change in changes.iter() {
        match sayable(change, dialect, options.context) {
            Ok(file) if file.operation == Operation::Update && file.hunks.is_empty() => {}
            Ok(file) => files.push(file),
            Err(what) => {
                problems.push(unrepresentable(&change.path, what, to, options));
                left_out.extend(change.from().into_iter().chain([change.path()]));
            }
        }
    }
    let text = write_files(&files, to);
    drop(files);
    let before = replacements.iter().filter_map(|each| Some((each.path.clone(), each.before.clone()?)));
    let before = MemoryTree { files: before.collect() };
    match outcome(&text, &before, replacements, dialect, options) {
        Ok(after) => {
            for (each, got) in replacements.iter().zip(&after).filter(|(each, _)| !left_out.contains(&*each.path)) {
                let lost = difference(each.after.as_ref(), got.as_ref());
                problems.extend(lost.into_iter().map(|what| unrepresentable(&each.path, what, to, options)));
            }
            if to == Format::V4a {
                let by_codex = outcome(&text, &before, replacements, Dialect::Codex, options);
                problems.extend(codex_differences(replacements, &after, by_codex));
            }
        }
        Err(why) => {
            problems.push(Diagnostic::new(Code::Unrepresentable, format!("the rewritten patch does not apply: {why}")))
        }
    }
    text
}

fn sayable(change: &Change, dialect: Dialect, context: usize) -> Result<FilePatch<'_>, &'static str> {
    let mut file = section(change, Header::V4a);
    let (old, new) = (change.old_content().unwrap_or_default(), change.new_content().unwrap_or_default());
    if !change.from().into_iter().chain([change.path()]).all(is_sayable_name) {
        return Err("this file name");
    } else if change.operation == Operation::Delete {
        return Ok(file);
    } else if file.new_mode == Some(Mode::Symlink) {
        return Err("a symbolic link");
    } else if old != new && (is_binary(old) || is_binary(new)) {
        return Err("a binary file");
    }
    file.hunks = if change.operation == Operation::Add && dialect == Dialect::Agents && new.ends_with(b"\n") {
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
type Outcome = Result<Vec<Option<File>>, String>;

fn outcome(text: &[u8], before: &MemoryTree, paths: &[Replacement], dialect: Dialect, options: &Options) -> Outcome {
    if text.is_empty() {
        return Ok(paths.iter().map(|each| each.before.clone()).collect());
    }
    let options = Options { dialect, limits: options.limits, ..Options::default() };
    let patch = parse(text, &options);
    let mut assessed = assess(&patch, Some(before), &options);
    let Some((_, made)) = assessed.outcome.take() else {
        let report = Report::new(&patch, assessed.stats, assessed.diagnostics, &options);
        return Err(report.to_string().lines().next().unwrap_or_default().to_owned());
    };
    if made.iter().map(|each| &each.path).eq(paths.iter().map(|each| &each.path)) {
        return Ok(made.into_iter().map(|each| each.after).collect());
    }
    let changed: HashMap<_, _> = made.iter().map(|each| (&*each.path, &each.after)).collect();
    Ok(paths.iter().map(|each| changed.get(&*each.path).copied().unwrap_or(&each.before).clone()).collect())
}

/// What `got` lacks of `wanted`.
fn difference(wanted: Option<&File>, got: Option<&File>) -> Vec<&'static str> {
    let Some((wanted, got)) = wanted.zip(got) else {
        return if wanted.is_some() == got.is_some() { Vec::new() } else { vec!["this change"] };
    };
    if wanted.is_same(got) {
        return Vec::new();
    }
    let (a, b) = (&wanted.content[..], &got.content[..]);
    let what = match () {
        _ if a == b => None,
        _ if without_bom(a) == without_bom(b) => Some("the removal of a byte order mark"),
        _ if lacks_final_newline(a) != lacks_final_newline(b) => Some("a change of final newline"),
        _ if a.lines().eq(b.lines()) => Some("a change of line endings"),
        _ => Some("this change"),
    };
    what.into_iter().chain((wanted.mode != got.mode).then_some("a file mode")).collect()
}

/// Codex ends every file that it edits with a newline, and reads only UTF-8; no patch can talk it out of either.
fn codex_differences(paths: &[Replacement], after: &[Option<File>], by_codex: Outcome) -> Vec<Diagnostic> {
    let by_codex = match by_codex {
        Ok(files) => files,
        Err(why) => {
            return vec![Diagnostic::new(Code::DialectsDisagree, format!("Codex would refuse the result: {why}"))];
        }
    };
    let differs = |(index, each): (usize, &Replacement)| {
        let what = *difference(Some(after[index].as_ref()?), by_codex[index].as_ref()).first()?;
        Some(Diagnostic::new(Code::DialectsDisagree, format!("Codex would also make {what}")).in_file(&each.path))
    };
    paths.iter().enumerate().filter_map(differs).collect()
}
