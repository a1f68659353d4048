//! All that a model said and called, in order.

use super::call::ToolCall;
use super::finding::Finding;
use super::json::{self, Item};
use super::outcome::Outcome;
use super::pairing::Waiting;
use super::raw::Read;
use super::settings::Settings;
use super::text::{self, Event, Passage};

pub(crate) enum Said<'a> {
    Text(Finding<'a>),
    /// With its result, if that is recorded.
    Call(Box<ToolCall>, Option<Outcome>),
}

pub(crate) struct Entry<'a> {
    pub said: Said<'a>,
    /// How many times the user had spoken before it.
    pub turn: usize,
    /// How many times the user or a tool had.
    pub step: usize,
}

#[derive(Default)]
pub(crate) struct Transcript<'a> {
    pub entries: Vec<Entry<'a>>,
    /// Each as its place in `entries`.
    waiting: Waiting<usize>,
    turn: usize,
    pub step: usize,
}

impl<'a> Transcript<'a> {
    pub(super) fn of_text(text: &'a [u8], passage: &Passage, settings: &Settings<'_>) -> Self {
        let (mut transcript, scanned) = (Self::default(), text::scan(text, passage, settings));
        transcript.events(scanned.events, passage.is_cut, settings);
        transcript.push(Said::Text(scanned.patch.into()));
        transcript
    }

    pub(super) fn add_json(&mut self, json: &[u8], settings: &Settings<'_>) -> Read {
        for item in json::read(json, settings.limits.json_depth)? {
            match item {
                Item::Message { text, is_cut } => {
                    // The string's closing quote shows that a diff at its end is whole.
                    let passage = Passage {
                        is_closed: !is_cut,
                        is_cut,
                        takes_last: settings.last && self.step == 0,
                        ..Passage::default()
                    };
                    let scanned = text::scan(text.as_bytes(), &passage, settings);
                    self.events(scanned.events, is_cut, settings);
                    if scanned.patch.format.is_some() || !scanned.patch.diagnostics.is_empty() {
                        self.push(Said::Text(scanned.patch.into_owned().into()));
                    } else {
                        self.push(Said::Text(Finding::NotAnEdit(
                            without_patch(text.as_bytes()).into(),
                        )));
                    }
                }
                Item::Call(call) => self.call(call),
                Item::ServerCall => self.push(Said::Text(Finding::NotAnEdit(
                    "the provider has already run the call, on files of its own".into(),
                ))),
                Item::UserSpeaks => self.user_speaks(),
                Item::Result(key, outcome) => self.tool_answers(&key, outcome),
            }
        }
        Ok(())
    }

    fn events(&mut self, mut events: Vec<Event>, is_cut: bool, settings: &Settings<'_>) {
        if let Some(Event::Call(last)) = events.last_mut() {
            last.is_cut |= is_cut;
        }
        for event in events {
            match event {
                Event::Call(call) => self.call(call),
                Event::Json(json) => self.embedded(&json, settings),
                Event::UserSpeaks => self.user_speaks(),
                Event::ToolAnswers(outcome) => self.tool_answers("", outcome),
                Event::Found(finding) => self.push(Said::Text(finding)),
            }
        }
    }

    /// JSON in prose may be a call, or any other data. Its speakers are not this conversation's.
    fn embedded(&mut self, json: &[u8], settings: &Settings<'_>) {
        let mut inner = Transcript::default();
        match settings
            .nested()
            .and_then(|settings| inner.add_json(json, &settings))
        {
            Ok(()) => inner
                .entries
                .into_iter()
                .for_each(|entry| match entry.said {
                    Said::Call(call, None) => self.call(*call),
                    said => self.push(said),
                }),
            Err(problem) => self.push(Said::Text(Finding::Unreadable(problem))),
        }
    }

    fn push(&mut self, said: Said<'a>) {
        self.entries.push(Entry {
            said,
            turn: self.turn,
            step: self.step,
        });
    }

    pub(super) fn call(&mut self, call: ToolCall) {
        let (turn, step) = (self.turn, self.step);
        self.waiting.add(call, |call| {
            self.entries.push(Entry {
                said: Said::Call(call.into(), None),
                turn,
                step,
            });
            self.entries.len() - 1
        });
    }

    fn user_speaks(&mut self) {
        (self.turn, self.step) = (self.turn + 1, self.step + 1);
        self.waiting.user_speaks();
    }

    fn tool_answers(&mut self, key: &str, outcome: Outcome) {
        self.step += 1;
        if let Some(Said::Call(_, result)) = self
            .waiting
            .answer(key)
            .map(|index| &mut self.entries[index].said)
        {
            *result = Some(outcome);
        }
    }
}

/// Why a text in which no patch was found has none.
pub(super) fn without_patch(text: &[u8]) -> &'static str {
    use crate::text::{is_binary, is_blank, without_bom};
    use bstr::ByteSlice;
    let is_escaped = || {
        ["*** Begin Patch\\n", "\\n+++ ", "\\n@@ ", "SEARCH\\n"]
            .iter()
            .any(|mark| text.contains_str(mark))
    };
    if is_blank(without_bom(text)) {
        "the message is empty"
    } else if is_binary(text) {
        "the input is binary data, not a patch"
    } else if !text.contains(&b'\n') && text.contains(&b'\r') {
        "no patch was found: lines end in CR alone, not in LF or CRLF"
    } else if is_escaped() {
        "the patch is escaped once too often: it has `\\n` in place of line breaks"
    } else {
        NO_PATCH
    }
}

pub(super) const NO_PATCH: &str = "no patch was found in the input";
