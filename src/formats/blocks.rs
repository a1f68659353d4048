//! SEARCH/REPLACE blocks: reading one through the pest grammar, and writing sections as blocks.

use super::written_path::{is_capitalised, is_usual_name, looks_like_path};
use crate::patch::{BodySyntax, FilePatch, Form, Hunk, LineKind, Operation, Patch, Semantics};
use crate::report::{Code, Diagnostic, Guess};
use crate::text::{decode, indentation, is_blank, line_at, lines_from, previous_line};
use bstr::{ByteSlice, ByteVec};
use grammar::{Grammar, Rule};
use pest::Parser;
use std::ops::Range;

mod grammar {
    #[derive(pest_derive::Parser)]
    #[grammar = "../grammars/blocks.pest"]
    pub(super) struct Grammar;
}

const USUAL_WIDTH: usize = 7;
/// No marker's line is longer.
const LONGEST_MARKER: usize = 200;

fn is(rule: Rule, line: &[u8]) -> bool {
    line.len() <= LONGEST_MARKER
        && line
            .to_str()
            .is_ok_and(|line| Grammar::parse(rule, line).is_ok())
}

/// Whether a block begins at this line.
#[inline]
pub(crate) fn opens(line: &[u8]) -> bool {
    matches!(
        line.trim_ascii_start(),
        [b'<', b'<', ..] | [b'-', b'-', b'-', ..]
    ) && line.contains_str("SEARCH")
        && is(Rule::opener, line)
}

/// Whether the line would end a block whose opener is indented by `indent` bytes.
pub(crate) fn closes(line: &[u8], indent: usize) -> bool {
    let own = indentation(line).len();
    (own == 0 || own == indent)
        && matches!(line[own..], [b'>', b'>', ..] | [b'+', b'+', ..])
        && is(Rule::closing, &line[own..])
}

/// Whether the line is an opener in words that no applier takes. A conflict marker names a branch instead.
pub(crate) fn is_misspelled_opener(line: &[u8]) -> bool {
    let line = line.trim_ascii();
    let word = line.trim_start_with(|mark| mark == '<').trim_ascii_start();
    let is_word = |known: &&str| word.eq_ignore_ascii_case(known.as_bytes());
    line.starts_with(b"<<<")
        && ["search", "original", "old", "find", "before"]
            .iter()
            .any(is_word)
}

pub(crate) fn is_closed(text: &[u8], start: usize) -> bool {
    let last = line_at(text, previous_line(text, extent(text, start))).0;
    closes(last, indentation(line_at(text, start).0).len())
}

/// Where the block at `start` ends: after its closer, or else where the next block or the text does.
fn extent(text: &[u8], start: usize) -> usize {
    let (opener, body) = line_at(text, start);
    let indent = indentation(opener).len();
    for (at, line) in lines_from(text, body) {
        if closes(line, indent) {
            return line_at(text, at).1;
        } else if opens(line) && indentation(line).len() <= indent {
            return at;
        }
    }
    text.len()
}

/// What the grammar found in one block. Ranges count in the source.
#[derive(Default)]
struct Parts {
    width: usize,
    start_line: Option<usize>,
    /// Each with whether it is a rule of this many marks.
    body: Vec<(Range<usize>, Option<usize>)>,
    misplaced_hint: Option<Range<usize>>,
    has_hints_end: bool,
    is_closed: bool,
}

impl Parts {
    fn of(text: &[u8], span: Range<usize>) -> Self {
        let block = decode::same_length_text(text[span.clone()].to_vec());
        let (mut parts, mut is_past_hints) = (Parts::default(), false);
        for pair in Grammar::parse(Rule::block, &block).into_iter().flatten() {
            let lines = span.start + pair.as_span().start()..span.start + pair.as_span().end();
            let rule = pair.as_rule();
            let inner = pair.into_inner().next().map(|inner| inner.as_str());
            match rule {
                Rule::opener => parts.width = inner.map_or(0, str::len),
                Rule::line_hint if is_past_hints => parts.misplaced_hint = Some(lines),
                Rule::line_hint => {
                    parts.start_line = inner
                        .and_then(|digits| digits.parse().ok())
                        .or(parts.start_line)
                }
                Rule::ruler => parts.body.push((lines, inner.map(str::len))),
                Rule::escaped_line => parts.body.push((lines.start + 1..lines.end, None)),
                Rule::lines => parts.body.push((lines, None)),
                Rule::hints_end => parts.has_hints_end = true,
                Rule::closer => parts.is_closed = true,
                _ => {}
            }
            is_past_hints |= !matches!(rule, Rule::opener | Rule::line_hint);
        }
        parts
    }

    /// A model that wrote Roo's dashes under SEARCH may write them under the divider too, and not mean them as text.
    fn repeated_hints_end(&self, text: &[u8], divider: usize) -> Option<Range<usize>> {
        let start = self.body[divider].0.end;
        let (line, end) = line_at(text, start);
        (self.has_hints_end && is(Rule::hints_end, line)).then_some(start..end)
    }

    /// Its index in `body`.
    fn divider(&self, opener: Range<usize>) -> Result<usize, Box<Diagnostic>> {
        let rules = |fits: &dyn Fn(usize) -> bool| -> Vec<_> {
            (0..self.body.len())
                .filter(|&index| self.body[index].1.is_some_and(fits))
                .collect()
        };
        let mut rivals = rules(&|width| width == self.width);
        if rivals.is_empty() {
            rivals = rules(&|_| true);
        }
        let problem = match rivals[..] {
            [only] => return Ok(only),
            [] => Diagnostic::new(Code::InvalidBlock, "the block has no divider")
                .at(opener)
                .help("put the line `=======` between the old lines and the new"),
            [_, second, ..] => Diagnostic::new(Code::InvalidBlock, "this line could be the block's divider, and so could one above it")
                .at(self.body[second].0.clone()).guess(Guess::Divider)
                .help("give one replacement; if the line is the file's own, make the three markers wider than it"),
        };
        Err(problem.into())
    }
}

/// What the reply around a block says of it.
pub(crate) struct Setting<'s> {
    pub path: Option<&'s [u8]>,
    /// Whether the text around it is indented as its opener is, as in a list item.
    pub is_indented: bool,
}

/// Appends the block at `start` to `patch`, and returns where it ends. It joins the last section if `may_join`.
pub(crate) fn read(
    text: &[u8],
    start: usize,
    setting: &Setting<'_>,
    may_join: bool,
    patch: &mut Patch<'_>,
) -> usize {
    let span = start..extent(text, start);
    let (opener_text, body_start) = line_at(text, start);
    let opener = start..body_start;
    let parts = Parts::of(text, span.clone());
    let mut problems = Vec::new();
    if setting.path.is_none() {
        let problem = Diagnostic::new(
            Code::MissingHeader,
            "nothing says which file this block edits",
        );
        problems.push(
            problem
                .at(opener.clone())
                .help("put the path alone on a line directly above the block"),
        );
    }
    if let Some(hint) = parts.misplaced_hint.clone() {
        let problem = Diagnostic::new(
            Code::InvalidBlock,
            "a line number stands among the block's lines",
        );
        problems.push(
            problem
                .at(hint)
                .help("give `:start_line:` once, directly under the SEARCH line"),
        );
    }
    let mut divider = None;
    if parts.is_closed {
        divider = parts
            .divider(opener.clone())
            .map_err(|problem| problems.push(*problem))
            .ok();
    } else {
        let problem = Diagnostic::new(
            Code::Truncated,
            "the block stops without its `>>>>>>> REPLACE` line",
        );
        problems.push(
            problem
                .at(previous_line(text, span.end)..span.end)
                .help("send the whole block again"),
        );
    }
    if let Some(dashes) = divider.and_then(|divider| parts.repeated_hints_end(text, divider)) {
        let problem = Diagnostic::new(
            Code::InvalidBlock,
            "this line may be a marker, or the first new line",
        );
        problems.push(
            problem
                .at(dashes)
                .help("leave it out; if it is text, put a backslash before it"),
        );
    }
    let is_undivided = problems
        .iter()
        .any(|problem| problem.guess.0 == Some(Guess::Divider));
    for problem in problems {
        patch.diagnostics.push(match setting.path {
            Some(path) => problem.in_file(path),
            None => problem,
        });
    }
    let (Some(path), Some(divider)) = (
        setting.path,
        divider.or(is_undivided.then_some(parts.body.len())),
    ) else {
        return span.end;
    };

    let side = |body: &[(Range<usize>, _)]| -> Vec<u8> {
        bstr::concat(body.iter().map(|(lines, _)| &text[lines.clone()]))
    };
    let (old, new) = (
        side(&parts.body[..divider]),
        side(parts.body.get(divider + 1..).unwrap_or_default()),
    );
    let (mut old, mut new): (Vec<_>, Vec<_>) = (old.lines().collect(), new.lines().collect());
    let margin = indentation(opener_text);
    if setting.is_indented
        && old
            .iter()
            .chain(&new)
            .all(|line| line.starts_with(margin) || is_blank(line))
    {
        for line in old.iter_mut().chain(&mut new) {
            *line = line.strip_prefix(margin).unwrap_or_default();
        }
    }
    let mut hunk = Hunk::between(BodySyntax::V4a, &old, &new).standing_for(span.clone());
    let operation = if old.is_empty() {
        Operation::Add
    } else {
        Operation::Update
    };
    if operation == Operation::Update {
        hunk = hunk.with_form(if is_undivided {
            Form::Undivided
        } else {
            Form::Block
        });
        if let Some(line) = parts.start_line {
            hunk = hunk.at_line(line);
        }
    }
    match patch.files.last_mut() {
        Some(last)
            if may_join
                && *last.path == *path
                && [last.operation, operation] == [Operation::Update; 2] =>
        {
            last.hunks.push(hunk)
        }
        _ => {
            let mut file =
                FilePatch::new(operation, path.to_vec().into(), Semantics::ENVELOPE, opener);
            file.hunks
                .extend((old.len() + new.len() > 0).then_some(hunk));
            patch.files.push(file);
        }
    }
    span.end
}

/// Whether a line of a file would be read back as itself from a block.
pub(crate) fn can_hold(line: &[u8]) -> bool {
    let is_escaped = || {
        is(
            Rule::escaped_line,
            line[..line.len().min(16)].to_str_lossy().as_bytes(),
        )
    };
    let is_special =
        matches!(line.first(), Some(b':' | b'\\')) && (is(Rule::line_hint, line) || is_escaped());
    let is_marker = indentation(line).is_empty() && (opens(line) || closes(line, 0));
    !is_special && !is_marker && !line.ends_with(b"\r")
}

/// Whether a line above a block can give this path.
pub(crate) fn can_name(path: &[u8]) -> bool {
    let is_plain = |name: &str| {
        name.trim() == name
            && !name.contains(|each: char| each.is_control() || "`\\<[".contains(each))
    };
    !path.is_empty() && path.to_str().is_ok_and(is_plain)
}

/// One block, with markers of a width that none of its lines has. With no hunk, it creates an empty file.
pub(crate) fn write_block(out: &mut Vec<u8>, hunks: &[Hunk<'_>]) {
    let lines = || hunks.iter().flat_map(Hunk::lines);
    let rules = lines()
        .map(|line| line.text.trim_ascii_end())
        .filter(|text| text.iter().all(|&byte| byte == b'='));
    let taken: foldhash::HashSet<_> = rules.map(<[u8]>::len).collect();
    let width = (USUAL_WIDTH..)
        .find(|width| !taken.contains(width))
        .unwrap_or(USUAL_WIDTH);
    out.push_str(format!("{} SEARCH\n", "<".repeat(width)));
    if let Some(stated) = hunks.first().and_then(Hunk::stated) {
        out.push_str(format!(":start_line:{}\n-------\n", stated.old_start));
    }
    for (other_side, marker) in [
        (LineKind::Added, "=".repeat(width)),
        (LineKind::Removed, ">".repeat(width) + " REPLACE"),
    ] {
        for text in lines()
            .filter(|line| line.kind != other_side)
            .map(|line| line.text)
            .chain([marker.as_bytes()])
        {
            out.push_str(text);
            out.push(b'\n');
        }
    }
}

/// Each block in a fence under its file's name, as aider has it. Every section must add or update a file.
pub(crate) fn write(files: &[FilePatch<'_>]) -> Vec<u8> {
    let mut out = Vec::new();
    for file in files {
        let is_bare = file
            .path
            .iter()
            .all(|byte| byte.is_ascii_alphanumeric() || b"._/-".contains(byte));
        // Above a new file, a bare `Readme` would be read as a word of the prose.
        let may_be_prose = is_capitalised(&file.path)
            && !looks_like_path(&file.path)
            && !is_usual_name(&file.path);
        let quote = if is_bare
            && !may_be_prose
            && file
                .path
                .first()
                .zip(file.path.last())
                .is_some_and(|(first, last)| *first != b'-' && last.is_ascii_alphanumeric())
        {
            ""
        } else {
            "`"
        };
        let blocks: Vec<_> = if file.operation == Operation::Add {
            vec![&file.hunks[..]]
        } else {
            file.hunks.chunks(1).collect()
        };
        for hunks in blocks {
            let ticks = |text: &[u8]| {
                text.trim_ascii_start()
                    .iter()
                    .take_while(|&&byte| byte == b'`')
                    .count()
            };
            let longest = hunks
                .iter()
                .flat_map(Hunk::lines)
                .map(|line| ticks(line.text))
                .max()
                .unwrap_or(0);
            let fence = "`".repeat(longest.max(2) + 1);
            let gap = if out.is_empty() { "" } else { "\n" };
            out.push_str(format!(
                "{gap}{quote}{}{quote}\n{fence}\n",
                file.path.as_bstr()
            ));
            write_block(&mut out, hunks);
            out.push_str(fence + "\n");
        }
    }
    out
}
