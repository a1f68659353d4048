//! Which file a SEARCH/REPLACE block or a fence is about, by the text above it.

use super::fence::Fence;
use crate::formats::blocks::{self, Setting};
use crate::formats::written_path::{is_capitalised, is_usual_name, looks_like_path};
use crate::patch::Patch;
use crate::text::{indentation, is_blank, line_at, previous_line};
use bstr::ByteSlice;

/// How many lines above a block may be blank or fences.
const REACH: usize = 6;
/// These open or close a block's surroundings, as a fence does.
const TAGS: [&str; 7] = [
    "source>",
    "code>",
    "pre>",
    "codeblock>",
    "sourcecode>",
    "diff>",
    "solution>",
];

/// Reads the blocks of one text.
#[derive(Default)]
pub(super) struct BlockReader {
    /// Where the last block ended. The search for a name stops there.
    last_end: usize,
    last_name: Option<Vec<u8>>,
}

impl BlockReader {
    /// Begins afresh at `start`, as after a tag or a command. The last name still counts.
    pub fn skip_to(&mut self, start: usize) {
        self.last_end = start;
    }

    /// Appends the block at `start` to `patch`, and returns where it ends. `given` is the path of a call around it.
    pub fn read(
        &mut self,
        text: &[u8],
        start: usize,
        given: Option<&[u8]>,

        patch: &mut Patch<'_>,
    ) -> usize {
        let name = given.map(Vec::from).or_else(|| self.name(text, start));
        let margin = indentation(line_at(text, start).0);
        let above = line_at(text, previous_line(text, start)).0;
        let setting = Setting {
            path: name.as_deref(),
            is_indented: start > self.last_end && above.starts_with(margin),
        };
        self.last_end = blocks::read(text, start, &setting, self.last_name.is_some(), patch);
        self.last_name = name;
        self.last_end
    }

    /// The path alone on a line above the block or its fence, or in the fence's place for a language, or else the
    /// last block's.
    fn name(&self, text: &[u8], start: usize) -> Option<Vec<u8>> {
        let creates = line_at(text, line_at(text, start).1)
            .0
            .trim_ascii_start()
            .starts_with(b"===");
        let since_last = &text[self.last_end.min(start)..start];
        let lines = since_last.lines().rev().take(REACH);
        let (mut on_fence, mut prose) = (None, &b""[..]);
        for line in lines.filter(|line| !is_blank(line)).map(<[u8]>::trim_ascii) {
            let Some(info) = fence_info(line) else {
                prose = line;
                break;
            };
            let word = last_word(info);
            on_fence = on_fence.or(looks_like_path(word).then_some(word));
        }
        let name = match (on_fence, name_in(prose, creates)) {
            (Some(on_fence), Some(above)) if on_fence != above && looks_like_path(above) => {
                return None;
            }
            (Some(name), _) | (None, Some(name)) => name,
            (None, None) => self
                .last_name
                .as_deref()
                .filter(|last| !mentions_another_file(since_last, last))?,
        };
        Some(name.replace("\\", "/"))
    }
}

/// What follows the marks of a fence, or a tag that stands for one.
fn fence_info(line: &[u8]) -> Option<&[u8]> {
    if Fence::of(line).is_some() {
        return Some(line.trim_start_with(|mark| matches!(mark, '`' | '~')));
    }
    let tag = line.strip_prefix(b"</").or(line.strip_prefix(b"<"))?;
    TAGS.iter()
        .find_map(|name| tag.strip_prefix(name.as_bytes()))
}

/// The path that a line is, with any decoration gone.
fn name_in(line: &[u8], creates: bool) -> Option<&[u8]> {
    if let Some(tagged) = line.strip_prefix(b"<path>") {
        return tagged.strip_suffix(b"</path>").map(<[u8]>::trim_ascii);
    }
    let undecorated = |text: &'_ [u8]| -> std::ops::Range<usize> {
        let start = text.len() - text.trim_start_with(|mark| "#* ".contains(mark)).len();
        start
            ..text
                .trim_end_with(|mark| "*: ".contains(mark))
                .len()
                .max(start)
    };
    let mut name = &line[undecorated(line)];
    if let Some((label, rest)) = name.split_once_str(":")
        && ["file", "path", "filename"]
            .iter()
            .any(|known| label.eq_ignore_ascii_case(known.as_bytes()))
    {
        name = &rest[undecorated(rest)];
    }
    if let Some(quoted) = name
        .strip_prefix(b"`")
        .and_then(|rest| rest.strip_suffix(b"`"))
    {
        return Some(quoted).filter(|quoted| !quoted.is_empty() && !quoted.contains(&b'`'));
    }
    let words = name.split_str(" ").count();
    // Chinese and Japanese have no spaces, so a sentence in them runs straight into the name: `创建文件a.py`.
    let is_ideograph = |each: char| each >= '\u{2E80}';
    let mut pairs = name.chars().zip(name.chars().skip(1));
    let runs_into_name = pairs.any(|(a, b)| is_ideograph(a) && b.is_ascii_alphanumeric());
    let is_sentence = words > 3
        || name.chars().any(|each| "：。，！？、,!?".contains(each))
        || (creates && (words > 1 || (runs_into_name && !name.contains(&b'/'))));
    // A word such as `Next` that is taken for a name is only not found, unless it would name a new file.
    let is_plain_name =
        words == 1 && !line.ends_with(b":") && name.last().is_some_and(u8::is_ascii_alphanumeric);
    let is_name = looks_like_path(name)
        || is_usual_name(name)
        || (is_plain_name && !(creates && is_capitalised(name)));
    (is_name && !is_sentence && !name.contains(&b'`')).then_some(name)
}

/// The path that stands alone above the fence at `at`, or on its line.
pub(super) fn of_fence(text: &[u8], at: usize) -> Option<&[u8]> {
    let above = text[..at]
        .lines()
        .rev()
        .take(2)
        .find(|line| !is_blank(line))
        .unwrap_or_default();
    let on_fence = fence_info(line_at(text, at).0.trim_ascii()).map(last_word);
    let is_path =
        |name: &&[u8]| (looks_like_path(name) || is_usual_name(name)) && !name.ends_with(b"/");
    on_fence
        .filter(is_path)
        .or_else(|| name_in(above.trim_ascii(), true).filter(is_path))
}

/// The file that the sentence above a fence of code says it holds: "Creating the new file `lib/seed.py`:".
/// In "To try `a.py`, run:" the sentence goes on, and the fence holds something else. The flag says that the
/// sentence only ends in the name, as in "See lines 3 to 9 of a.py:".
pub(super) fn in_sentence_above(text: &[u8], at: usize) -> Option<(&[u8], bool)> {
    const OF_WRITING: &[&str] = &[
        "creat", "new file", "write", "content", "save", "whole", "full", "complete",
    ];
    const OF_TERMINALS: &[&str] = &[
        "sh", "bash", "shell", "zsh", "console", "text", "output", "diff",
    ];
    let above = text[..at]
        .lines()
        .rev()
        .take(2)
        .find(|line| !is_blank(line))?
        .trim_ascii();
    let sentence = above.rsplit_str(". ").next()?;
    let words = sentence.fields_with(|each| each.is_whitespace() || "`*\"(),:：".contains(each));
    let mut paths = words
        .map(|word| word.trim_end_with(|last| last == '.'))
        .filter(|word| looks_like_path(word) && !word.ends_with(b"/"));
    let path = paths.next().filter(|_| paths.next().is_none())?;
    let language = fence_info(line_at(text, at).0.trim_ascii())?.trim_ascii();
    let is_terminal = OF_TERMINALS
        .iter()
        .any(|known| language == known.as_bytes())
        && !path.ends_with(b".sh");
    let ends_sentence = sentence
        .trim_end_with(|last| "`*:.： ".contains(last))
        .ends_with(path);
    let speaks_of_writing = OF_WRITING
        .iter()
        .any(|stem| sentence.to_ascii_lowercase().contains_str(stem));
    (!is_terminal && (ends_sentence || speaks_of_writing)).then_some((path, !speaks_of_writing))
}

/// `a.py` in `python:a.py` or `python title="a.py"`.
fn last_word(info: &[u8]) -> &[u8] {
    info.rsplit(|byte| b" :=".contains(byte))
        .next()
        .unwrap_or(info)
        .trim_with(|each| each == '"')
}

fn mentions_another_file(prose: &[u8], own: &[u8]) -> bool {
    let is_own = |word: &[u8]| {
        own.strip_suffix(word.strip_prefix(b"./").unwrap_or(word))
            .is_some_and(|folder| folder.is_empty() || folder.ends_with(b"/"))
    };
    let is_break = |each: char| each.is_whitespace() || "`*\"'(),:;!?[]：。，、".contains(each);
    let mut words = prose
        .fields_with(is_break)
        .map(|word| word.trim_end_with(|last| last == '.'));
    words.any(|word| {
        (looks_like_path(word) || is_usual_name(word))
            && fence_info(word).is_none()
            && !is_own(word)
    })
}
