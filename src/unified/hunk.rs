//! Where a unified hunk ends. Its header's counts are evidence, but the body decides.

use super::{Reader, is_between_files, starts_file};
use crate::ast::{BodySyntax, Counts, Header, Hunk, Operation, StatedRanges, reserve_ahead};
use crate::diagnostic::{Code, Diagnostic, Guess, Severity};
use crate::scan::{self, Run};
use crate::shortcuts::Shortcuts;
use crate::text::{count_lines, line_at, lines_from, previous_line, shown};
use crate::{hunk_header, wrapper};
use bstr::ByteSlice;
use std::borrow::Cow;
use std::ops::Range;

/// A hunk's body so far.
#[derive(Clone, Copy)]
struct Body {
    start: usize,
    end: usize,
    counts: Counts,
    stated: Option<StatedRanges>,
}

impl Body {
    #[inline]
    fn is_complete(&self) -> bool {
        self.stated
            .is_some_and(|stated| (stated.old_count, stated.new_count) == (self.counts.old(), self.counts.new_side()))
    }

    fn is_short(&self) -> bool {
        self.stated
            .is_some_and(|stated| self.counts.old() < stated.old_count || self.counts.new_side() < stated.new_count)
    }

    fn with_context(mut self, lines: usize, end: usize) -> Self {
        self.counts.context += lines;
        Body { end, ..self }
    }

    #[inline]
    fn with_run(mut self, run: Run) -> Self {
        self.counts.add_run(run);
        Body { end: run.end, ..self }
    }

    fn last_line<'t>(&self, text: &'t [u8]) -> &'t [u8] {
        if self.end == self.start { b"" } else { line_at(text, previous_line(text, self.end)).0 }
    }

    /// Without the last line, which must have a prefix.
    fn shortened(mut self, text: &[u8]) -> Self {
        self.end = previous_line(text, self.end);
        match text[self.end] {
            b'+' => self.counts.added -= 1,
            b'-' => self.counts.removed -= 1,
            _ => self.counts.context -= 1,
        }
        self
    }
}

#[inline(never)]
fn has_only_crlf(text: &[u8]) -> bool {
    memchr::memchr_iter(b'\n', text).all(|at| text[..at].ends_with(b"\r"))
}

/// How many empty lines start at `at`, and where they end.
#[inline]
fn empty_lines(text: &[u8], mut at: usize) -> (usize, usize) {
    let mut count = 0;
    loop {
        at += match text[at..] {
            [b'\n', ..] => 1,
            [b'\r', b'\n', ..] => 2,
            _ => return (count, at),
        };
        count += 1;
    }
}

impl<'a> Reader<'a, '_> {
    /// Reads a file's hunks into `self.hunks`.
    #[inline]
    pub(super) fn read_hunks(&mut self, header: Header, operation: Operation, is_crlf: bool) {
        let (text, is_git) = (self.text, header == Header::Git);
        let takes_shortcuts = self.shortcuts != Shortcuts::None;
        let mut last = None;
        loop {
            let mut start = self.at;
            let (line, mut body_start) = line_at(text, start);
            let (stated, heading) = match hunk_header::usual(line, &text[start..]).filter(|_| takes_shortcuts) {
                Some((stated, heading)) => (Some(stated), heading),
                None => {
                    start = empty_lines(text, start).1;
                    let Some(header) = self.any_hunk_header(start) else { break };
                    body_start = line_at(text, start).1;
                    header
                }
            };
            let empty = Body { start: body_start, end: body_start, counts: Counts::default(), stated };
            let mut body = empty.with_run(scan::body_run(text, body_start));
            let after = &text[body.end..];
            let is_followed = (is_git && after.starts_with(b"@@")) || after.starts_with(b"diff ") || after.is_empty();
            if !(body.is_complete() && is_followed) {
                body = self.judged_body(empty, is_git, operation);
            }
            if body.end == body.start || !body.is_complete() {
                self.check_counts(start, body);
            }
            if body.end > body.start {
                self.keep_hunk(start, heading, body, is_crlf);
            }
            self.at = body.end;
            if text[body.end..].starts_with(b"diff ") {
                return;
            }
            last = Some(body);
        }
        if let Some(body) = last.filter(|_| !self.hunks.is_empty()) {
            self.check_ending(body);
        }
    }

    /// The numbers and the heading of the `@@` line at `start`, if one is there.
    #[inline(never)]
    fn any_hunk_header(&mut self, start: usize) -> Option<(Option<StatedRanges>, &'a [u8])> {
        if !self.text[start..].starts_with(b"@@") || self.text[start..].starts_with(b"@@@ -") {
            return None;
        }
        let line = line_at(self.text, start).0;
        Some(match hunk_header::numbered(line) {
            Some((stated, heading)) => (Some(stated), heading),
            None => (None, self.numberless_header(start, line)),
        })
    }

    /// `start` is that of the `@@` line.
    #[inline]
    fn keep_hunk(&mut self, start: usize, heading: &'a [u8], body: Body, is_crlf: bool) {
        // Real CRs in a file leave the headers alone; saving the diff with CRLF changes every line.
        let is_crlf = is_crlf && has_only_crlf(&self.text[body.start..body.end]);
        let syntax = if is_crlf { BodySyntax::UnifiedCrlf } else { BodySyntax::Unified };
        let text = Cow::Borrowed(&self.text[start..body.end]);
        if let Some(first) = self.hunks.first().map(|first| first.span().start) {
            reserve_ahead(&mut self.hunks, start - first, self.text.len() - start);
        }
        // Unlike `push`, this builds the hunk in its place, which spares a stalled copy.
        self.hunks.extend(std::iter::once_with(|| {
            let mut hunk = Hunk::new(syntax, text, start, body.start - start, body.counts);
            hunk.set_stated(body.stated);
            hunk.set_heading(heading);
            hunk
        }));
    }

    /// The whole of a body whose end is not plain to see.
    #[inline(never)]
    fn judged_body(&mut self, mut body: Body, is_git: bool, operation: Operation) -> Body {
        while self.extend(&mut body, is_git) && self.absorb_unprefixed(&mut body, operation) {}
        self.with_claimed_empty_lines(body)
    }

    /// Returns the heading, as in `@@ def f():`.
    #[cold]
    fn numberless_header(&mut self, start: usize, line: &'a [u8]) -> &'a [u8] {
        let text = line[2..].trim_ascii();
        if !text.starts_with(b"-") {
            return hunk_header::without_closing(text);
        }
        let problem = Diagnostic::new(Code::InvalidHunkHeader, "the numbers on this `@@` line cannot be read");
        self.report(problem.at(start..start + line.len()).help("write it as `@@ -START,COUNT +START,COUNT @@`"));
        text.split_once_str("@@").map_or(b"", |(_, heading)| hunk_header::without_closing(heading.trim_ascii()))
    }

    /// Takes in body lines, markers and the empty lines between them.
    /// Returns false if what stopped it is known to begin something else.
    fn extend(&mut self, body: &mut Body, is_git: bool) -> bool {
        loop {
            let (empty, start) = empty_lines(self.text, body.end);
            let mut longer = body.with_context(empty, start);
            if self.text[start..].starts_with(b"\\ ") && start > body.start {
                *body = Body { end: line_at(self.text, start).1, ..longer };
                continue;
            }
            let run = scan::body_run(self.text, start);
            if run.lines == 0 {
                return true;
            }
            longer = longer.with_run(run);
            let shorter = self.without_foreign_tail(longer, start, body.is_complete(), is_git);
            let longer = shorter.unwrap_or(longer);
            if longer.end > start {
                if empty > 0 && body.is_complete() && !self.is_enclosed() {
                    self.check_bullets(start..longer.end);
                }
                *body = longer;
            }
            if shorter.is_some() {
                return false;
            }
        }
    }

    /// A run of body lines swallows the next file's `---` and `+++`, a mail signature, and lines of stray spaces.
    /// Gives them back.
    fn without_foreign_tail(&self, body: Body, run_start: usize, was_complete: bool, is_git: bool) -> Option<Body> {
        if is_git && body.is_complete() {
            return None;
        }
        let last = body.last_line(self.text);
        let after = &self.text[empty_lines(self.text, body.end).1..];
        let is_complete = |shorter: &Body| shorter.is_complete() || (was_complete && shorter.end == run_start);
        if last.starts_with(b"+++ ") {
            let shorter = body.shortened(self.text);
            if shorter.end > run_start && shorter.last_line(self.text).starts_with(b"--- ") {
                let shorter = shorter.shortened(self.text);
                return (after.starts_with(b"@@") || is_complete(&shorter)).then_some(shorter);
            }
        }
        let is_blank = |body: &Body| body.end > run_start && body.last_line(self.text).trim_ascii().is_empty();
        if is_blank(&body) && !matches!(after.first(), Some(b' ' | b'+' | b'-' | b'\\' | b'@')) {
            let mut shorter =
                std::iter::successors(Some(body), |body| is_blank(body).then(|| body.shortened(self.text)));
            return shorter.find(is_complete).filter(|shorter| shorter.end < body.end);
        }
        let is_signature =
            matches!(last, b"--" | b"-- " | b"---") && !matches!(self.text.get(body.end), Some(b'@' | b'\\'));
        let is_cut_header = last.starts_with(b"--- ") && after.is_empty();
        (is_signature || is_cut_header).then(|| body.shortened(self.text)).filter(is_complete)
    }

    fn check_bullets(&mut self, lines: Range<usize>) {
        if lines_from(&self.text[..lines.end], lines.start).all(|(_, line)| matches!(line, [b'+' | b'-', b' ', ..])) {
            let why =
                "these lines follow a complete hunk and a blank line, so they may be a list and not part of the diff";
            let help = "put the diff in a code fence, or correct the counts on its `@@` line";
            self.report(Diagnostic::new(Code::UnprefixedLine, why).at(lines).help(help));
        }
    }

    fn ends_hunks(&self, at: usize, line: &[u8]) -> bool {
        let opens_fence = !self.is_enclosed() && wrapper::fence(line).is_some();
        opens_fence || is_between_files(line) || starts_file(self.text, at, 0) || self.closes_wrapper(line)
    }

    /// Judges the line that stopped a body. If it belongs to the hunk, reports it, takes it in and returns true.
    fn absorb_unprefixed(&mut self, body: &mut Body, operation: Operation) -> bool {
        let (empty, start) = empty_lines(self.text, body.end);
        let line = line_at(self.text, start).0;
        if start == self.text.len() || line.starts_with(b"@@") || self.ends_hunks(start, line) {
            return false;
        }
        let is_attached = empty == 0 || self.is_enclosed();
        let (mut paragraph_end, mut more_body) = (None, Some(self.body_ahead).filter(|&ahead| ahead > start));
        for (at, line) in lines_from(self.text, more_body.map_or(start, |_| self.text.len())) {
            let is_body = match line.first() {
                _ if self.ends_hunks(at, line) => {
                    paragraph_end.get_or_insert(at);
                    break;
                }
                Some(b'+' | b'-') if is_attached => true,
                Some(b'+' | b'-') => body.is_short() && wrapper::looks_changed(line) && !wrapper::is_bullet(line),
                Some(b' ') => is_attached && (paragraph_end.is_none() || self.is_enclosed()),
                Some(_) if line.starts_with(b"@@") && !is_attached => break,
                Some(_) => line.starts_with(b"@@"),
                None => {
                    paragraph_end.get_or_insert(at);
                    false
                }
            };
            if is_body {
                (more_body, self.body_ahead) = (Some(at), at);
                break;
            }
        }
        let paragraph_end = paragraph_end.unwrap_or(self.text.len());
        let end = match more_body {
            Some(end) => end,
            None if !is_attached => return false,
            None if self.is_lost_tail(body, empty, start..paragraph_end, operation) => paragraph_end,
            None => {
                if !body.is_complete() || self.is_enclosed() {
                    let why = format!("`{}` has no prefix, so it was read as text after the diff", shown(line));
                    self.report(Diagnostic::new(Code::IgnoredLine, why).at(start..start + line.len()));
                }
                return false;
            }
        };
        let problem = Diagnostic::new(Code::UnprefixedLine, format!("unexpected line `{}`", shown(line)));
        let help = "begin each line of a hunk with a space (unchanged), `+` (added) or `-` (removed)";
        let stray_end =
            lines_from(&self.text[..end], start).find(|(_, line)| matches!(line.first(), Some(b' ' | b'+' | b'-')));
        let end = stray_end.map_or(end, |(at, _)| at);
        self.report(problem.at(start..end).help(help).guess(Guess::Prefix));
        // The line iterator takes a line led by `\` for a marker, unless it comes first.
        let lines =
            lines_from(&self.text[..end], start).filter(|&(at, line)| at == body.start || !line.starts_with(b"\\"));
        *body = body.with_context(empty + lines.count(), end);
        true
    }

    /// Whether unprefixed lines with no body after them are the end of the hunk, and not narration.
    fn is_lost_tail(&self, body: &Body, empty: usize, lines: Range<usize>, operation: Operation) -> bool {
        let with_lines = body.counts.new_side() + empty + count_lines(&self.text[lines]);
        let fills_claim = body.stated.is_some_and(|stated| stated.new_count == with_lines);
        let continues_addition = empty == 0 && self.is_enclosed() && body.last_line(self.text).starts_with(b"+");
        !body.is_complete()
            && (fills_claim || continues_addition || operation == Operation::Add || body.end == body.start)
    }

    /// Empty lines after a body are separators, unless they are exactly what its header still claims.
    fn with_claimed_empty_lines(&self, body: Body) -> Body {
        let missing = body.stated.map_or(0, |stated| stated.old_count.saturating_sub(body.counts.old()));
        if missing == 0 || missing > empty_lines(self.text, body.end).0 {
            return body;
        }
        let longer = body.with_context(missing, (0..missing).fold(body.end, |at, _| line_at(self.text, at).1));
        if longer.is_complete() { longer } else { body }
    }

    /// `start` is that of the `@@` line.
    #[inline(never)]
    fn check_counts(&mut self, start: usize, body: Body) {
        let (header, number) = (start..body.start, self.hunks.len() + 1);
        let problem = if body.end == body.start {
            let next = line_at(self.text, empty_lines(self.text, body.end).1).0;
            if self.text[body.end..].trim_ascii_start().is_empty() {
                Diagnostic::new(Code::Truncated, "the diff stops after an `@@` line").help("send the whole diff again")
            } else if body.is_complete() || (body.stated.is_none() && number > 1 && !next.starts_with(b"@@")) {
                return;
            } else {
                Diagnostic::new(Code::EmptyHunk, "this `@@` line has no lines under it")
                    .help("add the lines, or remove it")
            }
        } else if let Some(stated) = body.stated.filter(|_| !body.is_complete()) {
            let (claimed, real) = ((stated.old_count, stated.new_count), (body.counts.old(), body.counts.new_side()));
            let why = format!(
                "the header claims {} old and {} new lines; the body has {} and {}",
                claimed.0, claimed.1, real.0, real.1
            );
            Diagnostic::new(Code::HunkCountMismatch, why)
        } else {
            return;
        };
        self.report(Diagnostic { hunk: Some(number), ..problem.at(header) });
    }

    /// After a file's last hunk: closes the wrapper, or decides whether the diff was cut off.
    #[inline(never)]
    fn check_ending(&mut self, body: Body) {
        let start = empty_lines(self.text, body.end).1;
        let rest = &self.text[start..];
        if rest.starts_with(b"diff ")
            || (body.is_complete() && rest.is_empty() && self.text.ends_with(b"\n") && !self.is_enclosed())
        {
            return;
        }
        let mut later = lines_from(self.text, start);
        if let Some((at, line)) = later.clone().next().filter(|(_, line)| self.closes_wrapper(line)) {
            return self.close_fence(at, line, body);
        }
        let last = body.last_line(self.text);
        let goes_on = |(at, line): (usize, &[u8])| {
            starts_file(self.text, at, 0) || (self.is_enclosed() && self.closes_wrapper(line))
        };
        let is_change = matches!(last.first(), Some(b'+' | b'-'));
        if !(is_change || (self.is_enclosed() && !body.is_complete())) || later.any(goes_on) {
            return;
        }
        let span = previous_line(self.text, body.end)..body.end;
        let help = "send the whole diff again; if it is whole, put it in a closed code fence";
        let problem = if !is_change {
            Diagnostic::new(Code::Truncated, "the fence or tag is never closed, so later changes may have been cut off")
                .with_severity(Severity::Warning)
        } else if self.is_enclosed() {
            Diagnostic::new(Code::Truncated, "the diff ends in a changed line, and its fence or tag is never closed")
        } else if body.is_short() {
            Diagnostic::new(
                Code::Truncated,
                "the diff ends in a changed line, with fewer lines than its last `@@` line claims",
            )
        } else if self.hunks.last().is_some_and(|hunk| !hunk.body().ends_with(b"\n")) {
            Diagnostic::new(Code::MissingNewline, "the last line has no newline, so it may have been cut short")
        } else {
            return;
        };
        self.report(problem.at(span).help(help));
    }

    fn close_fence(&mut self, at: usize, line: &[u8], body: Body) {
        if wrapper::fence(line).is_none() {
            return;
        }
        wrapper::note_removed(&mut self.patch.diagnostics, "the text around the patch");
        (self.fence, self.commit, self.at) = (None, self.commit + 1, line_at(self.text, at).1);
        let next = line_at(self.text, self.at).0;
        let is_change = |line: &[u8]| wrapper::looks_changed(line) && !wrapper::is_bullet(line);
        let is_hunk_like = |&(at, line): &(usize, &[u8])| {
            (line.starts_with(b" ") || is_change(line) || wrapper::fence(line).is_some())
                && !starts_file(self.text, at, 0)
        };
        let resumes = || lines_from(self.text, self.at).take_while(is_hunk_like).any(|(_, line)| is_change(line));
        if (is_change(next) || !body.is_complete()) && resumes() {
            let problem =
                Diagnostic::new(Code::UnprefixedLine, "this fence line ends the diff, yet changed lines follow it");
            self.report(problem.at(at..self.at).help("if it is a line of the file, begin it with a space or `+`"));
        }
    }
}
