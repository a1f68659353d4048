//! An edit to some files, in a form that stays unambiguous however it is simplified.
//!
//! A file is a list of blocks. Each block begins with a line that occurs nowhere else and holds at most one
//! change, so its other lines are free to repeat those of other blocks.

use super::style::{Style, Trait};
use super::{Mistake, STAND_IN};
use crate::patch::Format;

pub(super) const PLAIN_LINES: &[&str] = &[
    "    total += 1",
    "    return total",
    "    pass",
    "",
    "    log(total)",
    "\tflush()",
    "    name = \"naïve – 名\"",
];
const MARKER_LINES: &[&str] = &[
    "*** End Patch",
    "*** Update File: x",
    "*** End of File",
    "@@",
    "@@ -1 +1 @@",
    // Not `a/x`: removing that and adding the line below is what a patch pasted into a file looks like.
    "-- a/y",
    "++ b/x",
    "--- a/x",
    "+++ b/x",
    "- ",
    "```",
    "\\ No newline at end of file",
    "diff --git a/x b/x",
    "EOF",
];
/// Only a unified diff gets these.
#[rustfmt::skip]
const AWKWARD_LINES: &[&str] = &[
    "    a\rb", "    a\rb", "\x0c", "    a\u{2028}b", "    a\u{85}b", STAND_IN, "-- a/y", "++ b/x", "- ", "--", "From here on", "Index: x",
    "index 1a2b3c4..5d6e7f8", "Binary files a and b differ", LONG_LINE,
];

const LONG_LINE: &str = match std::str::from_utf8(&[b'7'; 9000]) {
    Ok(line) => line,
    Err(_) => "",
};

/// The plainer come first. Only git can say those after the first [`NAMES_FOR_ALL_FORMATS`].
#[rustfmt::skip]
pub(super) const ODD_NAMES: &[&str] = &[
    "with space", "naïve/名前", "a/b/a", "-dash", "b/x b/y", "it's \"quoted\"",
    "q\"x", "back\\slash", "tab\there", "new\nline", "this and that", "old => new", "café menu", "dir b/x",
];
const NAMES_FOR_ALL_FORMATS: usize = 6;

#[derive(Clone, Debug)]
pub(super) struct Scenario {
    pub format: Format,
    pub style: Style,
    pub files: Vec<File>,
}

/// What a file holds, before and after.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Kind {
    /// Its blocks, and their changes.
    Text,
    /// The same, said as if no line stayed.
    Rewritten,
    Unchanged,
    OneLine,
    Empty,
    Emptied,
    Filled,
    BinaryNotice,
    BinaryLiteral,
    BinaryDelta,
    Link,
    BecomesLink,
    Submodule,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Permission {
    Plain,
    Executable,
    Granted,
    Revoked,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Fate {
    Update,
    Add,
    Delete,
    Move,
    Copy,
}

/// What happens to a file's last line.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Tail {
    Kept,
    Replaced,
    AppendedTo,
}

#[derive(Clone, Debug)]
pub(super) struct File {
    pub number: usize,
    pub odd_name: Option<&'static str>,
    pub new_name: Option<&'static str>,
    pub fate: Fate,
    pub kind: Kind,
    pub permission: Permission,
    pub flips_final_newline: bool,
    pub is_crlf: bool,
    pub has_final_newline: bool,
    pub blocks: Vec<Block>,
    pub tail: Tail,
}

/// How a V4A hunk says where it goes.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Locator {
    Context,
    Anchor,
    StackedAnchors,
}

#[derive(Clone, Debug)]
pub(super) struct Block {
    pub number: usize,
    pub locator: Locator,
    pub has_marks_in_heading: bool,
    pub above: Vec<&'static str>,
    pub removed: Vec<&'static str>,
    pub added: Vec<&'static str>,
    pub below: Vec<&'static str>,
    pub mistake: Option<Mistake>,
}

impl Block {
    pub fn is_changed(&self) -> bool {
        self.removed != self.added || self.mistake.is_some()
    }

    pub fn has_marker_line(&self) -> bool {
        [&self.above, &self.removed, &self.added, &self.below]
            .into_iter()
            .flatten()
            .any(|line| MARKER_LINES.contains(line))
    }
}

impl File {
    pub fn is_edited(&self) -> bool {
        matches!(self.fate, Fate::Update | Fate::Move | Fate::Copy)
    }

    fn has_changed_lines(&self) -> bool {
        self.tail != Tail::Kept
            || self.flips_final_newline
            || self.blocks.iter().any(Block::is_changed)
    }

    /// Whether it changes, in a way that this style can say.
    pub fn is_real(&self, style: &Style) -> bool {
        let changes_mode = matches!(self.permission, Permission::Granted | Permission::Revoked);
        let is_real = match self.kind {
            Kind::Text => !self.is_edited() || self.has_changed_lines(),
            Kind::Rewritten => self.fate == Fate::Update && self.has_changed_lines(),
            Kind::Unchanged => matches!(self.fate, Fate::Move | Fate::Copy) || changes_mode,
            Kind::Empty => self.fate != Fate::Update || changes_mode,
            Kind::Emptied | Kind::Filled => self.fate == Fate::Update,
            Kind::BinaryDelta => self.is_edited(),
            Kind::OneLine | Kind::BinaryNotice | Kind::BinaryLiteral => true,
            Kind::Link => self.permission == Permission::Plain,
            Kind::BecomesLink => self.permission == Permission::Plain && self.fate == Fate::Update,
            Kind::Submodule => {
                self.permission == Permission::Plain
                    && !matches!(self.fate, Fate::Move | Fate::Copy)
            }
        };
        let is_plain = matches!(self.kind, Kind::Text | Kind::OneLine)
            && self.permission == Permission::Plain
            && matches!(self.odd_name, None | Some("with space"))
            && (matches!(self.fate, Fate::Update | Fate::Add)
                || (self.fate == Fate::Delete && !style.has(Trait::Svn)));
        is_real
            && (self.is_edited() || !(changes_mode || self.flips_final_newline))
            && (style.is_git() || is_plain)
    }

    /// The same file, with some of what only a diff can say.
    fn varied(&self, choose: Choose<'_>) -> Self {
        use Kind::*;
        let kinds = [
            Unchanged,
            Unchanged,
            Unchanged,
            OneLine,
            Empty,
            Empty,
            BinaryNotice,
            BinaryLiteral,
            BinaryDelta,
            Link,
            Submodule,
            Rewritten,
            Emptied,
            Filled,
            BecomesLink,
        ];
        let mut file = self.clone();
        if one_in(choose, 2) {
            file.kind = kinds[choose(kinds.len())];
            file.fate = [
                Fate::Update,
                Fate::Update,
                Fate::Add,
                Fate::Delete,
                Fate::Move,
                Fate::Copy,
            ][choose(6)];
        } else if one_in(choose, 10) {
            file.fate = Fate::Copy;
        }
        if one_in(choose, if file.kind == Unchanged { 2 } else { 5 }) {
            file.permission = [
                Permission::Granted,
                Permission::Revoked,
                Permission::Executable,
            ][choose(3)];
        }
        [file.odd_name, file.new_name] =
            [(); 2].map(|()| one_in(choose, 3).then(|| ODD_NAMES[choose(ODD_NAMES.len())]));
        file.flips_final_newline = one_in(choose, 8);
        for block in &mut file.blocks {
            block.has_marks_in_heading = one_in(choose, 6);
            if one_in(choose, 5) {
                let line = AWKWARD_LINES[choose(AWKWARD_LINES.len())];
                [&mut block.removed, &mut block.added, &mut block.above][choose(3)].push(line);
            }
        }
        file
    }
}

/// Gives a number below its argument. Zero is always the plainest choice.
type Choose<'c> = &'c mut dyn FnMut(usize) -> usize;

fn one_in(choose: Choose<'_>, odds: usize) -> bool {
    choose(odds) == odds - 1
}

fn lines(choose: Choose<'_>, most: usize, has_markers: bool) -> Vec<&'static str> {
    let count = choose(most + 1);
    let mut line = || {
        let pool = if has_markers && one_in(choose, 2) {
            MARKER_LINES
        } else {
            PLAIN_LINES
        };
        pool[choose(pool.len())]
    };
    (0..count).map(|_| line()).collect()
}

fn file(choose: Choose<'_>, number: usize, format: Format) -> File {
    let fate = [
        Fate::Update,
        Fate::Update,
        Fate::Update,
        Fate::Update,
        Fate::Update,
        Fate::Add,
        Fate::Delete,
        Fate::Move,
    ][choose(if matches!(format, Format::Blocks | Format::Edits) {
        6
    } else {
        8
    })];
    let has_markers = one_in(choose, 5);
    let mut blocks: Vec<Block> = Vec::new();
    for number in 0..1 + choose(4) {
        let locator = [
            Locator::Context,
            Locator::Context,
            Locator::Anchor,
            Locator::Anchor,
            Locator::StackedAnchors,
        ][choose(5)];
        let [above, removed, added, below] =
            [2, 2, 3, 4].map(|most| lines(choose, most, has_markers));
        let mut block = Block {
            number,
            locator,
            has_marks_in_heading: false,
            above,
            removed,
            added,
            below,
            mistake: None,
        };
        if let Some(earlier) = blocks.last_mut().filter(|_| one_in(choose, 3)) {
            earlier.added = earlier.removed.clone();
            block = Block {
                number,
                locator,
                added: block.added,
                ..earlier.clone()
            };
        }
        blocks.push(block);
    }
    // V4A has no way to give a new file CRLF, or to leave off its final newline.
    let can_say_endings = format == Format::Unified || fate != Fate::Add;
    let (is_crlf, has_final_newline) = (
        one_in(choose, 6) && can_say_endings,
        !(one_in(choose, 6) && can_say_endings),
    );
    let tail = match choose(6) {
        4 => Tail::Replaced,
        5 if has_final_newline => Tail::AppendedTo,
        _ => Tail::Kept,
    };
    let odd_name = one_in(choose, 6).then(|| ODD_NAMES[choose(NAMES_FOR_ALL_FORMATS)]);
    let file = File {
        number,
        odd_name,
        new_name: odd_name,
        kind: Kind::Text,
        permission: Permission::Plain,
        flips_final_newline: false,
        fate,
        is_crlf,
        has_final_newline,
        blocks,
        tail,
    };
    if file.is_real(&Style::default()) {
        file
    } else {
        File {
            tail: Tail::Replaced,
            ..file
        }
    }
}

impl Scenario {
    /// One line of one file is replaced.
    pub fn plainest(format: Format) -> Self {
        let mut file = File {
            tail: Tail::Kept,
            ..file(&mut |_| 0, 0, format)
        };
        (file.blocks[0].removed, file.blocks[0].added) =
            (vec![PLAIN_LINES[0]], vec![PLAIN_LINES[1]]);
        Self {
            format,
            style: Style::default(),
            files: vec![file],
        }
    }

    pub fn new(choose: Choose<'_>, format: Format, mistakes: bool) -> Self {
        let mut style = Style::default();
        let count = [1, 2, 3, if format == Format::Unified { 4 } else { 1 }][choose(4)];
        let mut files: Vec<_> = (0..count)
            .map(|number| file(choose, number, format))
            .collect();
        if let Some(file) = files
            .iter_mut()
            .rfind(|file| file.is_edited())
            .filter(|_| mistakes && one_in(choose, 2))
        {
            let kinds = [
                Mistake::LostPrefix,
                Mistake::CutOff,
                Mistake::InventedContext,
                Mistake::WrongCounts,
            ];
            let index = choose(file.blocks.len());
            file.blocks[index].mistake = Some(match format {
                Format::Unified => kinds[choose(4)],
                Format::V4a | Format::Ops => kinds[choose(3)],
                Format::Blocks | Format::Edits => kinds[1 + choose(2)],
            });
        } else if format == Format::Unified {
            style = Style::new(choose);
            for file in &mut files {
                let plain = File {
                    fate: Fate::Update,
                    odd_name: None,
                    tail: Tail::Replaced,
                    ..file.clone()
                };
                *file = (0..8)
                    .map(|_| file.varied(choose))
                    .find(|varied| varied.is_real(&style))
                    .unwrap_or(plain);
            }
        }
        Self {
            format,
            style,
            files,
        }
    }
}
