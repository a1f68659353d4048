//! From a reply to a [`Patch`]: unwrap it, detect the format, and run that format's reader.

use crate::ast::{Dialect, Format, Patch};
use crate::diagnostic::{Code, Diagnostic};
use crate::extract::calls::{self, Piece};
use crate::extract::{self, Found, decode};
use crate::options::Options;
use crate::shortcuts::Shortcuts;
use crate::text::{self, BOM};
use crate::v4a::{self, Region};
use crate::{unified, wrapper};
use std::ops::Range;

/// Finds and parses the patch in a model's reply, whatever its format and wrapping.
///
/// Parsing never fails: every problem is in [`Patch::diagnostics`].
///
/// ```
/// let reply = b"Here you are:\n```diff\n--- a/f.py\n+++ b/f.py\n@@ -1 +1 @@\n-x = 1\n+x = 2\n```\n";
/// let patch = hunkit::parse(reply, &Default::default());
/// assert!(patch.is_valid());
/// assert_eq!(patch.files()[0].path(), b"f.py");
/// assert_eq!(patch.files()[0].added(), Some(1));
/// ```
pub fn parse<'a>(reply: &'a [u8], options: &Options) -> Patch<'a> {
    Parser { options, shortcuts: Shortcuts::Usual }.parse(reply)
}

pub(crate) struct Parser<'o> {
    pub options: &'o Options,
    pub shortcuts: Shortcuts,
}

impl Parser<'_> {
    #[inline]
    pub fn parse<'a>(&self, reply: &'a [u8]) -> Patch<'a> {
        let limit = self.options.limits.capped().patch_bytes;
        let patch = if reply.len() > limit {
            self.refuse(Diagnostic::new(
                Code::LimitExceeded,
                format!("the patch is larger than the limit of {limit} bytes"),
            ))
        } else {
            match decode::from_utf16(reply) {
                Ok(None) => self.reply(reply, true),
                Ok(Some(text)) => unwrapped(self.reply(&text, true), "the UTF-16 encoding"),
                Err(why) => self.refuse(Diagnostic::new(Code::InvalidEncoding, why)),
            }
        };
        self.finish(patch)
    }

    #[inline]
    pub fn finish<'a>(&self, mut patch: Patch<'a>) -> Patch<'a> {
        if !patch.is_valid() && ends_lines_with_cr(&patch.source) {
            patch.files.clear();
            patch.diagnostics.clear();
        }
        if patch.files.is_empty() && patch.is_valid() {
            patch.diagnostics.push(no_patch(&patch.source));
        }
        if let Some(wanted) = self.options.format.filter(|wanted| patch.format != Some(*wanted)) {
            patch.diagnostics.extend(wrong_format(wanted, patch.format));
        }
        if self.options.reverse {
            patch.reverse();
        }
        if !patch.diagnostics.is_empty() {
            let mut diagnostics = std::mem::take(&mut patch.diagnostics);
            patch.position(&mut diagnostics);
            patch.diagnostics = diagnostics;
        }
        patch
    }

    fn refuse(&self, problem: Diagnostic) -> Patch<'static> {
        Patch { diagnostics: vec![problem], ..Patch::new(b"", None, self.options.dialect) }
    }

    #[inline]
    fn reply<'a>(&self, text: &'a [u8], may_unwrap: bool) -> Patch<'a> {
        let start = if text.starts_with(BOM) { BOM.len() } else { 0 };
        let depth = self.options.limits.capped().json_depth;
        let json = calls::looks_like_json(&text[start..]).then(|| calls::read(&text[start..], depth));
        if let Some(Ok(carried)) = json {
            return self.pieces(&carried.pieces);
        }
        let region = Region { range: start..text.len(), folder: Vec::new() };
        let mut patch = Patch::new(text, None, self.options.dialect);
        let found = extract::detect(text, start);
        let mut indented = match found {
            Found::Colours if may_unwrap => {
                return unwrapped(self.reply(&decode::without_colours(text), false), "terminal colours");
            }
            Found::Nothing | Found::Colours => {
                let embedded = || calls::embedded_json(text).map(|json| calls::read(&json, depth));
                return match json.or_else(embedded) {
                    Some(Ok(carried)) if !carried.pieces.is_empty() => self.pieces(&carried.pieces),
                    Some(Err(problem)) => self.refuse(*problem),
                    _ => patch,
                };
            }
            Found::IndentedV4a if self.options.dialect == Dialect::Safe => extract::indented_envelopes(text, start),
            Found::IndentedV4a | Found::Patch(_) => Vec::new(),
        };
        if indented.is_empty() {
            indented = self.read(text, &region, found, false, &mut patch);
        }
        if !patch.is_valid()
            && self.options.dialect == Dialect::Safe
            && let Some(piece) = calls::quoted_argument(text)
        {
            return self.pieces(&[piece]);
        }
        if indented.is_empty() {
            return patch;
        }
        let text = extract::dedent(text, &mut indented);
        let mut patch = Patch { indents: indented, ..Patch::new(&text, None, self.options.dialect) };
        let still_indented = self.read(&text, &Region { range: start..text.len(), ..region }, found, false, &mut patch);
        report_indented(&mut patch, still_indented);
        unwrapped(patch, "the indentation of the patch")
    }

    /// Reads one region. Returns the unified diffs in it that are indented, and so were not read.
    #[inline]
    fn read<'a>(
        &self,
        text: &'a [u8],
        region: &Region,
        found: Found,
        is_script: bool,
        patch: &mut Patch<'a>,
    ) -> Vec<(Range<usize>, usize)> {
        let format = if found == Found::Patch(Format::Unified) { Format::Unified } else { Format::V4a };
        if patch.format.is_some_and(|earlier| (earlier == Format::Unified) != (format == Format::Unified)) {
            let problem = Diagnostic::new(Code::WrongFormat, "the reply mixes a unified diff with V4A");
            patch.diagnostics.push(problem.at(region.range.clone()).help("write the whole patch in one format"));
        }
        patch.format = Some(format);
        if format == Format::Unified {
            return unified::read(text, region, self.options.strip, self.shortcuts, patch);
        }
        let envelopes_before = patch.envelopes.len();
        v4a::read(text, region, self.shortcuts, patch);
        if self.options.dialect != Dialect::Safe {
            let whole = region.range.start - bom_before(text, region)..region.range.end;
            let judged = if is_script { &patch.envelopes[envelopes_before..] } else { std::slice::from_ref(&whole) };
            let refusals = judged.iter().filter_map(|range| match self.options.dialect {
                Dialect::Agents => v4a::strict::agents(text, range.clone(), false),
                _ => v4a::strict::codex(text, range.clone()),
            });
            patch.diagnostics.extend(refusals);
        }
        Vec::new()
    }

    /// Lays what JSON carried end to end as one source, and reads each piece.
    pub fn pieces(&self, pieces: &[Piece]) -> Patch<'static> {
        let mut text = Vec::new();
        let mut ranges = Vec::with_capacity(pieces.len());
        for piece in pieces {
            let start = text.len();
            let diff = match piece {
                Piece::Op(op) => op.spell_out(&mut text),
                Piece::Text { text: piece, .. } => {
                    text.extend_from_slice(piece.as_bytes());
                    0..0
                }
            };
            ranges.push((start..text.len(), diff));
            if !text.ends_with(b"\n") {
                text.push(b'\n');
            }
        }
        let mut patch = Patch::new(&text, None, self.options.dialect);
        for (piece, (range, diff)) in pieces.iter().zip(ranges) {
            match piece {
                Piece::Op(op) => {
                    patch.format.get_or_insert(Format::Ops);
                    op.read(&text, range, diff, &mut patch);
                }
                Piece::Text { folder, is_script, .. } => {
                    let found = extract::detect(&text[..range.end], range.start);
                    let indented =
                        self.read(&text, &Region { range, folder: folder.clone() }, found, *is_script, &mut patch);
                    report_indented(&mut patch, indented);
                }
            }
        }
        if patch.format == Some(Format::Ops) {
            patch.into_owned()
        } else {
            unwrapped(patch, "the tool call around the patch")
        }
    }
}

/// The reference tools refuse a BOM, so their checks must see it.
fn bom_before(text: &[u8], region: &Region) -> usize {
    if &text[..region.range.start] == BOM { BOM.len() } else { 0 }
}

fn unwrapped(mut patch: Patch<'_>, what: &str) -> Patch<'static> {
    if patch.format.is_some() {
        wrapper::note_removed(&mut patch.diagnostics, what);
    }
    patch.into_owned()
}

fn report_indented(patch: &mut Patch<'_>, blocks: Vec<(Range<usize>, usize)>) {
    let problem = Diagnostic::new(Code::UnprefixedLine, "this diff is indented").help("remove the indentation");
    patch.diagnostics.extend(blocks.into_iter().map(|(block, _)| problem.clone().at(block)));
}

fn ends_lines_with_cr(source: &[u8]) -> bool {
    !source.contains(&b'\n') && source.contains(&b'\r')
}

fn no_patch(source: &[u8]) -> Diagnostic {
    let why = match () {
        _ if text::without_bom(source).trim_ascii().is_empty() => {
            "the input is empty, or is JSON that carries no patch"
        }
        _ if text::is_binary(source) => "the input is binary data, not a patch",
        _ if ends_lines_with_cr(source) => "no patch was found: lines end in CR alone, not in LF or CRLF",
        _ => "no patch was found in the input",
    };
    Diagnostic::new(Code::NoPatch, why)
        .help("send a `*** Begin Patch` envelope, or a unified diff with `---`, `+++` and `@@` lines")
}

fn wrong_format(wanted: Format, found: Option<Format>) -> Option<Diagnostic> {
    let name = |format: Option<Format>| match format {
        Some(Format::V4a) => "V4A",
        Some(Format::Unified) => "a unified diff",
        Some(Format::Ops) => "JSON operations",
        None => "no patch",
    };
    let code = if wanted == Format::Unified { Code::NotUnifiedDiff } else { found.and(Some(Code::WrongFormat))? };
    Some(Diagnostic::new(code, format!("expected {}, but found {}", name(Some(wanted)), name(found))))
}
