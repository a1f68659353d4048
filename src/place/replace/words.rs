//! Whether a replacement would change a part of a name or a number: `port = 80` in `port = 8080`.

use bstr::ByteSlice;
use unicode_normalization::char::is_combining_mark;

/// Thai and Lao, Tibetan and Burmese, Khmer, and the Chinese and Japanese characters. Nothing marks their words' ends.
const WITHOUT_SPACES: &[std::ops::RangeInclusive<char>] = &[
    '\u{0E00}'..='\u{109F}',
    '\u{1780}'..='\u{17FF}',
    '\u{2E80}'..='\u{9FFF}',
    '\u{F900}'..='\u{FAFF}',
    '\u{FF66}'..='\u{FF9F}',
    '\u{20000}'..='\u{3FFFF}',
];

fn is_of_a_word(character: &char) -> bool {
    let is_letter =
        character.is_alphanumeric() || *character == '_' || is_combining_mark(*character);
    is_letter
        && !WITHOUT_SPACES
            .iter()
            .any(|script| script.contains(character))
}

/// Whether one name or number goes on across this offset.
fn is_inside_word(text: &[u8], at: usize) -> bool {
    match text.split_at(at) {
        // The `n` of `\n` is no letter of the word after it.
        ([.., b'\\', b'n' | b'r' | b't'], _) => false,
        ([.., b'0'..=b'9'], [b'.', b'0'..=b'9', ..])
        | ([.., b'0'..=b'9', b'.'], [b'0'..=b'9', ..]) => true,
        (before, after) => [before.chars().next_back(), after.chars().next()]
            .iter()
            .all(|side| side.as_ref().is_some_and(is_of_a_word)),
    }
}

fn first_word(text: impl Iterator<Item = char>) -> Vec<char> {
    text.skip_while(|&first| first == '.')
        .take_while(is_of_a_word)
        .collect()
}

/// `old` stands in `file` at `matched`. It may begin or end inside a word that `new` leaves as it is.
pub(super) fn changes_part_of_word(
    file: &[u8],
    matched: &std::ops::Range<usize>,
    old: &[u8],
    new: &[u8],
) -> bool {
    let changes_first = || first_word(old.chars()) != first_word(new.chars());
    let changes_last = || first_word(old.chars().rev()) != first_word(new.chars().rev());
    (is_inside_word(file, matched.start) && changes_first())
        || (is_inside_word(file, matched.end) && changes_last())
}
