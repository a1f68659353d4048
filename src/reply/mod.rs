//! Where the edits are in a reply: only what its author asked to have applied.
//!
//! ```text
//! bytes ── decode ──┬─ json ──┬─> transcript ── tools (shell, script) ──> pieces ── markdown ──> formats
//!                   └─ prose ─┘
//! ```

mod answers;
mod block_names;
mod call;
#[cfg(feature = "cli")]
pub(crate) mod definition;
mod fence;
mod json;
mod markdown;
mod notices;
mod outline;
mod pieces;
mod progress;
mod prose;
mod replacements;
mod script;
#[cfg(feature = "cli")]
pub(crate) mod session;
mod shell;
mod tags;
mod tools;
mod transcript;
#[cfg(all(feature = "cli", unix))]
pub(crate) mod windows;

#[cfg(feature = "cli")]
pub(crate) use json::logged_call;
pub(crate) use progress::Progress;

use crate::formats::v4a::Cutting;
use crate::patch::{Dialect, Format, Patch};
use crate::report::{Code, Diagnostic};
use crate::text::limits::Limits;
use crate::text::{self, BOM, decode};
use pieces::Passage;
use transcript::Transcript;

/// What reading a reply depends on.
#[derive(Clone, Copy, Default)]
pub(crate) struct Settings<'s> {
    pub format: Option<Format>,
    pub dialect: Dialect,
    pub strip: Option<usize>,
    pub reverse: bool,
    pub last: bool,
    /// Whether a line that may be context or narration is left for the file to decide.
    pub repair: bool,
    /// Takes the place of the folder that a session log names.
    pub virtual_root: Option<&'s str>,
    pub limits: Limits,
    pub cutting: Cutting,
    /// For one line of a log: what the lines above it said.
    pub session: Option<Folders<'s>>,
}

/// Where a logged session began, and where it is now.
#[derive(Clone, Copy)]
pub(crate) struct Folders<'f> {
    pub root: &'f str,
    pub current: &'f str,
}

impl Settings<'_> {
    /// For text that was taken out of a call. Each such step counts against the limit on nesting.
    fn nested(&self) -> Result<Self, Box<Diagnostic>> {
        let mut inner = Settings {
            last: false,
            session: None,
            ..*self
        };
        inner.limits.json_depth = self
            .limits
            .json_depth
            .checked_sub(1)
            .ok_or_else(json::too_deep)?;
        Ok(inner)
    }
}

/// Finds and reads the patch in `reply`. Every problem ends up in the patch's diagnostics.
#[inline]
pub(crate) fn read<'a>(reply: &'a [u8], settings: &Settings<'_>) -> Patch<'a> {
    let limit = settings.limits.patch_bytes;
    let mut patch = if reply.len() > limit {
        refused(Diagnostic::new(
            Code::LimitExceeded,
            format!("the patch is larger than the limit of {limit} bytes"),
        ))
    } else if let Some(patch) = bare_patch(reply, settings) {
        patch
    } else {
        encoded(reply, settings)
    };
    finish(&mut patch, settings);
    patch
}

/// The usual reply is a patch from its first byte to its last, and has nothing to take off.
#[inline]
fn bare_patch<'a>(reply: &'a [u8], settings: &Settings<'_>) -> Option<Patch<'a>> {
    if !outline::opens_patch(reply, 0) || tags::ends_in_token(reply) {
        return None;
    }
    let mut patch = Patch::new(reply, None, settings.dialect);
    let passage = Passage {
        takes_last: settings.last,
        ..Passage::default()
    };
    let has_prose = markdown::scan(reply, 0, &passage, settings, &mut patch).has_prose;
    (!has_prose && patch.is_valid()).then_some(patch)
}

fn encoded<'a>(reply: &'a [u8], settings: &Settings<'_>) -> Patch<'a> {
    match decode::from_utf16(reply) {
        Ok(None) => coloured(reply, settings),
        Ok(Some(text)) => unwrapped(coloured(&text, settings), "the UTF-16 encoding"),
        Err(why) => refused(Diagnostic::new(Code::InvalidEncoding, why)),
    }
}

fn coloured<'a>(reply: &'a [u8], settings: &Settings<'_>) -> Patch<'a> {
    if outline::is_coloured(reply) {
        unwrapped(
            json_or_text(&decode::without_colours(reply), settings),
            "terminal colours",
        )
    } else {
        json_or_text(reply, settings)
    }
}

fn json_or_text<'a>(reply: &'a [u8], settings: &Settings<'_>) -> Patch<'a> {
    let body = text::without_bom(reply);
    if !json::looks_like_json(body) {
        return indented(reply, settings);
    }
    if let Some(stored) = json::stored_patch(body, settings) {
        return stored.unwrap_or_else(|problem| refused(*problem));
    }
    let mut transcript = Transcript::new(settings);
    match json::read(body, &mut transcript) {
        Ok(()) => transcript.into_patch(b""),
        // Prose may begin with a bracket too.
        Err(_) if outline::holds_patch(body) => indented(reply, settings),
        Err(problem) => refused(*problem),
    }
}

fn indented<'a>(reply: &'a [u8], settings: &Settings<'_>) -> Patch<'a> {
    let Some((text, indents)) = outline::dedented(reply, settings.dialect) else {
        return plain(reply, settings);
    };
    let mut patch = plain(&text, settings);
    if *patch.source == *text {
        patch.indents = indents;
    }
    unwrapped(patch, "the indentation of the patch")
}

fn plain<'a>(reply: &'a [u8], settings: &Settings<'_>) -> Patch<'a> {
    let start = if reply.starts_with(BOM) { BOM.len() } else { 0 };
    let mut transcript = Transcript::new(settings);
    prose::split(reply, start, &mut transcript);
    transcript.into_patch(reply)
}

fn refused(problem: Diagnostic) -> Patch<'static> {
    Patch {
        diagnostics: vec![problem],
        ..Patch::new(b"", None, Dialect::Safe)
    }
}

fn unwrapped(mut patch: Patch<'_>, what: &str) -> Patch<'static> {
    note_removed(&mut patch, what);
    patch.into_owned()
}

/// Notes, once, that `what` was taken off a patch.
fn note_removed(patch: &mut Patch<'_>, what: &str) {
    // The note goes first, so that looking for it stays cheap however many problems there are.
    let is_noted = patch
        .diagnostics
        .first()
        .is_some_and(|first| first.code == Code::WrapperRemoved);
    if patch.format.is_some() && !is_noted {
        patch.diagnostics.insert(
            0,
            Diagnostic::new(Code::WrapperRemoved, format!("removed {what}")),
        );
    }
}

#[inline]
fn finish(patch: &mut Patch<'_>, settings: &Settings<'_>) {
    if !patch.is_valid() && ends_lines_with_cr(&patch.source) {
        patch.files.clear();
        patch.diagnostics.clear();
    }
    if patch.files.is_empty() && patch.is_valid() {
        patch
            .diagnostics
            .push(no_patch(why_no_patch(&patch.source)));
    }
    if let Some(wanted) = settings.format {
        patch.diagnostics.extend(wrong_format(wanted, patch.format));
    }
    // The other dialects mirror tools that read nothing but V4A.
    if !patch.format.is_some_and(Format::has_dialects) {
        patch.dialect = Dialect::Safe;
    }
    if settings.reverse {
        patch.reverse();
    } else if !patch.diagnostics.is_empty() {
        patch.position_own();
    }
}

fn ends_lines_with_cr(source: &[u8]) -> bool {
    !source.contains(&b'\n') && source.contains(&b'\r')
}

fn why_no_patch(source: &[u8]) -> &'static str {
    if text::is_blank(text::without_bom(source)) {
        "the input is empty, or is JSON that carries no patch"
    } else if text::is_binary(source) {
        "the input is binary data, not a patch"
    } else if ends_lines_with_cr(source) {
        "no patch was found: lines end in CR alone, not in LF or CRLF"
    } else {
        "no patch was found in the input"
    }
}

fn no_patch(why: &str) -> Diagnostic {
    Diagnostic::new(Code::NoPatch, why).help(
        "send a `*** Begin Patch` envelope, a unified diff with `---`, `+++` and `@@` lines, or SEARCH/REPLACE blocks",
    )
}

fn wrong_format(wanted: Format, found: Option<Format>) -> Option<Diagnostic> {
    let code = match found {
        Some(found) if found == wanted => return None,
        _ if wanted == Format::Unified => Code::NotUnifiedDiff,
        Some(_) => Code::WrongFormat,
        None => return None,
    };
    let found = found.map_or("no patch", Format::phrase);
    Some(Diagnostic::new(
        code,
        format!("expected {}, but found {found}", wanted.phrase()),
    ))
}
