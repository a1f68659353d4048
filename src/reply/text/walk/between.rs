//! The walk's steps over lines that begin no patch: JSON, commands, a diff tool's notices, fences and prose.

use super::{Stop, Walk};
use crate::formats::unified::notices;
use crate::reply::finding::ignored;
use crate::reply::raw;
use crate::reply::shell::{self, Ran, Shell};
use crate::reply::text::fence::{CLOSING_TAGS, Fence, after_opening_tag};
use crate::reply::text::markers::{Marker, Voice};
use crate::reply::text::names;
use crate::reply::text::stray::{self, After, Between};
use crate::report::Excuse;
use crate::text::{indentation, is_blank, line_at, lines_from, starts_with_any};
use std::ops::Range;

impl Walk<'_, '_> {
    #[inline(never)]
    pub(super) fn line_between(&mut self, marker: Option<(Range<usize>, Marker)>) -> Option<Stop> {
        let at = self.here.at;
        let is_in_commit = self.after == After::CommitHeader;
        let is_in_mail = is_in_commit && !self.has_prose;
        if !is_in_mail && self.json() {
            return None;
        }
        if !is_in_mail
            && marker.is_none()
            && let Some(ran) = self.command()
        {
            return Some(Stop::Command(ran));
        }
        let text = &self.text[..marker
            .as_ref()
            .map_or(self.text.len(), |(span, _)| span.start)];
        let (line, next) = line_at(text, at);
        self.here.at = next;
        let between = Between {
            text,
            at,
            after: self.after,
            is_fenced: self.here.wrapper.fence.is_some(),
            is_past_patch: self.is_past_patch,
            patch: self.patch,
        };
        if is_blank(line) {
        } else if let Some(end) = self.notices.read(text, at, is_in_commit) {
            if notices::starts_commit(text, at) {
                (self.after, self.commit, self.is_past_patch) =
                    (After::CommitHeader, self.commit + 1, true);
            }
            self.depends_on_rest |= end > next && end == text.len();
            self.here.at = end;
        } else if is_in_commit && !line.starts_with(b"@@ -") {
            // A fence ends a mail that is only quoted.
            if !is_in_mail && Fence::of(line.trim_ascii()).is_some() {
                self.wrapper_line(at, line);
            }
        } else if let Some((problem, end)) = between.problem() {
            self.prose();
            self.report(problem);
            self.here.at = end;
        } else {
            self.wrapper_line(at, line);
        }
        marker
            .filter(|_| self.here.at == next)
            .map(|(span, marker)| Stop::Marker(span, marker))
    }

    /// Passes over JSON that begins the line, and keeps it to be read as calls.
    fn json(&mut self) -> bool {
        let (at, rest) = (self.here.at, &self.text[self.here.at..]);
        let begins_json = matches!(rest.get(indentation(rest).len()), Some(b'{' | b'['))
            && raw::looks_like_json(rest);
        let Some(message) = self
            .message
            .as_mut()
            .filter(|message| begins_json && at >= message.json_tried)
        else {
            return false;
        };
        let length = raw::value_length(rest).or_else(|error| {
            let broken = lines_from(rest, 0)
                .nth(error.line())
                .map_or(rest.len(), |(at, _)| at);
            message.json_tried = at + broken;
            stray::mentions_json_edit(&rest[..broken])
                .then_some(broken)
                .ok_or(())
        });
        let Ok(length) = length else { return false };
        message
            .json
            .extend((self.here.voice == Voice::Answer).then_some(at..at + length));
        self.here.at += length;
        self.prose();
        true
    }

    /// Follows the line as shell, if it is a command. Returns what it does, unless that is nothing but to change folder.
    fn command(&mut self) -> Option<Ran> {
        let message = self
            .message
            .as_mut()
            .filter(|_| self.here.voice == Voice::Answer)?;
        let start =
            shell::command_in_prose(self.text, self.here.at, self.here.wrapper.fence.is_some())?;
        let ran = message.shell.get_or_insert_with(Shell::in_prose).run_line(
            self.text,
            start,
            &mut message.saved,
        )?;
        (ran.carries_text || !ran.events.is_empty()).then_some(ran)
    }

    fn wrapper_line(&mut self, at: usize, line: &[u8]) {
        self.prose();
        let trimmed = line.trim_ascii();
        if let Some(fence) = Fence::of(trimmed) {
            if self.is_below_stray_fence(at, fence) {
                self.here.wrapper.fence = None;
            }
            let (was_open, open) = (
                self.here.wrapper.fence.is_some(),
                Fence::after(self.here.wrapper.fence, fence),
            );
            if open.is_none() {
                self.end_quotation(at);
            } else if !was_open {
                self.quotation = Some(at);
            }
            // Each fence is a shell of its own.
            if let Some(message) = self.message.as_mut().filter(|_| was_open != open.is_some()) {
                message.shell = None;
            }
            (self.here.wrapper.fence, self.commit) = (open, self.commit + 1);
            if self.after == After::CommitHeader {
                self.after = After::Start;
            }
        } else if let Some(rest) = after_opening_tag(line) {
            self.here.wrapper.is_in_tag = true;
            self.here.at = at + line.len() - rest.len();
        } else if starts_with_any(trimmed, &CLOSING_TAGS) {
            self.here.wrapper.is_in_tag = false;
        }
    }

    /// Whether this fence opens a file's content, although another is open: that one was closed once too often.
    fn is_below_stray_fence(&self, at: usize, fence: Fence) -> bool {
        let is_bare = |open: Fence| open.closes(fence) && fence.is_as_long_as(open);
        let is_unnamed = self
            .quotation
            .is_some_and(|open| names::of_fence(self.text, open).is_none());
        let is_named = || {
            names::of_fence(self.text, at).is_some()
                || names::in_sentence_above(self.text, at).is_some()
        };
        let mut below = lines_from(self.text, at)
            .skip(1)
            .map(|(_, line)| line)
            .peekable();
        let has_text = below.peek().is_some_and(|first| !is_blank(first));
        self.here.wrapper.fence.is_some_and(is_bare)
            && is_unnamed
            && is_named()
            && has_text
            && below.find_map(Fence::of).is_some_and(|next| next.is_bare)
    }

    /// A fence under a path may be a whole file that is to be written. Only the file can show that it is a quotation.
    pub(super) fn end_quotation(&mut self, end: usize) {
        let Some(fence) = self.quotation.take() else {
            return;
        };
        let body = line_at(self.text, fence).1..end;
        let named = names::of_fence(self.text, fence)
            .map(|path| (path, false))
            .or_else(|| names::in_sentence_above(self.text, fence));
        if let Some((path, is_named_in_passing)) =
            named.filter(|_| !body.is_empty() && !is_blank(&self.text[body.clone()]))
        {
            let problem =
                ignored("this fence may be the file's new content, which only an edit can give it");
            let help = "write the file by an edit, in the format of the others; if the fence only quotes, leave the path off";
            self.report(
                problem
                    .at(body)
                    .in_file(&crate::text::path::join(&self.passage.how.folder, path))
                    .help(help)
                    .unless(Excuse::Quotation {
                        is_named_in_passing,
                    }),
            );
        }
    }
}
