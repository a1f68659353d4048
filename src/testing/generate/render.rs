//! A generated file's lines, and its change as V4A or replacements, written without hunkit's own writers.

use super::replacements::Piece;
use super::scenario::{Block, Fate, File, Kind, Locator, Tail};
use super::section::{NAME_SHAPES, matching};
use super::{Count, Mistake};
use crate::patch::{Format, Operation};
// The lines at which mistakes are made.
pub(super) const FIRST_ADDED: &str = "first_added = 1";
pub(super) const SECOND_ADDED: &str = "second_added = 2";
/// Follows new lines that already stand there, which would otherwise look like a retry.
const FRESH: &str = "    fresh()";
pub(super) const INVENTED: &str = "this_line_is_not_in_the_file()";

/// A prefix and its text.
pub(super) type Row = (char, String);

fn rows<'a>(prefix: char, lines: &'a [&str]) -> impl Iterator<Item = Row> + 'a {
    lines.iter().map(move |line| (prefix, line.to_string()))
}

impl Block {
    fn heading(&self) -> Vec<String> {
        match self.locator {
            Locator::StackedAnchors => vec![
                format!("class Part{}:", self.number),
                "  def run(self):".into(),
            ],
            _ if self.has_marks_in_heading => {
                vec![format!("def step_{}(): # @@ -1 +1 @@", self.number)]
            }
            _ => vec![format!("def step_{}():", self.number)],
        }
    }

    /// The lines under the heading, down to the end of the change.
    fn change(&self) -> Vec<Row> {
        let mut change: Vec<_> = rows(' ', &self.above).collect();
        if !self.is_changed() {
            change.extend(rows(' ', &self.removed));
            return change;
        }
        change.extend(
            (self.mistake == Some(Mistake::InventedContext)).then(|| (' ', INVENTED.into())),
        );
        change.extend(rows('-', &self.removed).chain(rows('+', &self.added)));
        let following = [&self.removed[..], &self.below[..]].concat();
        let looks_like_retry = self.added.len() > self.removed.len()
            && (following.join("\n") + "\n").starts_with(&self.added.join("\n"));
        change.extend(looks_like_retry.then(|| ('+', FRESH.into())));
        change.extend(rows(
            '+',
            if self.mistake.is_some() {
                &[FIRST_ADDED, SECOND_ADDED]
            } else {
                &[]
            },
        ));
        change
    }

    /// The locator that is written. An anchor serves only if the hunk fits once in the block that it opens.
    fn clear_locator(&self) -> Locator {
        let all = [&self.above[..], &self.removed[..], &self.below[..]].concat();
        let quoted = &all[..self.above.len() + self.removed.len() + self.below.len().min(2)];
        let is_once = |line: &&str| all.iter().filter(|other| *other == line).count() == 1;
        let is_clear = quoted.iter().any(|line| !line.is_empty() && is_once(line));
        let stays_in_block = !self.has_marker_line();
        if self.is_anchored_insertion() || (is_clear && stays_in_block) {
            self.locator
        } else {
            Locator::Context
        }
    }

    fn is_anchored_insertion(&self) -> bool {
        self.locator == Locator::Anchor && self.change().iter().all(|(prefix, _)| *prefix == '+')
    }
}

impl File {
    pub(super) fn path(&self) -> String {
        format!("{}{}.txt", self.odd_name.unwrap_or("file"), self.number)
    }

    pub(super) fn new_path(&self) -> String {
        if matches!(self.fate, Fate::Move | Fate::Copy) {
            format!(
                "{}{}.txt",
                self.new_name.unwrap_or("moved/file"),
                self.number + 10
            )
        } else {
            self.path()
        }
    }

    fn tail_rows(&self) -> Vec<Row> {
        let last = |prefix| (prefix, "finish()".into());
        match self.tail {
            Tail::Kept => vec![last(' ')],
            Tail::Replaced => vec![last('-'), ('+', "finish(now)".into())],
            Tail::AppendedTo => vec![last(' '), ('+', "exit()".into())],
        }
    }

    /// Every line of the file, before and after.
    pub(super) fn rows(&self) -> Vec<Row> {
        let block = |block: &Block| {
            let heading = block.heading().into_iter().map(|line| (' ', line));
            heading
                .chain(block.change())
                .chain(rows(' ', &block.below))
                .collect::<Vec<_>>()
        };
        let all = self.blocks.iter().flat_map(block).chain(self.tail_rows());
        match self.fate {
            Fate::Add => all
                .filter(|row| row.0 != '-')
                .map(|row| ('+', row.1))
                .collect(),
            Fate::Delete => all
                .filter(|row| row.0 != '+')
                .map(|row| ('-', row.1))
                .collect(),
            _ => all.collect(),
        }
    }

    pub(super) fn ending(&self) -> &'static str {
        if self.is_crlf { "\r\n" } else { "\n" }
    }

    pub(super) fn v4a(&self, out: &mut String) {
        let mut put = |rows: &mut dyn Iterator<Item = Row>, header: String| {
            *out += &header;
            rows.for_each(|(prefix, text)| *out += &format!("{prefix}{text}\n"));
        };
        match self.fate {
            Fate::Add => {
                return put(
                    &mut self.rows().into_iter(),
                    format!("*** Add File: {}\n", self.path()),
                );
            }
            Fate::Delete => return *out += &format!("*** Delete File: {}\n", self.path()),
            Fate::Update => put(
                &mut std::iter::empty(),
                format!("*** Update File: {}\n", self.path()),
            ),
            Fate::Move | Fate::Copy => put(
                &mut std::iter::empty(),
                format!(
                    "*** Update File: {}\n*** Move to: {}\n",
                    self.path(),
                    self.new_path()
                ),
            ),
        }
        for block in self.blocks.iter().filter(|block| block.is_changed()) {
            let below = rows(
                ' ',
                &block.below[..block.below.len().min(if block.is_anchored_insertion() {
                    0
                } else {
                    2
                })],
            );
            let (mut body, heading) = (
                block.change().into_iter().chain(below),
                block.heading().into_iter(),
            );
            match block.clear_locator() {
                Locator::Context => put(
                    &mut heading.map(|line| (' ', line)).chain(body),
                    "@@\n".into(),
                ),
                _ => put(
                    &mut body,
                    heading.map(|line| format!("@@ {line}\n")).collect(),
                ),
            }
        }
        if self.tail != Tail::Kept {
            put(&mut self.tail_rows().into_iter(), "@@\n".into());
            *out += "*** End of File\n";
        }
    }

    pub(super) fn pieces(&self) -> Vec<Piece> {
        let piece = |rows: Vec<Row>| {
            let side = |other| {
                rows.iter()
                    .filter(|row| row.0 != other)
                    .map(|row| row.1.clone())
                    .collect()
            };
            (self.path(), side('+'), side('-'))
        };
        if self.fate == Fate::Add {
            return vec![piece(self.rows())];
        }
        let changed = self.blocks.iter().filter(|block| block.is_changed());
        let headed = changed.map(|block| {
            block
                .heading()
                .into_iter()
                .map(|line| (' ', line))
                .chain(block.change())
                .collect()
        });
        headed
            .chain((self.tail != Tail::Kept).then(|| self.tail_rows()))
            .map(piece)
            .collect()
    }

    pub(super) fn count(&self) -> Count {
        let op = match self.fate {
            Fate::Update => Operation::Update,
            Fate::Add => Operation::Add,
            Fate::Delete => Operation::Delete,
            Fate::Move => Operation::Move,
            Fate::Copy => Operation::Copy,
        };
        let [added, removed] =
            ['+', '-'].map(|prefix| self.rows().iter().filter(|row| row.0 == prefix).count());
        Count {
            from: (op == Operation::Move).then(|| self.path()),
            ..Count::of_lines(op, self.new_path(), added, removed)
        }
    }

    /// Each as often as it occurs. Those of a unified diff are mostly read from its text.
    pub(super) fn features(&self, format: Format) -> Vec<&'static str> {
        let hunks = || {
            self.blocks
                .iter()
                .filter(|block| block.is_changed() && self.is_edited() && format == Format::V4a)
        };
        let is_repeat = |pair: &[Block]| {
            pair[0].above == pair[1].above
                && pair[0].removed == pair[1].removed
                && !pair[0].removed.is_empty()
        };
        let repeats = self
            .blocks
            .windows(2)
            .filter(|pair| is_repeat(pair) && self.kind == Kind::Text)
            .map(|_| "repeated_blocks");
        if format == Format::Unified {
            return repeats.collect();
        }
        let features = [
            (self.fate == Fate::Add, "add"),
            (self.fate == Fate::Delete, "delete"),
            (self.fate == Fate::Move, "move"),
            (self.is_crlf, "crlf"),
            (!self.has_final_newline, "no_final_newline"),
            (self.tail != Tail::Kept && self.is_edited(), "edit_at_end"),
            (
                self.blocks.iter().any(Block::has_marker_line),
                "marker_like_content",
            ),
            (
                hunks().any(|block| {
                    block.clear_locator() == Locator::Anchor && !block.is_anchored_insertion()
                }),
                "anchor",
            ),
            (
                hunks().any(Block::is_anchored_insertion),
                "anchored_insertion",
            ),
            (
                hunks().any(|block| block.clear_locator() == Locator::StackedAnchors),
                "stacked_anchors",
            ),
        ];
        let present = features
            .into_iter()
            .filter_map(|(is_present, name)| is_present.then_some(name));
        let names = [self.path(), self.new_path()];
        present
            .chain(repeats)
            .chain(
                names
                    .iter()
                    .flat_map(|name| matching(NAME_SHAPES, name.as_bytes())),
            )
            .collect()
    }
}
