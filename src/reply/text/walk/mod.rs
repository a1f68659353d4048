//! The one walk over a passage of text. Each patch goes to its reader, which says where it ends. So a fence, a marker
//! or a command counts only where no reader has taken the line.

mod between;

use super::fence::{Fence, Wrapper};
use super::indented::{self, Indents};
use super::markers::{self, Marker, Voice};
use super::names::BlockReader;
use super::stray::{self, After};
use crate::formats::unified::{self, notices};
use crate::formats::{Closing, Segment, blocks, v4a};
use crate::patch::{Dialect, Format, Patch};
use crate::reply::finding::{How, cut_off, mixed};
use crate::reply::settings::Settings;
use crate::reply::shell::{Ran, SavedFiles, Shell};
use crate::report::{Code, Diagnostic};
use crate::text::{BOM, indentation, line_at, lines_from, previous_line, shown};
use std::ops::Range;

/// What is known of a text before it is read.
#[derive(Clone, Default)]
pub(in crate::reply) struct Passage {
    /// Whether its end is a closing, such as a heredoc's or a JSON string's.
    pub is_closed: bool,
    /// Whether the response says that it was cut off here.
    pub is_cut: bool,
    /// Whether to drop all but its last patch.
    pub takes_last: bool,
    /// The file that its blocks edit, if a call names it.
    pub file: Option<Vec<u8>>,
    pub how: How,
}

/// Where a walk is, and what is open there.
#[derive(Default)]
pub(super) struct Position {
    pub at: usize,
    pub voice: Voice,
    /// Whether a chat template's markers have shown that its tokens are not content.
    pub is_templated: bool,
    pub wrapper: Wrapper,
    pub blocks: BlockReader,
}

/// What the passages of one message share. A walk without it looks for nothing but patches.
#[derive(Default)]
pub(super) struct Message {
    pub shell: Option<Shell>,
    pub saved: SavedFiles,
    /// JSON that stands in the prose.
    pub json: Vec<Range<usize>>,
    pub indented: Option<Indents>,
    /// No JSON that begins before this offset is tried, because an attempt has read that far and failed.
    json_tried: usize,
    /// The next marker that is not content, once it has been looked for.
    patch_limit: usize,
}

/// Why a walk stopped.
pub(super) enum Stop {
    End,
    Marker(Range<usize>, Marker),
    /// A shell command that carries text.
    Command(Ran),
}

pub(super) struct Walk<'a, 'w> {
    text: &'a [u8],
    here: &'w mut Position,
    passage: &'w Passage,
    settings: &'w Settings<'w>,
    message: Option<&'w mut Message>,
    patch: &'w mut Patch<'a>,
    diffs: unified::Reader<'a>,
    commit: usize,
    after: After,
    notices: notices::Run,
    /// Whether anything but a diff tool's own lines has come since the last patch.
    is_past_patch: bool,
    /// Where the last diff ended, unless a closing line came under it.
    open_end: Option<usize>,
    /// The line that opened the fence, while that holds no patch.
    quotation: Option<usize>,
    pub has_prose: bool,
    /// Whether a path depended on its neighbours, or lines were passed over up to the end of the text.
    pub depends_on_rest: bool,
}

impl<'a, 'w> Walk<'a, 'w> {
    #[inline]
    pub fn new(
        text: &'a [u8],
        here: &'w mut Position,
        passage: &'w Passage,
        settings: &'w Settings<'w>,
        message: Option<&'w mut Message>,
        patch: &'w mut Patch<'a>,
    ) -> Self {
        let mut diffs = unified::Reader::new(settings.strip.or(passage.how.strip));
        diffs.takes_unprefixed = settings.repair;
        Self {
            text,
            here,
            passage,
            settings,
            message,
            diffs,
            commit: patch.files.last().map_or(0, |file| file.commit + 1),
            after: After::Start,
            notices: notices::Run::default(),
            is_past_patch: !patch.files.is_empty(),
            open_end: None,
            quotation: None,
            has_prose: false,
            depends_on_rest: false,
            patch,
        }
    }

    /// Appends patches until something else must be dealt with. With `is_bare`, any prose ends the walk.
    #[inline]
    pub fn run(&mut self, is_bare: bool) -> Stop {
        let (start, first_file, first_envelope, first_problem) = (
            self.here.at,
            self.patch.files.len(),
            self.patch.envelopes.len(),
            self.patch.diagnostics.len(),
        );
        let mut stop = None;
        while stop.is_none() && self.here.at < self.text.len() && !(is_bare && self.has_prose) {
            stop = self.line();
        }
        let is_cut = self.passage.is_cut && stop.is_none();
        if let Some(end) = self.open_end.filter(|_| is_cut) {
            self.report(cut_off().at(previous_line(self.text, end)..end));
        }
        if stop.is_none() {
            self.end_quotation(self.text.len());
        }
        self.notices.finish(self.text, self.patch);
        self.depends_on_rest |= self.diffs.finish(self.patch);
        if self.patch.dialect != Dialect::Safe && self.patch.envelopes.len() > first_envelope {
            // The reference tools refuse a BOM, so their checks must see it.
            let start = if &self.text[..start] == BOM { 0 } else { start };
            let text = without_space_after_end(self.text);
            let problems = v4a::strict::frame(
                text,
                start..text.len(),
                &self.patch.envelopes[first_envelope..],
                self.patch.dialect,
            );
            self.patch.diagnostics.extend(problems);
        }
        if self.depends_on_rest || !self.passage.how.is_plain() {
            self.passage
                .how
                .carry_out(self.patch, first_file, first_problem);
        }
        stop.unwrap_or(Stop::End)
    }

    fn report(&mut self, problem: Diagnostic) {
        self.patch.diagnostics.push(problem);
    }

    /// Reads what begins at the current line.
    #[inline]
    fn line(&mut self) -> Option<Stop> {
        let (text, at) = (self.text, self.here.at);
        let is_in_commit = self.after == After::CommitHeader;
        // The message of a mail may say anything. One that is only quoted in a reply may have ended by now.
        let is_in_mail = is_in_commit && !self.has_prose;
        let marker = self
            .message
            .as_ref()
            .filter(|_| !is_in_mail)
            .and_then(|_| markers::find(text, at));
        let (line, _) = line_at(
            &text[..marker.as_ref().map_or(text.len(), |(span, _)| span.start)],
            at,
        );
        if matches!(line.first(), Some(b' ' | b'\t')) && !is_in_commit && self.indented_patch(line)
        {
        } else if marker.is_none()
            && unified::starts_file(text, at, 0)
            && !(is_in_commit && unified::is_lone_git_line(text, at))
        {
            self.diff();
        } else if is_in_mail && (v4a::is_begin(line) || blocks::opens(line)) {
            self.notices.expect_diff(at..at + line.len());
            self.here.at = line_at(text, at).1;
        } else if !is_in_mail && v4a::opens_envelope(line) {
            self.envelope();
        } else if !is_in_mail && blocks::opens(line) {
            self.block();
        } else {
            return self.line_between(marker);
        }
        // In `*** Begin Patch<invoke name=`, only the text before the marker looks like a patch. No reader takes the line.
        if self.here.at == at {
            self.here.at = line_at(text, at).1;
            let problem = Diagnostic::new(
                Code::Truncated,
                "a patch begins on this line, and other text follows",
            );
            self.report(
                problem
                    .at(at..self.here.at)
                    .help("put a patch's first line on a line of its own"),
            );
        }
        None
    }

    /// The text that the patch at the current line may use.
    #[inline]
    fn begin_patch(&mut self, format: Format) -> &'a [u8] {
        let at = self.here.at;
        if self.passage.takes_last && self.is_past_patch {
            self.patch.forget_edits();
            self.diffs.clear();
        }
        (self.is_past_patch, self.quotation) = (false, None);
        self.notices.begin_patch(format);
        match *self.patch.format.get_or_insert(format) {
            earlier if earlier != format => self.report(mixed(earlier, format).at(at..at + 1)),
            _ => {}
        }
        let limit = match &mut self.message {
            Some(message) if message.patch_limit > at => message.patch_limit,
            Some(message) => {
                message.patch_limit = markers::end_of_patch(self.text, at, self.here.is_templated);
                message.patch_limit
            }
            None => self.text.len(),
        };
        self.here.wrapper.is_closed_by_end = self.passage.is_closed && limit == self.text.len();
        // In any other format, a last line that reads End Patch is content, and so is a blank line below it.
        let text = &self.text[..limit];
        if format == Format::V4a {
            without_space_after_end(text)
        } else {
            text
        }
    }

    #[inline]
    fn diff(&mut self) {
        let (text, start) = (self.begin_patch(Format::Unified), self.here.at);
        let stop = self.diffs.read(
            Segment {
                text,
                start,
                closing: &self.here.wrapper,
            },
            self.commit,
            self.patch,
        );
        // A marker may have cut the header in two.
        self.here.at = if stop.at > start {
            stop.at
        } else {
            line_at(text, start).1
        };
        self.after = if stop.is_idle {
            After::IdleHunk
        } else {
            After::Diff {
                is_whole: stop.is_complete,
            }
        };
        let next = lines_from(text, stop.at).find(|(_, line)| !line.is_empty());
        self.open_end = (next.is_none() && !self.passage.is_closed).then_some(stop.at);
        match next {
            Some((at, line))
                if self.here.wrapper.is_closing_line(line) && Fence::of(line).is_some() =>
            {
                self.prose();
                self.patch.diagnostics.extend(stray::after_closing_fence(
                    text,
                    at,
                    stop.is_complete,
                ));
                (self.here.wrapper.fence, self.here.at) = (None, line_at(text, at).1);
                (self.commit, self.after) = (self.commit + 1, After::Diff { is_whole: true });
            }
            // A line that was cut short may have lost its look of a hunk's line.
            Some((at, line))
                if !self.here.wrapper.is_closing_line(line)
                    && line_at(text, at).1 == text.len() =>
            {
                self.open_end = Some(stop.at)
            }
            _ => {}
        }
    }

    #[inline]
    fn envelope(&mut self) {
        let (text, start) = (self.begin_patch(Format::V4a), self.here.at);
        let mut end = v4a::read_with(text, start, self.settings.cutting, self.patch);
        // Only what closes a wrapper may follow End Patch on its line.
        let (rest, next) = if text[..end].ends_with(b"\n") {
            (&b""[..], end)
        } else {
            line_at(text, end)
        };
        if !(rest.is_empty()
            || self.here.wrapper.is_closing_line(rest)
            || rest.trim_ascii_end() == b"```")
        {
            let problem = Diagnostic::new(
                Code::Truncated,
                format!("`*** End Patch` is followed by `{}`", shown(rest)),
            );
            self.report(
                problem
                    .at(end..next)
                    .help("end the patch with the line `*** End Patch` alone"),
            );
            end = next;
        }
        (self.here.at, self.after, self.is_past_patch) = (end, After::Envelope(end), true);
    }

    fn block(&mut self) {
        // The blocks of one reply are one patch, whatever stands between them.
        self.is_past_patch &= self.patch.format != Some(Format::Blocks);
        let bounded = self.begin_patch(Format::Blocks);
        // A block's lines have no prefix, so in one that is closed every marker is content.
        let text = if blocks::is_closed(self.text, self.here.at) {
            self.text
        } else {
            bounded
        };
        self.here.at =
            self.here
                .blocks
                .read(text, self.here.at, self.passage.file.as_deref(), self.patch);
        (self.after, self.is_past_patch, self.open_end) = (After::Start, true, None);
    }

    /// Notes a patch that must be moved to the margin before it can be read, and passes over it.
    fn indented_patch(&mut self, line: &[u8]) -> bool {
        let (at, indent) = (self.here.at, indentation(line).len());
        let Some(end) = indented::end_of_patch(self.text, at, indent, self.settings.dialect) else {
            return false;
        };
        self.prose();
        let Some(Message {
            indented: Some(list),
            ..
        }) = &mut self.message
        else {
            return false;
        };
        list.push((at..end, indent));
        (self.here.at, self.here.wrapper.fence, self.quotation) = (end, None, None);
        true
    }

    fn prose(&mut self) {
        (self.has_prose, self.is_past_patch) = (true, true);
    }
}

/// Trailing white space must not make an indented End Patch look like context.
#[inline]
fn without_space_after_end(text: &[u8]) -> &[u8] {
    let filled = text.trim_ascii_end();
    if filled.ends_with(v4a::END.as_bytes()) {
        &text[..line_at(text, filled.len()).1]
    } else {
        text
    }
}
