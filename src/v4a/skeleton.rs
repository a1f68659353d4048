//! The skeleton: a patch with each run of body lines cut to one stand-in line.
//!
//! pest indexes all of its input, which caps its speed, so the kernel takes the bodies and the grammar
//! sees the rest. A run is cut only where the grammar is sure to read all of it as one token.
//!
//! A long skeleton is made and parsed a piece at a time, so that pest's tokens never outgrow the cache.
//! A piece ends only where the grammar's state is known: above a section, or below a run in an Update section.

use super::{ADD, UPDATE, is_section_header};
use crate::ast::Counts;
use crate::scan;
use crate::text::{line_at, previous_line};
use std::ops::Range;

const STAND_IN: &[u8] = b"+\n";
/// Puts the grammar back inside an Update section.
const RESUMPTION: &[u8] = b"*** Update File:\n@@\n";
/// Tells the grammar that the patch goes on, which decides whether a padded End Patch is context.
const CONTINUATION: &[u8] = b"@@\n";

pub(super) struct Cut {
    /// Of the stand-in, in the skeleton.
    at: usize,
    source: Range<usize>,
    counts: Counts,
}

pub(super) struct Skeleton {
    pub text: String,
    /// The part of `text` that stands for the source.
    own: Range<usize>,
    source_start: usize,
    cuts: Vec<Cut>,
    /// Where the next piece begins, if there is one.
    pub next: Option<Start>,
}

/// Where a piece begins.
#[derive(Clone, Copy)]
pub(super) struct Start {
    pub at: usize,
    pub is_in_update: bool,
}

#[derive(PartialEq)]
enum Section {
    Add,
    Update,
    Other,
}

/// The length of the empty line at the start of `rest`.
pub(super) fn empty_line(rest: &[u8]) -> Option<usize> {
    match rest {
        [b'\n', ..] => Some(1),
        [b'\r', b'\n', ..] => Some(2),
        [b'\r', b'\r', b'\n', ..] => Some(3),
        _ => None,
    }
}

/// Body lines from `start`, with empty lines counted as context.
struct Body {
    end: usize,
    counts: Counts,
    empty_lines: usize,
    /// The end of the last line that is not empty.
    filled_end: usize,
}

#[inline]
fn body(source: &[u8], start: usize) -> Body {
    let mut body = Body { end: start, counts: Counts::default(), empty_lines: 0, filled_end: start };
    loop {
        if let Some(b' ' | b'+' | b'-') = source.get(body.end) {
            let run = scan::body_run(source, body.end);
            body.counts.add_run(run);
            (body.end, body.filled_end) = (run.end, run.end);
        }
        let Some(length) = empty_line(&source[body.end..]) else { return body };
        body.end += length;
        body.empty_lines += 1;
        body.counts.context += 1;
    }
}

impl Skeleton {
    /// The whole text, uncut. The grammar must make the same of both.
    pub fn uncut(source: &[u8], start: usize) -> Self {
        let text = into_text(source[start..].to_vec());
        Self { own: 0..text.len(), text, source_start: start, cuts: Vec::new(), next: None }
    }

    /// A piece of the skeleton, which ends at the first chance once it is longer than `piece_bytes`.
    pub fn new(source: &[u8], start: Start, piece_bytes: usize) -> Self {
        let mut text = Vec::with_capacity(512);
        let mut cuts = Vec::with_capacity(16);
        let mut section = Section::Other;
        if start.is_in_update {
            text.extend_from_slice(RESUMPTION);
            section = Section::Update;
        }
        let (own_start, mut at, mut next_piece) = (text.len(), start.at, None);
        // Lines before this offset belong to a run that was already found unfit to cut.
        let mut verbatim_until = at;
        while at < source.len() {
            if section != Section::Other && at >= verbatim_until {
                let mut body = body(source, at);
                verbatim_until = body.end;
                let fits = if section == Section::Add {
                    body.counts.removed == 0 && body.counts.context == body.empty_lines
                } else {
                    spare_final_end(source, at, &mut body);
                    true
                };
                if fits && body.end > at {
                    cuts.push(Cut { at: text.len(), source: at..body.end, counts: body.counts });
                    text.extend_from_slice(STAND_IN);
                    at = body.end;
                    if text.len() > piece_bytes
                        && section == Section::Update
                        && source.get(at).is_some_and(|&first| first != b' ')
                    {
                        next_piece = Some(Start { at, is_in_update: true });
                        break;
                    }
                }
            }
            if source[at..].starts_with(b"@@\n") {
                text.extend_from_slice(b"@@\n");
                at += 3;
                continue;
            }
            let (line, next) = line_at(source, at);
            if text.len() > piece_bytes && at > start.at && is_section_header(line) {
                next_piece = Some(Start { at, is_in_update: false });
                break;
            }
            let padding = line.iter().take_while(|byte| matches!(byte, b' ' | b'\t' | b'\r')).count();
            let marker = &line[padding..];
            if marker.starts_with(b"***") || marker.starts_with(b"<patch>") {
                // The grammar may still be in an Update section, where a padded header is context.
                let is_header = section == Section::Add || !line.starts_with(b" ");
                section = match () {
                    _ if marker.starts_with(UPDATE.as_bytes()) => Section::Update,
                    _ if marker.starts_with(ADD.as_bytes()) && is_header => Section::Add,
                    _ if marker.starts_with(b"*** Move to:") || marker.starts_with(b"*** End of File") => section,
                    _ => Section::Other,
                };
            }
            text.extend_from_slice(&source[at..next]);
            at = next;
        }
        let own = own_start..text.len();
        if next_piece.is_some() {
            text.extend_from_slice(CONTINUATION);
        }
        Self { text: into_text(text), own, source_start: start.at, cuts, next: next_piece }
    }

    pub fn mapper(&self) -> Mapper<'_> {
        Mapper { cuts: &self.cuts, skeleton_at: self.own.start, source_at: self.source_start }
    }

    /// Whether the token that ends at `end` stands for some of the source.
    #[inline]
    pub fn owns(&self, end: usize) -> bool {
        self.own.start < end && end <= self.own.end
    }
}

/// Ends `body` above a last line that may be a padded End Patch, so that the grammar gets to judge it.
fn spare_final_end(source: &[u8], start: usize, body: &mut Body) {
    let after = &source[body.end..];
    if body.filled_end == start || after.starts_with(b"@@") || after.starts_with(b"***") {
        return;
    }
    let last = previous_line(source, body.filled_end).max(start);
    if source[last] == b' ' && source[last..body.filled_end].trim_ascii_start().starts_with(b"*** End Patch") {
        *body = self::body(&source[..last], start);
    }
}

/// pest reads `str`. Stray bytes become `?`, which keeps every offset; the tree takes its text from the source.
fn into_text(bytes: Vec<u8>) -> String {
    String::from_utf8(bytes).unwrap_or_else(|error| {
        let mut text = String::with_capacity(error.as_bytes().len());
        for chunk in error.as_bytes().utf8_chunks() {
            text.push_str(chunk.valid());
            text.extend(chunk.invalid().iter().map(|_| '?'));
        }
        text
    })
}

/// Maps consecutive tokens of the skeleton back to the source.
pub(super) struct Mapper<'s> {
    cuts: &'s [Cut],
    skeleton_at: usize,
    source_at: usize,
}

impl<'s> Mapper<'s> {
    /// The source of the token that ends at `end`, and the last cut in it.
    #[inline]
    pub fn token(&mut self, end: usize) -> (Range<usize>, Option<&'s Cut>) {
        let (start, mut last) = (self.source_at, None);
        while let Some((cut, later)) = self.cuts.split_first().filter(|(cut, _)| cut.at < end) {
            (self.cuts, last) = (later, Some(cut));
            (self.skeleton_at, self.source_at) = (cut.at + STAND_IN.len(), cut.source.end);
        }
        self.source_at += end - self.skeleton_at;
        self.skeleton_at = end;
        (start..self.source_at, last)
    }
}

/// Counts the body lines in `span`, which `cut` has done already if it stands for just those.
#[inline]
pub(super) fn counts(source: &[u8], span: &Range<usize>, cut: Option<&Cut>) -> Counts {
    match cut {
        Some(cut) if cut.source == *span => cut.counts,
        _ => body(&source[..span.end], span.start).counts,
    }
}
