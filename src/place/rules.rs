//! The dialects, as presets of one matcher, and the ladder of ever looser comparisons.

use crate::patch::Dialect;
use crate::text::{trim, trim_end};
use bstr::ByteSlice;
use std::borrow::Cow;
use unicode_normalization::UnicodeNormalization;

/// One way of comparing a patch's line with a file's.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Rung {
    Exact,
    /// Trailing white space is ignored.
    Trailing,
    /// White space on both sides is ignored.
    Trimmed,
    /// As `Trimmed`, with typographic punctuation folded to ASCII.
    Folded,
    /// As `Folded`, in Unicode NFC.
    Composed,
    /// As `Trailing`, with Python's wider idea of white space.
    PythonTrailing,
    PythonTrimmed,
}

impl Rung {
    pub const COUNT: usize = 7;

    #[inline(always)]
    pub fn key(self, line: &[u8]) -> Cow<'_, [u8]> {
        if self == Rung::Exact {
            Cow::Borrowed(line)
        } else {
            self.loose_key(line)
        }
    }

    fn loose_key(self, line: &[u8]) -> Cow<'_, [u8]> {
        let python = |character: char| {
            character.is_whitespace() || ('\u{1C}'..='\u{1F}').contains(&character)
        };
        Cow::Borrowed(match self {
            Rung::Exact => line,
            Rung::Trailing => trim_end(line),
            Rung::Trimmed => trim(line),
            Rung::Folded | Rung::Composed if line.is_ascii() => trim(line),
            Rung::Folded | Rung::Composed => {
                return Cow::Owned(fold(trim(line), self == Rung::Composed));
            }
            Rung::PythonTrailing => line.trim_end_with(python),
            Rung::PythonTrimmed => line.trim_with(python),
        })
    }
}

pub(super) fn fold(line: &[u8], compose: bool) -> Vec<u8> {
    let plain = |character| match character {
        '\u{2010}'..='\u{2015}' | '\u{2212}' => '-',
        '\u{2018}'..='\u{201B}' => '\'',
        '\u{201C}'..='\u{201F}' => '"',
        '\u{A0}' | '\u{2002}'..='\u{200A}' | '\u{202F}' | '\u{205F}' | '\u{3000}' => ' ',
        other => other,
    };
    let mut folded = Vec::with_capacity(line.len());
    for chunk in line.utf8_chunks() {
        let characters = chunk.valid().chars().map(plain);
        let text: String = if compose {
            characters.nfc().collect()
        } else {
            characters.collect()
        };
        folded.extend(text.bytes().chain(chunk.invalid().iter().copied()));
    }
    folded
}

#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Anchors {
    /// Each must be found below the cursor.
    Required,
    /// One above the cursor counts as found, and a lone one may be missing.
    Advisory,
}

/// Where a hunk of only `+` lines goes, when the rules take no care over it.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Insertion {
    AtEnd,
    AtCursor,
}

/// The ending that new lines take.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Endings {
    Nearby,
    First,
    AnyCrlf,
}

#[derive(Clone, Copy, PartialEq)]
pub(crate) enum FinalNewline {
    Kept,
    Always,
    /// Newlines separate lines, so a final one is followed by an empty line that hunks can match.
    Separator,
}

pub(crate) struct Rules {
    pub ladder: &'static [Rung],
    pub anchor_ladder: &'static [Rung],
    pub anchors: Anchors,
    pub insertion: Insertion,
    /// Whether a hunk under End of File may match elsewhere.
    pub end_of_file_is_a_hint: bool,
    pub drops_trailing_empty_line: bool,
    /// Whether to weigh a match against its rivals, and warn or refuse, rather than take the first.
    pub is_careful: bool,
    pub endings: Endings,
    pub final_newline: FinalNewline,
    pub requires_utf8: bool,
    pub add_overwrites: bool,
    pub move_overwrites: bool,
}

const CODEX: Rules = Rules {
    ladder: &[Rung::Exact, Rung::Trailing, Rung::Trimmed, Rung::Folded],
    anchor_ladder: &[Rung::Exact, Rung::Trailing, Rung::Trimmed, Rung::Folded],
    anchors: Anchors::Required,
    insertion: Insertion::AtEnd,
    end_of_file_is_a_hint: false,
    drops_trailing_empty_line: true,
    is_careful: false,
    endings: Endings::First,
    final_newline: FinalNewline::Always,
    requires_utf8: true,
    add_overwrites: true,
    move_overwrites: true,
};

const SAFE: Rules = Rules {
    ladder: &[Rung::Exact, Rung::Trailing, Rung::Trimmed, Rung::Composed],
    anchor_ladder: &[Rung::Exact, Rung::Trailing, Rung::Trimmed, Rung::Composed],
    is_careful: true,
    endings: Endings::Nearby,
    final_newline: FinalNewline::Kept,
    requires_utf8: false,
    add_overwrites: false,
    move_overwrites: false,
    ..CODEX
};

const AGENTS: Rules = Rules {
    ladder: &[Rung::Exact, Rung::PythonTrailing, Rung::PythonTrimmed],
    anchor_ladder: &[Rung::Exact, Rung::PythonTrimmed],
    anchors: Anchors::Advisory,
    insertion: Insertion::AtCursor,
    end_of_file_is_a_hint: true,
    drops_trailing_empty_line: false,
    endings: Endings::AnyCrlf,
    final_newline: FinalNewline::Separator,
    add_overwrites: false,
    ..CODEX
};

impl Rules {
    /// For an edit that is tried as whole lines. Folding would put its straight quotes in place of the file's.
    pub const FOR_TEXT: &'static Rules = &Rules {
        ladder: &[Rung::Exact, Rung::Trailing, Rung::Trimmed],
        ..SAFE
    };

    pub fn of(dialect: Dialect) -> &'static Rules {
        match dialect {
            Dialect::Safe => &SAFE,
            Dialect::Codex => &CODEX,
            Dialect::Agents => &AGENTS,
        }
    }
}
