//! Warnings about a match that the rules chose, but that the author may not have meant.

use super::anchors::Scope;
use super::careful::ambiguous;
use super::rules::Rung;
use super::shape::Shape;
use super::{Found, Matcher};
use crate::patch::{Hunk, LineKind};
use crate::report::{Code, Diagnostic, Severity};
use crate::text::{indentation, shown, trim};

/// Words that open a function or class.
const DEFINITIONS: &[&str] = &[
    "def",
    "class",
    "fn",
    "func",
    "fun",
    "function",
    "impl",
    "struct",
    "interface",
    "async",
    "pub",
    "export",
];

fn opens_definition(line: &[u8]) -> bool {
    trim(line)
        .split(|&byte| byte == b' ')
        .next()
        .is_some_and(|word| DEFINITIONS.iter().any(|known| word == known.as_bytes()))
}

impl Matcher<'_, '_> {
    fn has_remark(&self, code: Code) -> bool {
        self.remarks.iter().any(|remark| remark.code == code)
    }

    /// Looks for another place that the anchors could as well have meant than the match at `at`.
    pub(super) fn doubt_anchor(
        &mut self,
        hunk: &Hunk<'_>,
        shape: &Shape<'_>,
        scope: Scope,
        at: usize,
        rung: Rung,
    ) {
        let Some((line, anchor)) = scope
            .anchor
            .zip(hunk.anchors().last())
            .filter(|_| !hunk.end_of_file)
        else {
            return;
        };
        let (file, block) = (self.finder.file, &shape.old[..]);
        // The ladder prefers an exact line far down to a looser one, or to the previous hunk's, that comes first.
        let passed = if scope.is_repeat {
            Some(scope.from)
        } else {
            self.finder
                .line_starting_with(anchor, scope.from)
                .filter(|&earlier| earlier < line)
        };
        let above = self.finder.first(
            block,
            Rung::Composed,
            passed.unwrap_or(line)..at.saturating_sub(1),
        );
        let twin = match () {
            _ if hunk.anchor_count() > 1 => None,
            _ if trim(file.text(line)) == trim(anchor) => {
                self.finder
                    .first(&[file.text(line)], Rung::Exact, at + 1..file.len())
            }
            _ => self.finder.line_starting_with(anchor, at + 1),
        };
        let below = twin.and_then(|twin| self.finder.first(block, rung, twin..file.len()));
        if above.or(below).is_some() {
            let places: Vec<_> = above.into_iter().chain([at]).chain(below).collect();
            return self.remarks.push(ambiguous(
                "the anchor does not settle it: the hunk fits",
                &places,
                Some(at),
            ));
        }
        let depth = indentation(file.text(scope.outermost)).len();
        let inner_depth = indentation(file.text(line)).len();
        let leaves = |next: &usize| {
            let (opener, depth) = if *next > line {
                (line, inner_depth)
            } else {
                (scope.outermost, depth)
            };
            indentation(file.text(*next)).len() <= depth
                && opens_definition(file.text(*next))
                && opens_definition(file.text(opener))
        };
        if let Some(next) = (scope.outermost.max(self.cursor) + 1..at)
            .filter(|&next| next != line)
            .find(leaves)
        {
            let why = format!(
                "the hunk matches at line {}, past `{}` at line {}",
                at + 1,
                shown(trim(file.text(next))),
                next + 1
            );
            self.remarks.push(
                Diagnostic::new(Code::BeyondAnchor, why)
                    .help("check that the anchor names the function or class to change"),
            );
        }
    }

    /// Warns if the stated line points nearer to the hunk's result than to its match, as on a retry.
    fn doubt_move(&mut self, found: &Found<'_>, stated: usize) {
        let (new, distance) = (found.shape.new_text(), stated.abs_diff(found.at));
        let nearer = (stated + 1).saturating_sub(distance)..stated + distance;
        let is_apart =
            |at: &usize| at + new.len() <= found.at || *at >= found.at + found.shape.old.len();
        if found.shape.has(LineKind::Added)
            && let Some(at) = self
                .finder
                .first(&new, Rung::Exact, nearer)
                .filter(is_apart)
        {
            let why = format!(
                "the hunk's result is already at line {}, nearer to its stated line than the match is",
                at + 1
            );
            self.remarks
                .push(Diagnostic::new(Code::AlreadyApplied, why).with_severity(Severity::Warning));
        }
    }

    /// Warns if a V4A line hint chose a match above its heading, which has one below it too.
    fn doubt_hint(&mut self, hunk: &Hunk<'_>, found: &Found<'_>) {
        let heading = self
            .find_anchor(hunk.heading(), 0)
            .filter(|&line| line >= found.at + found.shape.old.len());
        if let Some(rival) = heading.and_then(|line| {
            self.finder
                .first(&found.shape.old, found.rung, line..self.len())
        }) {
            self.remarks.push(ambiguous(
                "the line number and the heading disagree: the hunk fits",
                &[found.at, rival],
                Some(found.at),
            ));
        }
    }

    /// Warns if only a trailing empty line, which may be a mere separator, chose the match at `at`.
    pub(super) fn check_separator(
        &mut self,
        hunk: &Hunk<'_>,
        shorter: &Shape<'_>,
        scope: Scope,
        at: usize,
        rung: Rung,
    ) {
        if hunk.end_of_file || self.has_remark(Code::AmbiguousMatch) {
            return;
        }
        let all = self.matches(
            &shorter.old,
            rung,
            scope.start..if scope.is_anchored {
                at + 1
            } else {
                self.len()
            },
        );
        if all.len() > 1 {
            self.remarks.push(ambiguous(
                "without its last, empty line the hunk matches",
                &all,
                Some(at),
            ));
        }
    }

    pub(super) fn remark_on(&mut self, hunk: &Hunk<'_>, found: &Found<'_>) {
        let line = found.at + 1;
        if found.rung != Rung::Exact {
            let ignored = match found.rung {
                Rung::Trailing => "trailing white space is ignored",
                Rung::Trimmed => "white space at both ends is ignored",
                _ => "punctuation and Unicode forms are folded",
            };
            self.remarks.push(Diagnostic::new(
                Code::LooseMatch,
                format!("the hunk matches at line {line} only when {ignored}"),
            ));
        }
        if let Some(stated) = Self::stated_line(hunk).filter(|&stated| stated != found.at) {
            self.doubt_move(found, stated);
            self.remarks.push(Diagnostic::new(
                Code::HunkMoved,
                format!(
                    "the hunk states line {}, and was found at line {line}",
                    stated + 1
                ),
            ));
        }
        if !hunk.is_exact() && !hunk.heading().is_empty() {
            self.doubt_hint(hunk, found);
        }
        if found.shape.old == [b""]
            && hunk.stated().is_none()
            && found.shape.has(LineKind::Added)
            && !self.has_remark(Code::AmbiguousMatch)
        {
            self.remarks.push(ambiguous(
                "only an empty line, which may be a mere separator, places the hunk",
                &[found.at],
                Some(found.at),
            ));
        }
        if found.shape.markers() == (false, true) && found.at + found.shape.old.len() != self.len()
        {
            self.remarks.push(Diagnostic::new(
                Code::IgnoredLine,
                "`\\ No newline` was ignored: the hunk does not reach the end of the file",
            ));
        }
        self.check_repeat(found);
    }

    /// Warns if all that the hunk does is insert what already stands there.
    pub(super) fn check_repeat(&mut self, found: &Found<'_>) {
        let mut edits = found.shape.edits(found.at);
        let (Some((lines, run)), None, false) = (
            edits.next(),
            edits.next(),
            found.shape.has(LineKind::Removed),
        ) else {
            return;
        };
        let added: Vec<_> = run.iter().map(|line| line.text).collect();
        let above = lines
            .start
            .checked_sub(added.len())
            .filter(|_| lines.start == found.at);
        let repeated = std::iter::once(lines.start)
            .chain(above)
            .find(|&at| self.finder.matches_at(&added, Rung::Exact, at));
        if let Some(at) =
            repeated.filter(|_| added.iter().any(|line| !line.trim_ascii().is_empty()))
        {
            let problem = Diagnostic::new(
                Code::AlreadyApplied,
                format!("the added lines repeat those at line {}", at + 1),
            );
            self.remarks.push(problem.with_severity(Severity::Warning));
        }
    }
}
