//! Makes hunks from a file's old and new content.

use crate::patch::{BodySyntax, Counts, Hunk, Line, LineKind, StatedRanges};
use crate::place::{Finder, Level};
use crate::plan::Change;
use crate::text::diff::{self, Edit};
use crate::text::{FileLines, trim, without_bom};
use std::borrow::Cow;
use std::ops::Range;

struct Comparison<'a> {
    old: FileLines<'a>,
    new: FileLines<'a>,
    edits: Cow<'a, [Edit]>,
}

impl<'a> Comparison<'a> {
    /// Lines are compared without their endings, which V4A cannot say.
    fn of_texts(old: &'a [u8], new: &'a [u8]) -> Self {
        let (old, new) = (FileLines::new(old), FileLines::new(new));
        Self {
            edits: diff::of_texts(&old, &new).into(),
            old,
            new,
        }
    }

    /// Edits that are too close for each to have its own context.
    fn groups(&self, context: usize) -> impl Iterator<Item = &[Edit]> {
        self.edits
            .chunk_by(move |a, b| b.old.start - a.old.end <= context.saturating_mul(2))
    }

    fn hunk(&self, group: &[Edit], lines: Range<usize>, syntax: BodySyntax) -> Hunk<'static> {
        let room = |file: &FileLines<'_>, lines: &Range<usize>| {
            file.offset(lines.end) - file.offset(lines.start) + lines.len()
        };
        let added: usize = group.iter().map(|edit| room(&self.new, &edit.new)).sum();
        let mut body = Vec::with_capacity(room(&self.old, &lines) + added);
        let mut put = |kind, file: &FileLines<'_>, range: Range<usize>| {
            range
                .clone()
                .for_each(|line| Line::from_file(kind, file.raw(line)).write(&mut body, syntax));
            range.len()
        };
        let (mut counts, mut at) = (Counts::default(), lines.start);
        for edit in group {
            counts.context += put(LineKind::Context, &self.old, at..edit.old.start);
            counts.removed += put(LineKind::Removed, &self.old, edit.old.clone());
            counts.added += put(LineKind::Added, &self.new, edit.new.clone());
            at = edit.old.end;
        }
        counts.context += put(LineKind::Context, &self.old, at..lines.end);
        Hunk::read(syntax, Cow::Owned(body), 0, 0, counts)
    }
}

fn changed(group: &[Edit]) -> Range<usize> {
    group[0].old.start..group[group.len() - 1].old.end
}

/// git's rule where no attribute gives another: a line that begins as a name does, cut to 80 bytes.
fn as_heading(line: &[u8]) -> Option<&[u8]> {
    const LONGEST: usize = 80;
    line.first()
        .filter(|first| first.is_ascii_alphabetic() || b"_$".contains(first))?;
    let cut = line[..line.len().min(LONGEST)].utf8_chunks().next()?;
    Some(cut.valid().as_bytes().trim_ascii_end())
}

pub(super) fn unified(change: &Change, context: usize) -> Vec<Hunk<'static>> {
    let ([old, new], edits) = change.compared();
    let comparison = Comparison {
        old,
        new,
        edits: edits.into(),
    };
    let (mut heading, mut searched) = (None, 0);
    let hunk = |group: &[Edit]| {
        let changed = changed(group);
        let lines = changed.start.saturating_sub(context)
            ..comparison
                .old
                .len()
                .min(changed.end.saturating_add(context));
        let new_start = group[0].new.start - (changed.start - lines.start);
        let mut hunk = comparison.hunk(group, lines.clone(), BodySyntax::Unified);
        let (old_count, new_count) = (hunk.counts().old(), hunk.counts().new_side());
        let (old_start, new_start) = (lines.start + old_count.min(1), new_start + new_count.min(1));
        hunk.set_stated(Some(StatedRanges {
            old_start,
            old_count,
            new_start,
            new_count,
        }));
        let above = (std::mem::replace(&mut searched, lines.start)..lines.start).rev();
        heading = above
            .map(|line| comparison.old.text(line))
            .find_map(as_heading)
            .or(heading);
        if let Some(heading) = heading {
            hunk.add_heading(heading);
        }
        hunk
    };
    comparison.groups(context).map(hunk).collect()
}

/// Hunks that each fit one place from the cursor on, which is where every dialect puts them.
///
/// `definition` gives the bytes from the name to the end of the definition that holds some bytes of `old`.
pub(super) fn v4a(
    old: &[u8],
    new: &[u8],
    context: usize,
    definition: &dyn Fn(Range<usize>) -> Option<Range<usize>>,
) -> Vec<Hunk<'static>> {
    let comparison = Comparison::of_texts(old, new);
    let searched = FileLines::new(without_bom(old));
    let (context, length, edits) = (
        context.clamp(1, 1 << 30),
        comparison.old.len(),
        &comparison.edits[..],
    );
    let mut finder = Finder::new(&searched, edits.len());
    // Each hunk's first edit and its lines.
    let mut done: Vec<(usize, Range<usize>, Hunk<'static>)> = Vec::new();
    /// Each counts the lines above it.
    const MOST_ANCHORS: usize = 256;
    let mut next = 0;
    while next < edits.len() {
        let (mut first, mut width) = (next, context);
        next += 1;
        // Widening takes in the neighbours that it reaches, above as below. The whole file fits only one place.
        loop {
            while edits
                .get(next)
                .is_some_and(|edit| edit.old.start - edits[next - 1].old.end <= width + context)
            {
                next += 1;
            }
            while let Some((earlier, ..)) =
                done.pop_if(|(_, lines, _)| lines.end + width > edits[first].old.start)
            {
                first = earlier;
            }
            let (group, cursor) = (
                &edits[first..next],
                done.last().map_or(0, |(_, lines, _)| lines.end),
            );
            let core = changed(group);
            let lines = core.start.saturating_sub(width)..length.min(core.end + width);
            let mut hunk = comparison.hunk(group, lines.clone(), BodySyntax::V4a);
            let (is_only_match, repeats) = judge(&mut finder, &hunk, lines.start, cursor..length);
            hunk.end_of_file = !is_only_match && lines.end == length;
            // One empty line would be read as a mere separator.
            let is_lone_blank =
                lines.len() == 1 && without_bom(comparison.old.text(lines.start)).is_empty();
            let is_placed = (is_only_match || hunk.end_of_file) && !repeats && !is_lone_blank;
            if lines == (0..length) || is_placed {
                done.push((first, lines, hunk));
                break;
            }
            let file = &comparison.old;
            let wider = core.start.saturating_sub(2 * width)..length.min(core.end + 2 * width);
            let size = |lines: &Range<usize>| {
                file.offset(lines.end) - file.offset(lines.start) + lines.len()
            };
            let may_anchor = !repeats && !is_lone_blank && done.len() < MOST_ANCHORS;
            let bytes = file.offset(core.start)
                ..file
                    .offset(core.end)
                    .saturating_sub(2)
                    .max(file.offset(core.start));
            if let Some(within) = may_anchor.then(|| definition(bytes)).flatten()
                && let [header, end] = [within.start, within.end]
                    .map(|at| memchr::memchr_iter(b'\n', &old[..at]).count())
                && (cursor..lines.start).contains(&header)
                && let anchor = trim(searched.text(header))
                && anchor.len() < size(&wider) - size(&lines)
                && *finder.lines_starting_with(anchor) == [header]
                && judge(&mut finder, &hunk, lines.start, header..end + 1).0
            {
                hunk.add_anchors(&[anchor]);
                done.push((first, lines, hunk));
                break;
            }
            width *= 2;
        }
    }
    done.into_iter().map(|(.., hunk)| hunk).collect()
}

/// Whether a hunk for line `at` fits nowhere else `within` these lines, and whether it looks applied already.
fn judge(
    finder: &mut Finder<'_>,
    hunk: &Hunk<'_>,
    at: usize,
    within: Range<usize>,
) -> (bool, bool) {
    let side = |other| -> Vec<_> {
        let mut texts: Vec<_> = hunk
            .lines()
            .filter(|line| line.kind != other)
            .map(|line| line.text)
            .collect();
        texts
            .iter_mut()
            .take(1)
            .for_each(|first| *first = without_bom(first));
        texts
    };
    let (old, new, length) = (
        side(LineKind::Added),
        side(LineKind::Removed),
        finder.file.len(),
    );
    // Empty lines at its end would not count in telling it from a duplicate.
    let telling = old
        .iter()
        .rposition(|line| !line.is_empty())
        .map_or(&[][..], |last| &old[..=last]);
    let mut fits = |lines: &[&[u8]], starts| finder.first(lines, Level::Exact, starts).is_some();
    let is_only_match = length == 0
        || !(telling.is_empty()
            || fits(telling, within.start..at)
            || fits(telling, at + 1..within.end.min(length)));
    (
        is_only_match,
        new.len() > old.len() && fits(&new, (at + old.len()).saturating_sub(new.len())..at + 1),
    )
}

/// A hunk that changes nothing, because Codex refuses a move without one.
pub(super) fn v4a_no_op(content: &[u8]) -> Hunk<'static> {
    let first = crate::text::line_at(content, 0).1;
    let first = if first == 0 { b"\n" } else { &content[..first] };
    Comparison::of_texts(first, first).hunk(&[], 0..1, BodySyntax::V4a)
}
