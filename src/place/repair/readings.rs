//! Other readings of an edit whose old text is not in the file. One is taken only if it then matches once, exactly.

use crate::report::RepairKind;
use crate::text::diff::{self, Edit};
use crate::text::numbered_line;
use bstr::ByteSlice;

/// The old and the new text, with LF between lines.
pub(in crate::place) type Texts = [Vec<u8>; 2];

/// Takes the file, and the old and the new text.
type Reading = fn(&File<'_>, &[u8], &[u8]) -> Option<Texts>;

/// A file, and what need be found out about it only once for all its hunks.
pub(in crate::place) struct File<'f> {
    bytes: &'f [u8],
    has_no_break_space: bool,
}

impl<'f> File<'f> {
    pub fn new(bytes: &'f [u8]) -> Self {
        Self {
            bytes,
            has_no_break_space: has_no_break_space(bytes),
        }
    }

    /// Whether reading this old text takes a pass over the whole file.
    pub fn is_searched_for(&self, old: &[u8]) -> bool {
        self.has_no_break_space || has_no_break_space(old)
    }
}

const READINGS: &[(RepairKind, Reading)] = &[
    (RepairKind::LineNumbers, |_, old, new| {
        without_numbers(old, new, "")
    }),
    // Roo's viewer puts a space on both sides of its bar: `12 | text`.
    (RepairKind::LineNumbers, |_, old, new| {
        without_numbers(old, new, " ")
    }),
    (RepairKind::Escapes, |_, old, new| {
        old.find_byte(b'\\')?;
        Some([unescaped(old), unescaped(new)]).filter(|[plain, _]| plain != old)
    }),
    (RepairKind::StartLine, |_, old, new| {
        Some([without_start_line(old)?.into(), new.into()])
    }),
    (RepairKind::NoBreakSpace, with_the_files_spaces),
];

pub(in crate::place) fn all<'r>(
    file: &'r File<'_>,
    old: &'r [u8],
    new: &'r [u8],
) -> impl Iterator<Item = (RepairKind, Texts)> + 'r {
    READINGS
        .iter()
        .filter_map(move |(kind, read)| Some((*kind, read(file, old, new)?)))
        .filter(|(_, [old, _])| !old.trim_ascii().is_empty())
}

/// `     3→heat = 900`, as a viewer showed it. Every old line must have the next number. A new line need not have one.
fn without_numbers(old: &[u8], new: &[u8], padding: &str) -> Option<Texts> {
    let (first, separator, _) = numbered_line(old.lines().next()?)?;
    let text_of = |line: &[u8]| {
        let (number, _, text) = numbered_line(line).filter(|(_, own, _)| *own == separator)?;
        Some((
            number,
            text.strip_prefix(padding.as_bytes())
                .unwrap_or(text)
                .to_vec(),
        ))
    };
    let old_line = |(index, line): (usize, &[u8])| {
        text_of(line)
            .filter(|(number, _)| Some(*number) == first.checked_add(index))
            .map(|(_, text)| text)
    };
    let old: Option<Vec<_>> = old
        .lines_with_terminator()
        .enumerate()
        .map(old_line)
        .collect();
    let new: Vec<_> = new
        .lines_with_terminator()
        .map(|line| text_of(line).map_or(line.into(), |(_, text)| text))
        .collect();
    Some([old?.concat(), new.concat()])
}

/// `say(\"hi\")\nreturn`, escaped for JSON once too often.
fn unescaped(text: &[u8]) -> Vec<u8> {
    const ESCAPES: &[(u8, u8)] = &[
        (b'n', b'\n'),
        (b't', b'\t'),
        (b'"', b'"'),
        (b'\'', b'\''),
        (b'\\', b'\\'),
    ];
    let (mut plain, mut bytes) = (Vec::with_capacity(text.len()), text.iter().peekable());
    while let Some(&byte) = bytes.next() {
        let escape = ESCAPES
            .iter()
            .find(|(letter, _)| byte == b'\\' && bytes.peek() == Some(&letter));
        plain.push(
            escape
                .inspect(|_| _ = bytes.next())
                .map_or(byte, |(_, meant)| *meant),
        );
    }
    plain
}

/// `:start_line=3` for Roo's `:start_line:3`, and the dashes below it.
fn without_start_line(old: &[u8]) -> Option<&[u8]> {
    let (hint, rest) = old.split_once_str("\n")?;
    let letters: Vec<_> = hint
        .iter()
        .filter(|byte| byte.is_ascii_alphabetic())
        .map(u8::to_ascii_lowercase)
        .collect();
    (letters == b"startline" && hint.iter().any(u8::is_ascii_digit))
        .then(|| rest.strip_prefix(b"-------\n").unwrap_or(rest))
}

const NO_BREAK_SPACES: [&str; 2] = ["\u{A0}", "\u{202F}"];

fn has_no_break_space(text: &[u8]) -> bool {
    !text.is_ascii() && NO_BREAK_SPACES.iter().any(|space| text.contains_str(space))
}

fn with_plain_spaces(text: &[u8]) -> Vec<u8> {
    NO_BREAK_SPACES
        .iter()
        .fold(text.into(), |text, space| text.replace(space, " "))
}

/// The file has a no-break space in `9 am`, and the edit a plain one, or the other way round. The words that the
/// edit leaves alone keep the file's spaces.
fn with_the_files_spaces(file: &File<'_>, old: &[u8], new: &[u8]) -> Option<Texts> {
    let file = file.is_searched_for(old).then_some(file.bytes)?;
    let (plain_file, plain_old) = (with_plain_spaces(file), with_plain_spaces(old));
    let start = plain_file
        .find(&plain_old)
        .filter(|&start| plain_file.rfind(&plain_old) == Some(start))?;
    let width = |at: usize| {
        NO_BREAK_SPACES
            .iter()
            .find(|space| file[at..].starts_with(space.as_bytes()))
            .map_or(1, |space| space.len())
    };
    let start = (0..start).fold(0, |at, _| at + width(at));
    let found = &file[start..(0..plain_old.len()).fold(start, |at, _| at + width(at))];
    let [theirs, ours] = [found, new].map(words);
    let [plain_theirs, plain_ours] = [&theirs, &ours].map(|words| {
        words
            .iter()
            .map(|word| with_plain_spaces(word))
            .collect::<Vec<_>>()
    });
    // Between new words, a space that the diff pairs with an old one is a new space all the same.
    let kept_run = |run: std::ops::Range<usize>| {
        let is_word =
            |word: usize| run.contains(&word) && !plain_theirs[word].trim_ascii().is_empty();
        run.clone()
            .map(|word| {
                if is_word(word + 1) || is_word(word.wrapping_sub(1)) {
                    theirs[word]
                } else {
                    &plain_theirs[word][..]
                }
            })
            .collect::<Vec<_>>()
    };
    let (mut out, mut kept) = (Vec::<&[u8]>::new(), 0);
    for edit in diff::between(
        |word| &plain_theirs[word],
        |word| &plain_ours[word],
        Edit {
            old: 0..theirs.len(),
            new: 0..ours.len(),
        },
    ) {
        out.extend(kept_run(kept..edit.old.start));
        out.extend(&ours[edit.new]);
        kept = edit.old.end;
    }
    out.extend(kept_run(kept..theirs.len()));
    (found != old).then(|| [found.into(), bstr::concat(out)])
}

/// The words of a text, and each space between them.
fn words(text: &[u8]) -> Vec<&[u8]> {
    let edges = text
        .char_indices()
        .filter(|(.., each)| each.is_whitespace())
        .flat_map(|(start, end, _)| [start, end]);
    let edges: Vec<_> = [0].into_iter().chain(edges).chain([text.len()]).collect();
    edges
        .windows(2)
        .map(|edge| &text[edge[0]..edge[1]])
        .filter(|word| !word.is_empty())
        .collect()
}
