//! Builds the syntax tree from the grammar's tokens.

use super::grammar::{Grammar, Rule};
use super::skeleton::{self, Cut, Skeleton, Start};
use super::{END, is_section_header};
use crate::ast::{
    BodySyntax, Bytes, Counts, Dialect, FilePatch, Header, Hunk, Operation, Patch, StatedRanges, reserve_ahead,
    take_exactly,
};
use crate::diagnostic::{Code, Diagnostic, Guess, Severity};
use crate::shortcuts::Shortcuts;
use crate::text::{count_lines, line_at, lines_from, previous_line, shown, trim_end};
use crate::{hunk_header, path, wrapper};
use bstr::ByteSlice;
use pest::Parser;
use std::borrow::Cow;
use std::ops::Range;

const PIECE_BYTES: usize = 2048;

/// A stretch of the source to read, and the folder that its paths are relative to.
#[derive(Clone, Debug, Default)]
pub(crate) struct Region {
    pub range: Range<usize>,
    pub folder: Vec<u8>,
}

/// Appends what `region` holds to `patch`.
pub(crate) fn read<'a>(source: &'a [u8], region: &Region, shortcuts: Shortcuts, patch: &mut Patch<'a>) {
    let start = region.range.start;
    let mut source = &source[..region.range.end];
    let filled = source[start..].trim_ascii_end();
    if filled.ends_with(END.as_bytes()) {
        // Trailing white space must not make a padded End Patch look like context.
        source = &source[..line_at(source, start + filled.len()).1];
    }
    let mut builder = Builder {
        source,
        is_safe: patch.dialect == Dialect::Safe,
        patch,
        envelope: None,
        file: None,
        hunks: Vec::new(),
        hunk: None,
        anchors: Vec::new(),
        after_end_of_file: false,
        prose: start..start,
        is_fenced: false,
        base: &region.folder,
        shell: wrapper::Shell::default(),
        folder: Vec::new(),
    };
    let mut next = Some(Start { at: start, is_in_update: false });
    while let Some(start) = next {
        let skeleton = match shortcuts {
            Shortcuts::None => Skeleton::uncut(source, start.at),
            Shortcuts::Usual => Skeleton::new(source, start, PIECE_BYTES),
            Shortcuts::Most => Skeleton::new(source, start, 0),
        };
        let tokens = match Grammar::parse(Rule::reply, &skeleton.text) {
            Ok(tokens) => tokens,
            Err(error) => {
                let why = format!("the grammar gave up on this text: {}", error.variant.message());
                return builder.patch.diagnostics.push(Diagnostic::new(Code::LimitExceeded, why));
            }
        };
        let mut mapper = skeleton.mapper();
        for token in tokens.tokens() {
            if let pest::Token::End { rule, pos } = token
                && skeleton.owns(pos.pos())
            {
                let (span, cut) = mapper.token(pos.pos());
                builder.token(rule, span, cut);
            }
        }
        next = skeleton.next;
    }
    builder.close_envelope(source.len(), false);
    builder.read_prose();
}

/// A hunk that more lines may join.
#[derive(Default)]
struct OpenHunk<'a> {
    start: usize,
    body: Range<usize>,
    counts: Counts,
    stated: Option<StatedRanges>,
    heading: &'a [u8],
    end_of_file: bool,
}

struct Builder<'a, 'p> {
    source: &'a [u8],
    is_safe: bool,
    patch: &'p mut Patch<'a>,
    /// The start of the open envelope, and how many files came before it.
    envelope: Option<(usize, usize)>,
    file: Option<FilePatch<'a>>,
    /// Those of the open section.
    hunks: Vec<Hunk<'a>>,
    hunk: Option<OpenHunk<'a>>,
    /// The anchors of the open hunk.
    anchors: Vec<&'a [u8]>,
    after_end_of_file: bool,
    /// Prose that has not been looked at yet.
    prose: Range<usize>,
    is_fenced: bool,
    base: &'p [u8],
    shell: wrapper::Shell,
    folder: Vec<u8>,
}

impl<'a> Builder<'a, '_> {
    #[inline]
    fn token(&mut self, rule: Rule, mut span: Range<usize>, cut: Option<&Cut>) {
        match rule {
            Rule::hunk | Rule::hunk_lines | Rule::added_lines => {
                if rule == Rule::hunk {
                    span.start = self.hunk_header(span.start);
                }
                if !span.is_empty() {
                    let counts = skeleton::counts(self.source, &span, cut);
                    self.body_lines(span, counts);
                }
            }
            Rule::begin => {
                self.close_envelope(span.start, false);
                self.open_envelope(span.start);
            }
            Rule::end => self.close_envelope(span.end, true),
            Rule::add => self.section(Operation::Add, span),
            Rule::delete => self.section(Operation::Delete, span),
            Rule::update => self.section(Operation::Update, span),
            Rule::move_to => {
                let to = self.path(&span);
                if let Some(file) = &mut self.file {
                    file.operation = Operation::Move;
                    file.from = Some(std::mem::replace(&mut file.path, to));
                }
            }
            Rule::end_of_file => self.end_of_file(span),
            Rule::stray => self.stray(span),
            Rule::prose if self.prose.is_empty() => self.prose = span,
            Rule::prose => self.prose.end = span.end,
            _ => {}
        }
    }

    fn report(&mut self, problem: Diagnostic) {
        let path = self.file.as_ref().map(|file| &file.path);
        self.patch.diagnostics.push(match path {
            Some(path) => problem.in_file(path),
            None => problem,
        });
    }

    fn open_envelope(&mut self, start: usize) {
        self.read_prose();
        self.folder = self.shell.folder(self.base);
        self.envelope = Some((start, self.patch.files.len()));
    }

    fn close_envelope(&mut self, end: usize, has_end_marker: bool) {
        self.close_section(has_end_marker);
        let Some((start, files_before)) = self.envelope.take() else { return };
        self.patch.envelopes.push(start..end);
        if !has_end_marker {
            let last_line = previous_line(self.source, end).max(start)..end;
            let problem = Diagnostic::new(Code::Truncated, "the patch stops without `*** End Patch`");
            let help = "send the whole patch again, ending with the line `*** End Patch`";
            self.report(problem.at(last_line).help(help).guess(Guess::EndPatch));
        } else if self.patch.files.len() == files_before {
            let problem = Diagnostic::new(Code::NoPatch, "the envelope holds no section").at(start..end);
            self.report(problem.help("add an `*** Add File:`, `*** Update File:` or `*** Delete File:` section"));
        }
    }

    /// Checks that nothing between the envelopes looks like an edit, and follows any `cd`.
    fn read_prose(&mut self) {
        if self.prose.is_empty() {
            return;
        }
        let prose = std::mem::take(&mut self.prose);
        let mut last_reported = None;
        let mut has_text = false;
        for (at, line) in lines_from(&self.source[..prose.end], prose.start) {
            has_text |= !line.trim_ascii().is_empty();
            self.shell.read(line);
            self.is_fenced ^= wrapper::fence(line.trim_ascii_start()).is_some();
            let may_be_list = !self.is_fenced && (at > prose.start || self.patch.envelopes.is_empty());
            let problem = if let Some(problem) = wrapper::json_patch(line) {
                problem
            } else if line.starts_with(b"@@") || line.starts_with(b"diff --git ") {
                Diagnostic::new(Code::MissingHeader, "this hunk lies outside the envelope")
                    .help("move it, as V4A, between `*** Begin Patch` and `*** End Patch`")
            } else if wrapper::looks_changed(line) && !(may_be_list && wrapper::is_bullet(line)) {
                Diagnostic::new(Code::IgnoredLine, "this line lies outside the envelope and was not applied")
            } else {
                continue;
            };
            if last_reported < Some(problem.severity) {
                last_reported = Some(problem.severity);
                self.patch.diagnostics.push(problem.at(at..at + line.len()));
            }
        }
        if has_text {
            wrapper::note_removed(&mut self.patch.diagnostics, "the text around the patch");
        }
    }

    fn section(&mut self, operation: Operation, span: Range<usize>) {
        self.close_section(true);
        if self.envelope.is_none() {
            self.open_envelope(span.start);
            let problem = Diagnostic::new(Code::MissingHeader, "this section is not inside `*** Begin Patch`");
            self.report(problem.at(span.clone()).help("put the line `*** Begin Patch` above the first section"));
        }
        self.file = Some(FilePatch::new(operation, self.path(&span), Header::V4a, span));
    }

    fn path(&self, header: &Range<usize>) -> Bytes<'a> {
        let line = &self.source[header.clone()];
        let written = line.iter().position(|&byte| byte == b':').map_or(line, |colon| &line[colon + 1..]);
        let written = trim_end(written);
        let name = match self.patch.dialect {
            Dialect::Codex => written.strip_prefix(b" ").unwrap_or(written),
            Dialect::Agents => written.trim_ascii_start(),
            Dialect::Safe => written.strip_suffix(b" ***").unwrap_or(written).trim_ascii(),
        };
        let mut name = Cow::Borrowed(name);
        if self.patch.dialect != Dialect::Codex && name.find_byte(b'\\').is_some() {
            name = Cow::Owned(name.replace("\\", "/"));
        }
        if self.folder.is_empty() || name.is_empty() { name } else { Cow::Owned(path::join(&self.folder, &name)) }
    }

    fn close_section(&mut self, is_whole: bool) {
        self.close_hunk(is_whole);
        self.after_end_of_file = false;
        let Some(mut file) = self.file.take() else { return };
        file.hunks = take_exactly(&mut self.hunks);
        if is_whole && file.operation == Operation::Update && file.hunks.is_empty() {
            let problem = Diagnostic::new(Code::EmptyHunk, "the Update section has no hunk").at(file.span.clone());
            let help = "add an `@@` line and the lines to change, or leave the section out";
            self.patch.diagnostics.push(problem.in_file(&file.path).help(help));
        }
        reserve_ahead(&mut self.patch.files, file.span.start, self.source.len() - file.span.start);
        self.patch.files.push(file);
    }

    fn is_adding(&self) -> bool {
        self.file.as_ref().is_some_and(|file| file.operation == Operation::Add)
    }

    /// Whether the body is nothing, or only empty lines, which in `safe` separate rather than locate.
    #[inline]
    fn is_blank(&self, hunk: &OpenHunk<'_>) -> bool {
        let has_no_text = || self.source[hunk.body.clone()].iter().all(|byte| matches!(byte, b'\r' | b'\n'));
        hunk.body.is_empty() || (self.is_safe && hunk.counts.added + hunk.counts.removed == 0 && has_no_text())
    }

    fn close_hunk(&mut self, is_whole: bool) {
        let Some(mut open) = self.hunk.take() else { return };
        let syntax = if self.is_adding() { BodySyntax::V4aAdd } else { BodySyntax::V4a };
        if syntax == BodySyntax::V4aAdd {
            trim_added_file(&mut open, self.source);
        }
        let span = open.start..open.body.end;
        // A closing `@@` is harmless, and the SDK takes `@@` directly above End of File.
        if self.is_blank(&open) && !(open.end_of_file && self.patch.dialect == Dialect::Agents) {
            if is_whole && !self.anchors.is_empty() {
                let problem = Diagnostic::new(Code::EmptyHunk, "this `@@` line has no lines under it").at(span);
                self.report(problem.help("add the lines to change, or remove the `@@` line"));
            }
        } else if let Some(file) = &self.file {
            reserve_ahead(&mut self.hunks, open.start - file.span.start, self.source.len() - open.start);
            let text = Cow::Borrowed(&self.source[span]);
            let mut hunk = Hunk::new(syntax, text, open.start, open.body.start - open.start, open.counts);
            hunk.set_stated(open.stated);
            hunk.set_heading(open.heading);
            hunk.set_anchors(&self.anchors);
            hunk.end_of_file = open.end_of_file;
            self.hunks.push(hunk);
        }
        self.anchors.clear();
    }

    /// Reads the `@@` line at `start`, and returns where the next line begins.
    #[inline]
    fn hunk_header(&mut self, start: usize) -> usize {
        self.after_end_of_file = false;
        if !self.hunk.as_ref().is_some_and(|stack| self.is_blank(stack)) {
            self.close_hunk(true);
        }
        let is_bare = self.source[start..].starts_with(b"@@\n");
        let (line, next) = if is_bare { (&b""[..], start + 3) } else { line_at(self.source, start) };
        let hunk = self.hunk.get_or_insert_with(|| OpenHunk { start, ..OpenHunk::default() });
        (hunk.body, hunk.counts) = (next..next, Counts::default());
        if !is_bare {
            self.anchor(line);
        }
        next
    }

    /// Reads what follows `@@` on a line of the open hunk.
    fn anchor(&mut self, line: &'a [u8]) {
        let Some(hunk) = &mut self.hunk else { return };
        let mut anchor = line.get(3..).unwrap_or_default();
        if self.patch.dialect != Dialect::Agents {
            anchor = trim_end(anchor);
        }
        if self.is_safe {
            if let Some((stated, heading)) = hunk_header::numbered(line) {
                (hunk.stated, hunk.heading) = (Some(stated), heading);
                return;
            }
            anchor = hunk_header::without_closing(anchor);
            if anchor.trim_ascii_start().starts_with(b"-")
                && let Some((stated, _)) = hunk_header::numbered(&[b"@@", anchor].concat())
            {
                hunk.stated = Some(stated);
                return;
            }
        }
        if !trim_end(anchor).is_empty() {
            self.anchors.push(anchor);
        }
    }

    #[inline]
    fn body_lines(&mut self, span: Range<usize>, counts: Counts) {
        if self.after_end_of_file {
            if self.source[span.clone()].trim_ascii().is_empty() {
                return;
            }
            self.after_end_of_file = false;
            let problem = Diagnostic::new(Code::InvalidHunkHeader, "lines follow `*** End of File` without a new `@@`");
            let help = "move `*** End of File` below the hunk's last line, or remove it";
            self.report(problem.with_severity(Severity::Error).at(span.clone()).help(help));
        }
        let is_add = self.is_adding();
        let headless = || OpenHunk { start: span.start, body: span.clone(), ..OpenHunk::default() };
        let hunk = self.hunk.get_or_insert_with(headless);
        hunk.body.end = span.end;
        if is_add {
            hunk.counts.added += counts.added + counts.context + counts.removed;
        } else {
            hunk.counts.added += counts.added;
            hunk.counts.removed += counts.removed;
            hunk.counts.context += counts.context;
        }
    }

    fn end_of_file(&mut self, span: Range<usize>) {
        let Some(hunk) = &mut self.hunk else { return };
        // To the SDK, a marker with trailing space only ends the diff.
        let is_exact = line_at(self.source, span.start).0 == super::END_OF_FILE.as_bytes();
        hunk.end_of_file = is_exact || self.patch.dialect != Dialect::Agents;
        self.close_hunk(true);
        self.after_end_of_file = true;
    }

    fn stray(&mut self, span: Range<usize>) {
        let line = line_at(self.source, span.start).0;
        let operation = self.file.as_ref().map(|file| file.operation);
        let has_body = !matches!(operation, None | Some(Operation::Delete));
        let is_marker = line.starts_with(b"***") || line.starts_with(b"@@") || line.starts_with(b"\\ ");
        let is_guessable = has_body && !is_marker && wrapper::fence(line).is_none();
        if has_body {
            self.after_end_of_file = false;
            self.body_lines(span.clone(), Counts { context: 1, ..Counts::default() });
        }
        if let Some(earlier) = self.patch.diagnostics.last_mut()
            && earlier.code == Code::UnprefixedLine
            && earlier.guess.is_some() == is_guessable
            && let Some(earlier) = earlier.span.as_mut().filter(|earlier| earlier.end == span.start)
        {
            earlier.end = span.end;
            return;
        }
        let problem = Diagnostic::new(Code::UnprefixedLine, format!("unexpected line `{}`", shown(line)));
        let problem = problem.at(span).help(stray_help(operation, line));
        self.report(if is_guessable { problem.guess(Guess::Prefix) } else { problem });
    }
}

fn stray_help(operation: Option<Operation>, line: &[u8]) -> &'static str {
    match operation {
        _ if line.starts_with(super::MOVE.as_bytes()) => "put `*** Move to:` once, directly under `*** Update File:`",
        _ if line.starts_with(b"\\ ") => "remove it: V4A has no marker for a missing final newline",
        _ if line.starts_with(b"***") && !is_section_header(line) && operation != Some(Operation::Add) => {
            "the markers are `*** Add File: `, `*** Update File: `, `*** Delete File: ` and `*** End Patch`"
        }
        None => "begin with `*** Add File: `, `*** Update File: ` or `*** Delete File: ` and a path",
        Some(Operation::Add) => "begin every line of an added file with `+`",
        Some(Operation::Delete) => "remove it: `*** Delete File:` takes no lines",
        _ if line.starts_with(b"@@") => "put a space between `@@` and the anchor",
        _ => "begin each line of a hunk with a space (unchanged), `+` (added) or `-` (removed)",
    }
}

/// Empty lines after an added file's last line separate it from what follows.
fn trim_added_file(hunk: &mut OpenHunk<'_>, source: &[u8]) {
    let mut end = hunk.body.end;
    while end > hunk.body.start {
        let last = previous_line(source, end);
        if skeleton::empty_line(&source[last..end]).is_none() {
            break;
        }
        end = last;
    }
    hunk.counts.added -= count_lines(&source[end..hunk.body.end]);
    hunk.body.end = end;
}
