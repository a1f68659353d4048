//! The text of a message: what in it is said, what is called, and what is only thought.

mod fence;
mod indented;
mod markers;
mod names;
mod stray;
mod templates;
mod walk;

pub(super) use templates::xml_text;
pub(super) use walk::Passage;

use super::call::{Arguments, ToolCall};
use super::finding::{Finding, ignored};
use super::looks;
use super::outcome::Outcome;
use super::settings::Settings;
use super::shell::{self, Ran, Text};
use crate::formats::v4a;
use crate::patch::{Dialect, Format, Patch};
use crate::report::{Code, Diagnostic};
use crate::text::{is_blank, line_at, lines_from, without_bom};
use bstr::ByteSlice;
use fence::Fence;
use markers::{Marker, Voice};
use std::ops::Range;
use walk::{Message, Position, Stop, Walk};

const ONLY_A_DRAFT: &str = "the only patch is a draft in the reasoning, which is never applied";

/// What a message holds beside its patches, in order.
pub(super) enum Event {
    Call(ToolCall),
    /// JSON in the prose, which may be calls.
    Json(Vec<u8>),
    UserSpeaks,
    ToolAnswers(Outcome),
    Found(Finding<'static>),
}

pub(super) struct Scanned<'a> {
    /// All the patches of the answer.
    pub patch: Patch<'a>,
    pub events: Vec<Event>,
}

/// The patch, if the text is one from its first byte to its last, and whether it would mean the same with more after it.
#[inline]
pub(super) fn bare<'a>(text: &'a [u8], settings: &Settings<'_>) -> Option<(Patch<'a>, bool)> {
    if markers::ends_in_token(text) {
        return None;
    }
    let (mut patch, mut start) = (
        Patch::new(text, None, settings.dialect),
        Position::default(),
    );
    let passage = Passage {
        takes_last: settings.last,
        ..Passage::default()
    };
    let mut walk = Walk::new(text, &mut start, &passage, settings, None, &mut patch);
    walk.run(true);
    let (has_prose, stands_alone) = (walk.has_prose, !walk.depends_on_rest);
    (!has_prose && patch.is_valid()).then_some((patch, stands_alone))
}

/// The patches in a text that is given to an applier, so that nothing in it is a marker or a command.
pub(super) fn given<'a>(text: &'a [u8], passage: &Passage, settings: &Settings<'_>) -> Patch<'a> {
    let mut patch = Patch::new(text, None, settings.dialect);
    Walk::new(
        text,
        &mut start_of(text),
        passage,
        settings,
        None,
        &mut patch,
    )
    .run(false);
    patch
}

fn start_of(text: &[u8]) -> Position {
    Position {
        at: text.len() - without_bom(text).len(),
        ..Position::default()
    }
}

pub(super) fn scan<'a>(text: &'a [u8], passage: &Passage, settings: &Settings<'_>) -> Scanned<'a> {
    let mut message = Message::default();
    message.indented = Some(Vec::new());
    let mut scanned = Scanner::run(text, start_of(text), &mut message, passage, settings);
    if let Some(ranges) = message.indented.filter(|ranges| !ranges.is_empty()) {
        let (text, indents) = indented::dedented(text, &ranges);
        let again = Scanner::run(
            &text,
            start_of(&text),
            &mut Message::default(),
            passage,
            settings,
        );
        let mut patch = Patch {
            indents,
            ..again.patch.into_owned()
        };
        patch.note_removed("the indentation of the patch");
        scanned = Scanned { patch, ..again };
    }
    let has_call = scanned
        .events
        .iter()
        .any(|event| matches!(event, Event::Call(_) | Event::Json(_)));
    let has_envelope = || !scanned.patch.envelopes.is_empty() || text.contains_str(v4a::BEGIN);
    if settings.dialect != Dialect::Safe && !has_call && has_envelope() {
        // The reference tools take nothing off, so they are given all of it.
        scanned.patch = given(text, passage, settings);
    }
    scanned
}

/// How much a patch held at some point, so that a draft can be taken out again.
#[derive(Clone, Copy, Default)]
struct Mark {
    format: Option<Format>,
    files: usize,
    envelopes: usize,
    diagnostics: usize,
    events: usize,
}

/// Walks one passage after another, and follows who is speaking.
struct Scanner<'a, 's> {
    text: &'a [u8],
    here: Position,
    message: &'s mut Message,
    passage: Passage,
    settings: &'s Settings<'s>,
    found: Scanned<'a>,
    /// Where the model last began to speak.
    turn: Mark,
    has_reasoned: bool,
    /// Under `--last`: whether the next patch is of a later step than those so far.
    is_new_step: bool,
    has_steps: bool,
}

impl<'a, 's> Scanner<'a, 's> {
    fn run(
        text: &'a [u8],
        here: Position,
        message: &'s mut Message,
        passage: &Passage,
        settings: &'s Settings<'s>,
    ) -> Scanned<'a> {
        let found = Scanned {
            patch: Patch::new(text, None, settings.dialect),
            events: Vec::new(),
        };
        let mut scanner = Scanner {
            text,
            here,
            message,
            passage: passage.clone(),
            settings,
            found,
            turn: Mark::default(),
            has_reasoned: false,
            is_new_step: false,
            has_steps: false,
        };
        let mut has_prose = false;
        while scanner.here.at < text.len() {
            has_prose |= scanner.walk();
        }
        let saved = &scanner.message.saved;
        scanner.found.events.retain(|event| !matches!(event, Event::Found(Finding::Action(action)) if saved.is_about_a_patch(action)));
        if has_prose {
            scanner
                .found
                .patch
                .note_removed("the text around the patch");
        }
        scanner.found
    }

    fn mark(&self) -> Mark {
        let Patch {
            format,
            files,
            envelopes,
            diagnostics,
            ..
        } = &self.found.patch;
        Mark {
            format: *format,
            files: files.len(),
            envelopes: envelopes.len(),
            diagnostics: diagnostics.len(),
            events: self.found.events.len(),
        }
    }

    /// Returns whether there was a patch to take out.
    fn go_back_to(&mut self, mark: Mark) -> bool {
        let patch = &mut self.found.patch;
        let had_patch = patch.files.len() > mark.files || patch.format != mark.format;
        patch.format = mark.format;
        patch.files.truncate(mark.files);
        patch.envelopes.truncate(mark.envelopes);
        patch.diagnostics.truncate(mark.diagnostics);
        self.found.events.truncate(mark.events);
        had_patch
    }

    fn push(&mut self, event: Event) {
        self.found.events.push(event);
    }

    fn doubt(&mut self, why: &str, at: Range<usize>) {
        self.found
            .patch
            .diagnostics
            .push(ignored(why).at(at).help("send the patch alone"));
    }

    /// Reads one passage and what ends it. Returns whether that was more than a patch.
    fn walk(&mut self) -> bool {
        let (mark, start, is_answer) =
            (self.mark(), self.here.at, self.here.voice == Voice::Answer);
        let passage = Passage {
            takes_last: self.passage.takes_last && is_answer && !self.has_steps,
            ..self.passage.clone()
        };
        self.here.blocks.skip_to(start);
        let mut walk = Walk::new(
            self.text,
            &mut self.here,
            &passage,
            self.settings,
            Some(self.message),
            &mut self.found.patch,
        );
        let (stop, has_prose) = (walk.run(false), walk.has_prose);
        self.found.events.extend(
            self.message
                .json
                .drain(..)
                .map(|range| Event::Json(self.text[range].into())),
        );
        if !is_answer && self.go_back_to(mark) {
            if matches!(stop, Stop::End) && !self.has_steps && mark.files > 0 {
                self.doubt("a patch follows a tag that is never closed, and nothing shows whether it is a draft", start..start);
            } else if self.here.voice == Voice::Reasoning {
                self.push(Event::Found(Finding::NotAnEdit(ONLY_A_DRAFT.into())));
            }
        }
        match stop {
            Stop::End => return has_prose,
            Stop::Command(ran) => self.command(ran),
            Stop::Marker(span, marker) => self.here.at = self.marker(span, marker),
        }
        true
    }

    fn command(&mut self, ran: Ran) {
        for event in ran.events {
            match event {
                shell::Event::Found(Finding::Unreadable(problem)) => self
                    .found
                    .patch
                    .diagnostics
                    .push(problem.at(self.here.at..self.here.at)),
                shell::Event::Found(finding) => self.push(Event::Found(finding)),
                shell::Event::Apply(data, mut how) => {
                    self.message.saved.note_applied(&data);
                    how.enter(&self.passage.how.folder);
                    let takes_last = self.passage.takes_last && !self.has_steps;
                    let passage = Passage {
                        is_closed: data.is_closed,
                        is_cut: self.passage.is_cut && !data.is_closed,
                        takes_last,
                        file: None,
                        how,
                    };
                    match data.text {
                        // Read where it stands, so that its lines count in the reply.
                        Text::Within(range) if !self.is_indented(&range) => {
                            let mut start = Position {
                                at: range.start,
                                ..Position::default()
                            };
                            Walk::new(
                                &self.text[..range.end],
                                &mut start,
                                &passage,
                                self.settings,
                                None,
                                &mut self.found.patch,
                            )
                            .run(false);
                        }
                        text => self.found.patch.append(
                            given(text.bytes(self.text), &passage, self.settings).into_owned(),
                        ),
                    }
                }
            }
        }
        self.here.at = ran.end;
    }

    /// Notes a heredoc that is indented as a whole, so that it is read again at the margin.
    fn is_indented(&mut self, body: &Range<usize>) -> bool {
        let indent = crate::text::indentation(&self.text[body.clone()]).len();
        let end = indented::end_of_patch(self.text, body.start, indent, self.settings.dialect);
        self.message
            .indented
            .as_mut()
            .zip(end)
            .map(|(list, end)| list.push((body.start..end, indent)))
            .is_some()
    }

    /// Goes on after `end` in another voice.
    fn switch(&mut self, voice: Voice, end: usize) -> usize {
        (self.here.voice, self.here.wrapper, self.message.shell) =
            (voice, Default::default(), None);
        end
    }

    /// Returns where to go on.
    fn marker(&mut self, span: Range<usize>, marker: Marker) -> usize {
        let (text, voice) = (self.text, self.here.voice);
        match (marker, voice) {
            (Marker::Speaker(voice), _) => self.speaker(voice, span.end),
            (Marker::Header, _) => match markers::header(&text[span.clone()]) {
                (voice, None) => self.speaker(voice, span.end),
                (_, Some(tool)) => {
                    let token = markers::end_of_message(text, span.end);
                    let body =
                        &text[span.end..token.as_ref().map_or(text.len(), |token| token.start)];
                    self.push(Event::Call(ToolCall {
                        is_cut: token.is_none(),
                        ..ToolCall::named(tool, Arguments::from_text(body))
                    }));
                    self.switch(Voice::Answer, token.map_or(text.len(), |token| token.end))
                }
            },
            (Marker::EndToken, _) => self.switch(voice, span.end),
            (Marker::OpenReasoning, Voice::Answer) => self.switch(Voice::Reasoning, span.end),
            (Marker::CloseReasoning, Voice::Reasoning) => {
                self.has_reasoned = true;
                self.switch(Voice::Answer, span.end)
            }
            (Marker::CloseReasoning, Voice::Answer) => self.lone_closing_tag(span),
            (Marker::Call, Voice::Answer) => {
                let (calls, end) = templates::calls(text, span.start);
                self.found.events.extend(calls.into_iter().map(Event::Call));
                self.switch(voice, end)
            }
            (Marker::Output, Voice::Answer | Voice::User) => self.output(span),
            _ => span.end.max(span.start + 1),
        }
    }

    fn speaker(&mut self, voice: Voice, end: usize) -> usize {
        let rest = &self.text[end..];
        match voice {
            Voice::Tool => self.push(Event::ToolAnswers(Outcome::of(
                &rest[..rest.len().min(200)].to_str_lossy(),
                None,
            ))),
            Voice::User if !rest.trim_ascii_start().starts_with(b"<tool_response>") => {
                self.push(Event::UserSpeaks)
            }
            Voice::Answer if std::mem::take(&mut self.is_new_step) => {
                self.found.patch.forget_edits()
            }
            _ => {}
        }
        // A template begins with a speaker. In the middle of an answer, one may only be spoken of.
        let is_first_word = self.here.is_templated || self.found.patch.files.is_empty();
        if matches!(voice, Voice::User | Voice::Tool) && is_first_word {
            (self.has_steps, self.is_new_step) = (true, self.passage.takes_last);
        }
        (self.here.is_templated, self.has_reasoned, self.turn) = (true, false, self.mark());
        self.switch(voice, end)
    }

    /// What a tool printed is never an edit.
    fn output(&mut self, tag: Range<usize>) -> usize {
        let closing = [b"</", &self.text[tag.start + 1..tag.end]].concat();
        let Some(length) = self.text[tag.end..].find(&closing) else {
            return self.switch(Voice::Tool, tag.end);
        };
        self.push(Event::ToolAnswers(Outcome::of(
            &self.text[tag.end..][..length].to_str_lossy(),
            None,
        )));
        self.turn = self.mark();
        self.switch(self.here.voice, tag.end + length + closing.len())
    }

    /// A chat template may have opened the reasoning, so all that came before the tag is a draft.
    fn lone_closing_tag(&mut self, span: Range<usize>) -> usize {
        let (before, after) = (
            &self.text[..span.start],
            &self.text[span.end..self.text.len().min(span.end + 4096)],
        );
        let begins_line = before
            .trim_end_with(|last| last == ' ')
            .last()
            .is_none_or(|&last| last == b'\n');
        let rest = line_at(after, 0).0;
        let is_at_edge = (begins_line && !rest.starts_with(b" "))
            || is_blank(rest)
            || looks::opens_patch(after, 0)
            || Fence::of(rest).is_some();
        // Inside a fence that goes on to close, the tag is an example.
        let next_fence = || lines_from(after, 0).find_map(|(_, line)| Fence::of(line.trim_ascii()));
        let is_fenced =
            self.here.wrapper.fence.is_some() && next_fence().is_some_and(|fence| fence.is_bare);
        let has_patch = self.found.patch.files.len() > self.turn.files;
        if is_fenced || !is_at_edge || self.has_reasoned {
            let is_example = is_fenced && self.found.patch.is_valid();
            if has_patch && !is_example {
                let why = "a tag that closes reasoning follows a patch, and nothing shows whether that patch is a draft";
                self.found.patch.diagnostics.push(
                    Diagnostic::new(Code::WrongFormat, why)
                        .at(span.clone())
                        .help("send the patch alone"),
                );
            }
            return span.end;
        }
        if self.go_back_to(self.turn) {
            self.push(Event::Found(Finding::NotAnEdit(ONLY_A_DRAFT.into())));
        }
        (self.has_reasoned, self.message.saved) = (true, Default::default());
        self.switch(Voice::Answer, span.end)
    }
}
