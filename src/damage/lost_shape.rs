//! Code that goes where only a note comes, whatever the note's words:
//!
//! ```text
//! -def shade(size):
//! -    return size * 3
//! +# you know the drill
//! ```

use super::elision::{self, is_code};
use super::sides::Sides;
use super::stand_ins;
use super::stretch::{Stretch, stretches};
use crate::outline::{DefinitionKind, Language, Outline, TokenKind};
use crate::patch::{Hunk, Line, LineKind};
use crate::report::Diagnostic;
use crate::text::{FileLines, has_substance, trim};
use bstr::ByteSlice;
use foldhash::HashSet;
use std::ops::Range;

/// The cheap look: the one or two lines that come, if each may be a note and at least two lines go.
pub(super) fn notes<'h>(stretch: &Stretch<'_, 'h>) -> Option<Vec<Line<'h>>> {
    stretch.with_text(LineKind::Removed).nth(1)?;
    let is_bracket = |line: &Line<'_>| {
        trim(line.text)
            .iter()
            .all(|byte| b"{}()[];,".contains(byte))
    };
    let added: Vec<_> = stretch
        .with_text(LineKind::Added)
        .filter(|line| !is_bracket(line))
        .take(3)
        .copied()
        .collect();
    let are_notes = added.iter().all(|line| stand_ins::may_be_note(line.text));
    (are_notes && matches!(added.len(), 1 | 2)).then_some(added)
}

fn words(line: &[u8]) -> HashSet<Vec<u8>> {
    line.split(|byte| byte.is_ascii() && !byte.is_ascii_alphanumeric())
        .filter(|word| !word.is_empty())
        .map(<[u8]>::to_ascii_lowercase)
        .collect()
}

/// Whether the note explains itself: it says that the removal is meant, names the file that has the code now, rewords
/// a comment that goes, or is the old code commented out.
fn is_honest(note: &[u8], stretch: &Stretch<'_, '_>) -> bool {
    let is_source =
        |word: &[u8]| word.ends_with(b".h") || Language::of(word).is_some_and(Language::is_code);
    let names_file = note
        .split(|byte| b" `'\",;:()".contains(byte))
        .any(|word| is_source(word.trim_end_with(|mark| mark == '.')));
    let own = words(note);
    let is_alike = |old: &Line<'_>| {
        let theirs = words(old.text);
        let shared = own.intersection(&theirs).count();
        let rewords =
            stand_ins::is_comment(old.text) && shared > 1 && 4 * shared >= own.len() + theirs.len();
        rewords || (shared > 0 && own == theirs)
    };
    stand_ins::is_deliberate(note)
        || names_file
        || stretch.with_text(LineKind::Removed).any(is_alike)
}

/// Whether these bytes have tokens that do something. Brackets and Python's `...` do not.
fn has_code(outline: &Outline, file: &[u8], bytes: &Range<usize>) -> bool {
    outline
        .tokens_in(bytes)
        .iter()
        .any(|token| match token.kind {
            TokenKind::Code => has_substance(token.text(file)),
            TokenKind::String => true,
            TokenKind::Comment | TokenKind::Newline | TokenKind::Indent | TokenKind::Dedent => {
                false
            }
        })
}

struct Version<'v> {
    lines: FileLines<'v>,
    outline: &'v Outline,
}

impl Version<'_> {
    fn bytes(&self, lines: Range<usize>) -> Range<usize> {
        self.lines.offset(lines.start)..self.lines.offset(lines.end)
    }

    fn has_code(&self, line: usize) -> bool {
        has_code(
            self.outline,
            self.lines.bytes(),
            &self.bytes(line..line + 1),
        )
    }
}

pub(super) fn find(sides: &Sides<'_>, changes: &[Hunk<'_>]) -> Option<Diagnostic> {
    /// Each looks through the definitions.
    const MOST_SUSPECTS: usize = 256;
    let (old, new) = (sides.old_code()?, sides.new_outline()?);
    let old = Version {
        lines: FileLines::new(sides.old),
        outline: &old,
    };
    let new = Version {
        lines: FileLines::new(sides.new),
        outline: &new,
    };
    let added = changes
        .iter()
        .flat_map(Hunk::lines)
        .filter(|line| line.kind == LineKind::Added);
    let all_added: HashSet<_> = added.map(|line| trim(line.text)).collect();
    let defined: HashSet<_> = new
        .outline
        .definitions
        .iter()
        .map(|each| &*each.name)
        .collect();

    let (mut lines_added, mut lines_removed, mut suspects) = (0, 0, 0);
    for hunk in changes {
        let (lines, first) = (
            Vec::from_iter(hunk.lines()),
            hunk.stated()?.old_start.saturating_sub(1),
        );
        let first_new = first + lines_added - lines_removed;
        (lines_added, lines_removed) = (lines_added + hunk.added(), lines_removed + hunk.removed());
        let Some((stretch, notes)) = stretches(&lines, None)
            .find_map(|stretch| notes(&stretch).map(|notes| (stretch, notes)))
        else {
            continue;
        };
        if notes.iter().any(|note| is_honest(note.text, &stretch)) {
            continue;
        }
        suspects += 1;
        let (was, is) = (
            first..first + hunk.counts().old(),
            first_new..first_new + hunk.counts().new_side(),
        );
        let last_note = is
            .clone()
            .rfind(|&line| new.lines.text(line) == notes[notes.len() - 1].text);
        let last_note = last_note.filter(|_| suspects <= MOST_SUSPECTS)?;
        // A line that only moves is not lost.
        let is_lost =
            |&line: &usize| old.has_code(line) && !all_added.contains(trim(old.lines.text(line)));
        let lost: Vec<_> = was.clone().filter(is_lost).collect();
        // `* rate` and a `# title` within a string only look like comments.
        let comes_code = is.clone().any(|line| {
            new.has_code(line)
                && (new.outline.error.is_none()
                    || is_code(new.lines.text(line))
                        && !stand_ins::may_be_note(new.lines.text(line)))
        });
        let holder = new
            .outline
            .holder(&(new.lines.offset(last_note)..new.lines.offset(last_note) + 1));
        if lost.len() < 2
            || comes_code
            || holder.is_some_and(|holder| holder.kind == DefinitionKind::Stub)
            || sides.path.ends_with(b".pyi")
        {
            continue;
        }

        let was = old.bytes(was);
        let spans_lines = |bytes: &Range<usize>| sides.old[bytes.clone()].contains(&b'\n');
        let gone = old
            .outline
            .definitions_in(&was)
            .iter()
            .filter(|each| !defined.contains(&*each.name) && spans_lines(&each.range));
        let around = old
            .outline
            .holder(&(old.lines.offset(lost[0])..old.lines.offset(lost[lost.len() - 1]) + 1));
        let loses_body = around.is_some_and(|around| {
            let rest = [
                around.body.start..was.start.max(around.body.start),
                was.end.min(around.body.end)..around.body.end,
            ];
            !rest
                .iter()
                .any(|bytes| !bytes.is_empty() && has_code(old.outline, sides.old, bytes))
        });
        // A comment that stands right above code is about that code.
        let heads_nothing =
            last_note + 1 == new.lines.len() || !has_substance(new.lines.text(last_note + 1));
        if gone.count() > 0 || loses_body || (lost.len() >= 5 && heads_nothing) {
            let place = elision::lines_phrase(lost[0] + 1, lost[lost.len() - 1] + 1);
            return Some(elision::problem(
                notes[0].text,
                elision::lost_names(sides, &was),
                &place,
                old.lines.text(lost[0]),
            ));
        }
    }
    None
}
