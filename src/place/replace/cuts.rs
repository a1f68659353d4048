//! Doubts about a string replacement whose old text was found, but may be cut out of its lines at the wrong place.

use crate::place::outcome::BadCut;
use crate::text::{indentation, is_blank, line_at, starts_with_any};
use bstr::ByteSlice;
use std::ops::Range;

/// One match, and the texts of the call with LF for every ending.
pub struct Cut<'c> {
    pub file: &'c [u8],
    pub matched: Range<usize>,
    pub old: &'c [u8],
    pub new: &'c [u8],
}

type Check = fn(&Cut<'_>) -> bool;

/// The first that holds is reported.
const CHECKS: &[(BadCut, Check)] = &[
    (BadCut::RepeatsItself, |cut| cut.repeats_itself()),
    (BadCut::InsideWord, |cut| {
        super::words::changes_part_of_word(cut.file, &cut.matched, cut.old, cut.new)
    }),
    (BadCut::LacksIndentation, |cut| {
        cut.misplaces_new_lines() || cut.opens_empty_block() || cut.moves_next_line()
    }),
    (BadCut::JoinsLines, |cut| cut.joins_lines()),
];

/// No indentation is taken to be wider, so that many matches on one long line stay cheap.
const WIDEST_INDENT: usize = 512;

fn opens_block(line: &[u8]) -> bool {
    matches!(
        line.trim_ascii_end().last(),
        Some(b':' | b'{' | b'(' | b'[')
    )
}

/// The line that closes a block stands level with its opener, and so may the cases of a `switch`.
fn closes_block(line: &[u8]) -> bool {
    starts_with_any(
        line.trim_ascii_start(),
        &["}", ")", "]", "</", "case ", "default:"],
    )
}

fn is_comment(line: &[u8]) -> bool {
    starts_with_any(line.trim_ascii_start(), &["#", "//", "/*", "* "])
}

impl Cut<'_> {
    pub fn fault(&self) -> Option<BadCut> {
        CHECKS
            .iter()
            .find(|(_, check)| check(self))
            .map(|&(fault, _)| fault)
    }

    /// The white space between the start of the line and the match, if there is nothing else.
    fn skipped_indent(&self) -> Option<&[u8]> {
        let before =
            &self.file[self.matched.start.saturating_sub(WIDEST_INDENT)..self.matched.start];
        let head = before.trim_end_with(|last| matches!(last, ' ' | '\t'));
        (head.ends_with(b"\n") || before.len() == self.matched.start && head.is_empty())
            .then(|| &before[head.len()..])
    }

    fn is_followed_by_text(&self) -> bool {
        let after = &self.file[self.matched.end..];
        !is_blank(line_at(&after[..after.len().min(WIDEST_INDENT)], 0).0)
    }

    /// `retries = 3` to `retries = 30`, where the file has `retries = 30`.
    fn repeats_itself(&self) -> bool {
        let Some(growth) = self
            .new
            .len()
            .checked_sub(self.old.len())
            .filter(|&growth| growth > 0)
        else {
            return false;
        };
        let is_blank_growth = self.new.trim_ascii() == self.old.trim_ascii();
        if is_blank_growth || !self.new.contains_str(self.old) {
            return false;
        }
        // With CRLF, the same text takes up to twice the room.
        let before = self.file[self.matched.start.saturating_sub(2 * growth)..self.matched.start]
            .replace("\r\n", "\n");
        let after = self.file[self.matched.end..self.file.len().min(self.matched.end + 2 * growth)]
            .replace("\r\n", "\n");
        [
            &before[before.len().saturating_sub(growth)..],
            self.old,
            &after[..after.len().min(growth)],
        ]
        .concat()
        .contains_str(self.new)
    }

    /// The file has `send(x)` at depth 8. The call has it at depth 4 or 0, and `log(x)` below it likewise.
    /// Old text of several lines shows by its later ones that the author knows the true depth.
    fn misplaces_new_lines(&self) -> bool {
        let Some(skipped) = self.skipped_indent().filter(|skipped| !skipped.is_empty()) else {
            return false;
        };
        let (mut old_lines, mut new_lines) = (self.old.lines(), self.new.lines());
        let (Some(old_first), Some(new_first)) = (old_lines.next(), new_lines.next()) else {
            return false;
        };
        if is_blank(old_first) || old_lines.any(|line| !is_blank(line)) {
            return false;
        }
        if !indentation(old_first).is_empty() {
            return new_lines.any(|line| !is_blank(line));
        }
        let has_own_start = is_blank(new_first) || !indentation(new_first).is_empty();
        let opens_string = ["\"\"\"", "'''", "`"]
            .iter()
            .any(|quotes| new_first.find_iter(quotes).count() % 2 == 1);
        let has_later_text = new_lines.any(|line| !is_blank(line));
        has_later_text
            && !opens_string
            && (has_own_start || self.has_line_too_shallow(skipped.len()))
    }

    /// The file has `send(x)` at depth 8, and the call `if ready:` with `send(x)` below it at depth 4 or 8.
    /// A brace needs no depth to hold its block, but is misindented all the same.
    fn opens_empty_block(&self) -> bool {
        let Some(skipped) = self.skipped_indent().filter(|skipped| !skipped.is_empty()) else {
            return false;
        };
        let has_shallow_body = |text: &[u8]| {
            let mut lines = text.lines();
            let opener = lines
                .next()
                .filter(|first| opens_block(first) && !is_comment(first));
            opener
                .zip(lines.find(|line| !is_blank(line)))
                .is_some_and(|(opener, next)| {
                    indentation(next).len()
                        < skipped.len()
                            + indentation(opener).len()
                            + usize::from(!closes_block(next))
                })
        };
        // A `switch` may have its cases level with it, as the old text then shows.
        has_shallow_body(self.new) && !has_shallow_body(self.old)
    }

    /// New text that begins at the first word usually gives its later lines their true depth. Whether one of them
    /// cannot have it, below a first line that stands at `depth`.
    fn has_line_too_shallow(&self, depth: usize) -> bool {
        let lines: Vec<_> = self.new.lines().collect();
        let mut later = (1..lines.len()).filter(|&at| !is_blank(lines[at]));
        let last = later.clone().next_back().map_or(lines[0], |at| lines[at]);
        let Some(at_margin) = later.find(|&at| indentation(lines[at]).is_empty()) else {
            return false;
        };
        if closes_block(lines[at_margin]) {
            let is_closed_above = lines[1..at_margin]
                .iter()
                .any(|line| indentation(line).len() == depth);
            return opens_block(lines[0]) && !is_closed_above;
        }
        // A new definition at the margin has a blank line above it, and does not cut an indented block in two.
        let after = &self.file[self.matched.end..];
        let next_in_file = after[..after.len().min(WIDEST_INDENT)]
            .lines()
            .find(|line| !is_blank(line));
        let cuts_block =
            next_in_file.is_some_and(|next| !indentation(next).is_empty() || closes_block(next));
        let ends_at_margin = indentation(last).is_empty() && !opens_block(last);
        !is_blank(lines[at_margin - 1])
            || (cuts_block && ends_at_margin)
            || lines[at_margin].starts_with(b"return")
    }

    /// A line is deleted without all of its indentation, which is then left in front of the next.
    fn moves_next_line(&self) -> bool {
        let Some((skipped, (_, taken))) = self.skipped_indent().zip(self.old.rsplit_once_str("\n"))
        else {
            return false;
        };
        let deletes_lines = is_blank(self.new)
            && !self.new.contains(&b'\n')
            && !is_blank(self.old)
            && is_blank(taken);
        deletes_lines && self.matched.end < self.file.len() && [skipped, self.new].concat() != taken
    }

    fn joins_lines(&self) -> bool {
        let last_new_line = self.new.rsplit_str("\n").next().unwrap_or_default();
        let begins_in_text = !self.new.contains(&b'\n') && self.skipped_indent().is_none();
        let leaves_text = !is_blank(last_new_line) || begins_in_text;
        // `a,\n` to `a, ` asks for the join.
        let is_asked_for =
            self.new.ends_with(b" ") && self.old.trim_ascii_end() == self.new.trim_ascii_end();
        self.old.ends_with(b"\n") && leaves_text && !is_asked_for && self.is_followed_by_text()
    }
}
