//! Writes changes as blocks or edits, each widened until it is unique, then plans the result to check it.

use super::{Settings, Written, trial, unrepresentable};
use crate::formats::{self, blocks};
use crate::patch::{BodySyntax, Dialect, FilePatch, Form, Hunk, Mode, Operation, Semantics, count};
use crate::plan::{Change, Outcome};
use crate::report::{Diagnostic, Format};
use crate::text::diff::{self, Edit};
use crate::text::{
    BOM, FileLines, is_binary, lacks_final_newline, line_at, previous_line, without_bom,
};
use bstr::ByteSlice;
use foldhash::HashSet;
use memchr::memmem;
use std::ops::Range;

/// Each piece costs a pass over its file. Neighbours are joined until all those passes are about this many bytes.
const MOST_BYTES_SEARCHED: usize = 1 << 26;
const LEAST_PIECES: usize = 16;

pub(super) fn write(
    outcome: &Outcome,
    to: Format,
    settings: &Settings<'_>,
    problems: &mut Vec<Diagnostic>,
) -> Written {
    let (mut files, mut left_out) = (Vec::new(), HashSet::default());
    for change in &outcome.changes {
        match sayable(change, to, settings.context) {
            Ok(file) if file.operation == Operation::Update && file.hunks.is_empty() => {}
            Ok(file) => files.push(file),
            Err(what) => {
                problems.push(unrepresentable(&change.path, what, to, settings));
                left_out.extend(change.from().into_iter().chain([change.path()]));
            }
        }
    }
    let text = formats::write(&files, to);
    if left_out.is_empty() || settings.lossy {
        trial::check(
            &text,
            &outcome.replacements,
            &left_out,
            (to, Dialect::Safe),
            settings,
            problems,
        );
    }
    Written {
        text,
        stats: files.iter().map(count::file_stat).collect(),
    }
}

fn sayable(
    change: &Change,
    to: Format,
    context: usize,
) -> Result<FilePatch<'static>, &'static str> {
    let new = change.new_content().unwrap_or_default();
    let old = match change.operation {
        Operation::Delete => return Err("the removal of a file"),
        Operation::Move => return Err("a move"),
        Operation::Add | Operation::Copy => b"",
        Operation::Update => change.old_content().unwrap_or_default(),
    };
    if change.modes().1 == Some(Mode::Symlink) {
        return Err("a symbolic link");
    } else if old != new && (is_binary(old) || is_binary(new)) {
        return Err("a binary file");
    }
    let is_new = change.operation != Operation::Update || (old.is_empty() && !new.is_empty());
    if !is_new && old == BOM && old != new {
        return Err("an edit to a file that is only a byte order mark");
    }
    let file = if is_new {
        FilePatch::add(change.path(), new)
    } else {
        let mut file = FilePatch::new(
            Operation::Update,
            change.path().to_vec().into(),
            Semantics::ENVELOPE,
            0..0,
        );
        file.hunks = pieces(
            &as_matched(old, to),
            &as_matched(new, to),
            to,
            context.max(1),
        );
        file
    };
    super::lost_in_writing(&file, to, Dialect::Safe).map_or(Ok(file), Err)
}

/// A file as the format's matching sees it.
fn as_matched(content: &[u8], to: Format) -> Vec<u8> {
    let mut text = without_bom(content).replace("\r\n", "\n");
    if to == Format::Blocks && lacks_final_newline(&text) {
        text.push(b'\n');
    }
    text
}

fn pieces(old: &[u8], new: &[u8], to: Format, context: usize) -> Vec<Hunk<'static>> {
    let (old_lines, new_lines) = (FileLines::new(old), FileLines::new(new));
    let edits = diff::of_lines(&old_lines, &new_lines);
    let groups = |gap: usize| edits.chunk_by(move |a, b| b.old.start - a.old.end <= gap);
    let most = LEAST_PIECES.max(MOST_BYTES_SEARCHED / (old.len() + new.len()).max(1));
    let mut gap = context.saturating_mul(2);
    while groups(gap).count() > most {
        gap *= 2;
    }
    // The file as the pieces so far leave it: new down to the next change, and old from there on.
    let mut current = old.to_vec();
    let piece = |group: &[Edit]| {
        let (first, last) = (&group[0], &group[group.len() - 1]);
        let added = new_lines.offset(first.new.start)..new_lines.offset(last.new.end);
        let removed = added.start
            ..added.start + old_lines.offset(last.old.end) - old_lines.offset(first.old.start);
        let window = unique_window(&current, removed.clone(), context);
        let replacement = [
            &current[window.start..removed.start],
            &new[added.clone()],
            &current[removed.end..window.end],
        ]
        .concat();
        let hunk = hunk(&current[window], &replacement, to);
        current.splice(removed, new[added].iter().copied());
        hunk
    };
    groups(gap).map(piece).collect()
}

/// `changed` with enough whole lines around it to occur once, even without its last newlines.
fn unique_window(text: &[u8], mut window: Range<usize>, mut lines: usize) -> Range<usize> {
    loop {
        for _ in 0..lines.min(text.len()) {
            window = previous_line(text, window.start)..line_at(text, window.end).1;
        }
        let telling = text[window.clone()].trim_end_with(|last| last == '\n');
        let is_unique = || {
            memmem::find(text, telling) == Some(window.start)
                && memmem::find(&text[window.start + 1..], telling).is_none()
        };
        if window.len() == text.len() || (!telling.is_empty() && is_unique()) {
            return window;
        }
        lines = lines.saturating_mul(2);
    }
}

fn hunk(old: &[u8], new: &[u8], to: Format) -> Hunk<'static> {
    if to == Format::Blocks {
        let [old, new] = [old, new].map(|text| text.lines().collect::<Vec<_>>());
        return Hunk::between(BodySyntax::V4a, &old, &new).with_form(Form::Block);
    }
    // Models leave the last newline out.
    match old.strip_suffix(b"\n").zip(new.strip_suffix(b"\n")) {
        Some((old, new)) if !old.trim_ascii().is_empty() => Hunk::of_texts(Form::Once, old, new),
        _ => Hunk::of_texts(Form::Once, old, new),
    }
}

/// A section from its own lines, for when the file is not at hand.
pub(super) fn from_own_lines(file: &mut FilePatch<'_>, to: Format) -> Result<(), &'static str> {
    match file.operation {
        Operation::Delete => return Err("the removal of a file"),
        Operation::Move | Operation::Copy => return Err("a move or a copy"),
        Operation::Add => {
            file.hunks.iter_mut().for_each(|hunk| hunk.set_stated(None));
            return Ok(());
        }
        Operation::Update => {}
    }
    file.hunks
        .retain(|hunk| hunk.added() + hunk.removed() > 0 || hunk.form() != Form::Marked);
    for own in file
        .hunks
        .iter_mut()
        .filter(|own| own.form() == Form::Marked)
    {
        if own.counts().old() == 0 {
            return Err("an insertion that has no context");
        }
        let side = |other| {
            bstr::concat(
                own.lines()
                    .filter(|line| line.kind != other)
                    .flat_map(|line| [line.text, b"\n"]),
            )
        };
        *own = hunk(
            &side(crate::patch::LineKind::Added),
            &side(crate::patch::LineKind::Removed),
            to,
        );
    }
    Ok(())
}

/// What blocks, or edits, would say wrongly of a section.
pub(super) fn lost(file: &FilePatch<'_>, to: Format) -> Option<&'static str> {
    let in_blocks = |hunk: &&Hunk<'_>| to == Format::Blocks || hunk.form() == Form::Block;
    let holds_marker = |hunk: &Hunk<'_>| !hunk.lines().all(|line| blocks::can_hold(line.text));
    let can_name = if to == Format::Blocks {
        blocks::can_name(&file.path)
    } else {
        file.path.is_utf8() && !file.path.contains(&b'\\')
    };
    if !matches!(file.operation, Operation::Add | Operation::Update) || file.binary.is_some() {
        Some("this change")
    } else if file.semantics.edits_see_original {
        Some("edits that all match the original file")
    } else if !can_name {
        Some("this file name")
    } else if file.hunks.iter().filter(in_blocks).any(holds_marker) {
        Some("lines that would be read as markers")
    } else {
        None
    }
}
