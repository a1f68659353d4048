//! Lines of the old file that vanish where a placeholder stands.
//!
//! Both shape and words must agree. `# rest unchanged` that removes nothing loses nothing, and `# No-op on Windows`
//! in place of four lines means what it says. The vaguer the words, the more lines must be lost.

use super::sides::Sides;
use super::stand_ins::{self, Wording};
use super::stretch::{Stretch, Target};
use crate::outline::{Definition, DefinitionKind};
use crate::patch::{Line, LineKind};
use crate::report::{Code, Diagnostic};
use crate::text::{has_substance, plural, shown, trim};
use bstr::ByteSlice;
use foldhash::HashSet;
use std::ops::Range;

/// What viewers and filters put in place of a secret.
#[rustfmt::skip]
const MASKS: &[&str] = &["REDACTED", "redacted", "Redacted", "MASKED", "[masked]", "<masked>", "[HIDDEN]", "[hidden]", "<hidden>", "FILTERED", "***", "•••"];

/// `all_added` gives the text of every line that the section adds: a line that only moves is not lost.
pub(super) fn find<'h, 'a>(
    target: &Target<'_>,
    stretch: &Stretch<'_, 'h>,
    all_added: &dyn Fn() -> &'a HashSet<&'a [u8]>,
) -> Option<(Line<'h>, Diagnostic)> {
    stretch.with_text(LineKind::Removed).next()?;
    placeholder(target, stretch, all_added).or_else(|| mask(target, stretch))
}

fn placeholder<'h, 'a>(
    target: &Target<'_>,
    stretch: &Stretch<'_, 'h>,
    all_added: &dyn Fn() -> &'a HashSet<&'a [u8]>,
) -> Option<(Line<'h>, Diagnostic)> {
    let mut notes = Vec::new();
    let mut added = stretch.with_text(LineKind::Added).peekable();
    let (mut is_in_doctest, mut comment_lines) = (false, 0);
    while let Some(line) = added.next() {
        // After `>>> rows([1,`, a line that begins with `...` goes on with the statement.
        is_in_doctest = trim(line.text).starts_with(b">>> ")
            || (is_in_doctest && trim(line.text).starts_with(b"..."));
        let heads_code = || added.peek().is_some_and(|next| is_code(next.text));
        // A line from the middle of a long comment, such as `/// current file`, is not to be read alone.
        comment_lines = if stand_ins::is_comment(line.text) && !target.is_prose() {
            comment_lines + 1
        } else {
            0
        };
        let is_fragment = || comment_lines > 1 && !stand_ins::says_kept(line.text);
        let wording = stand_ins::wording(line.text, target.is_prose(), heads_code)
            .filter(|_| !is_in_doctest && !is_fragment());
        notes.extend(wording.map(|wording| (wording, *line)));
    }
    // In a stub file, `...` is the body of every function.
    if notes.is_empty() || target.has_extension(&["pyi"]) {
        return None;
    }
    let removed: HashSet<_> = stretch
        .with_text(LineKind::Removed)
        .map(|line| trim(line.text))
        .collect();
    let new_code = stretch
        .with_text(LineKind::Added)
        .filter(|line| has_substance(line.text))
        .count()
        .saturating_sub(notes.len());
    notes.retain(|(_, note)| !removed.contains(trim(note.text)));
    let &(wording, note) = notes.iter().max_by_key(|(wording, _)| *wording)?;

    let old_lines = stretch
        .lines
        .iter()
        .filter(|line| line.kind != LineKind::Added)
        .enumerate();
    let is_lost = |(_, line): &(usize, &Line<'_>)| {
        line.kind == LineKind::Removed
            && is_code(line.text)
            && !all_added().contains(trim(line.text))
    };
    let lost: Vec<_> = old_lines.filter(is_lost).collect();
    // New code beside the note may well be what replaces the old.
    let least_lost = match wording {
        Wording::Plain if !target.is_prose() => 1,
        Wording::Plain => 1 + new_code,
        Wording::Likely => 2 + 2 * new_code,
        Wording::Possible => 5 + 20 * new_code,
    };
    let ((first, first_text), (last, _)) = (
        lost.first()?,
        lost.last().filter(|_| lost.len() >= least_lost)?,
    );
    let is_in_stub = || {
        target.wherever(note.text, |outline, at| {
            outline
                .holder(&(at..at + 1))
                .is_some_and(|holder| holder.kind == DefinitionKind::Stub)
        })
    };
    // With an outline, the shape of the change says more than vague words do.
    let is_left_to_shape = || {
        target
            .sides()
            .is_some_and(|sides| sides.old_code().is_some())
    };
    let is_spared = match wording {
        Wording::Plain => false,
        Wording::Likely => target.is_in_string(note.text) || is_in_stub(),
        Wording::Possible => is_left_to_shape(),
    };
    if is_spared {
        return None;
    }
    let place = match stretch.first_line {
        Some(line) => lines_phrase(line + first, line + last),
        None => plural(last - first + 1, "line"),
    };
    let names = target
        .sides()
        .and_then(|sides| lost_names(&sides, &(0..sides.old.len())));
    Some((
        note,
        problem(note.text, names, &place, first_text.text).into_doubt(),
    ))
}

pub(super) fn lines_phrase(first: usize, last: usize) -> String {
    if first == last {
        format!("line {first}")
    } else {
        format!("lines {first} to {last}")
    }
}

/// "`shade`, `feed` and `prune`". `None` if there are none.
pub(super) fn names_phrase(definitions: &[&Definition]) -> Option<String> {
    const MOST_NAMED: usize = 5;
    let mut names: Vec<_> = definitions
        .iter()
        .take(MOST_NAMED)
        .map(|each| format!("`{}`", shown(each.name.as_bytes())))
        .collect();
    names.extend(
        (definitions.len() > MOST_NAMED)
            .then(|| format!("{} more", definitions.len() - MOST_NAMED)),
    );
    let last = names.pop()?;
    Some(if names.is_empty() {
        last
    } else {
        format!("{} and {last}", names.join(", "))
    })
}

/// The outermost definitions that begin in these bytes of the old file, and that the new one lacks.
pub(super) fn lost_names(sides: &Sides<'_>, bytes: &Range<usize>) -> Option<String> {
    let (old, new) = (
        sides.old_code()?,
        sides.outlines.of_code(sides.path, sides.new)?,
    );
    let defined: HashSet<_> = new.definitions.iter().map(|each| &each.name).collect();
    let mut lost: Vec<_> = old
        .definitions_in(bytes)
        .iter()
        .filter(|each| !defined.contains(&each.name))
        .collect();
    lost.dedup_by(|inner, outer| inner.range.end <= outer.range.end);
    let mut named = HashSet::default();
    lost.retain(|each| named.insert(&each.name));
    names_phrase(&lost)
}

pub(super) fn problem(
    note: &[u8],
    names: Option<String>,
    place: &str,
    first_lost: &[u8],
) -> Diagnostic {
    let lost = match names {
        Some(names) => format!("{names}, {place}"),
        None => format!("{place}, from `{}` on", shown(trim(first_lost))),
    };
    let why = format!(
        "`{}` is a placeholder, and would take the place of {lost}",
        shown(trim(note))
    );
    Diagnostic::new(Code::ElidedCode, why).help("write those lines out in full, or edit only the lines that change; to delete them, leave the placeholder out")
}

pub(super) fn is_code(line: &[u8]) -> bool {
    has_substance(line) && !stand_ins::is_comment(line)
}

/// `phrase=***REDACTED***` over `phrase=otter-lamp`. An edit that quotes the old value has seen it, and means to hide it.
fn mask<'h>(target: &Target<'_>, stretch: &Stretch<'_, 'h>) -> Option<(Line<'h>, Diagnostic)> {
    /// Each masked line is compared with every removed one.
    const MOST_MASKED: usize = 16;
    if !target.is_overwritten {
        return None;
    }
    let with_key = |line: &Line<'h>| {
        let (at, _) = MASKS
            .iter()
            .filter_map(|&mask| Some((line.text.find(mask)?, mask)))
            .filter(|(_, mask)| !target.had(mask))
            .min()?;
        let key = &line.text[..=line.text[..at].rfind_byteset(b"=:")?];
        Some((*line, key))
    };
    let mut masked = stretch
        .with_text(LineKind::Added)
        .filter_map(with_key)
        .take(MOST_MASKED);
    let removed = || stretch.with_text(LineKind::Removed);
    let hides_value = |(_, key): &(_, &[u8])| {
        removed().any(|old| old.text.strip_prefix(*key).is_some_and(has_substance))
    };
    // `token=tk-4f...9c1e` keeps both ends of a value that has no spaces.
    let cuts_value = |(_, (head, tail)): &(_, (&[u8], &[u8]))| {
        let is_secret = |hidden: &[u8]| {
            hidden.len() >= 4
                && hidden
                    .iter()
                    .all(|byte| byte.is_ascii_alphanumeric() || b"-_+/=".contains(byte))
        };
        head.find_byteset(b"=:").is_some()
            && removed().any(|old| {
                old.text
                    .strip_prefix(*head)
                    .and_then(|rest| rest.strip_suffix(*tail))
                    .is_some_and(is_secret)
            })
    };
    let at_ellipsis = |line: &Line<'h>| {
        Some((
            *line,
            line.text
                .split_once_str("...")
                .or(line.text.split_once_str("…"))?,
        ))
    };
    let mut cut = stretch
        .with_text(LineKind::Added)
        .filter_map(at_ellipsis)
        .take(MOST_MASKED);
    let line = masked
        .find(hides_value)
        .map(|(line, _)| line)
        .or_else(|| Some(cut.find(cuts_value)?.0))?;
    // The old line is not quoted: it holds the secret.
    let why = format!(
        "`{}` has a mask in place of the file's value, which would be lost",
        shown(trim(line.text))
    );
    let help = "edit only the lines that change, and leave this one alone";
    Some((
        line,
        Diagnostic::new(Code::ElidedCode, why)
            .help(help)
            .into_doubt(),
    ))
}
