//! How much a line reads as a stand-in for other lines.

use crate::text::{starts_with_any, trim};
use aho_corasick::{AhoCorasick, AhoCorasickKind};
use bstr::ByteSlice;
use foldhash::HashMap;
use std::sync::LazyLock;

/// The plainer comes last.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Wording {
    /// `# The order remains unchanged.`, `// helper functions`
    Possible,
    /// `// ...`, `# Keep the existing error handling code`
    Likely,
    /// `# ... rest of the file ...`, `/* same as before */`
    Plain,
}

/// A longer line is an explanation.
const LONGEST_NOTE: usize = 200;
const MOST_WORDS: usize = 16;

const COMMENT_STARTS: &[&str] = &[
    "# ", "##", "#.", "#(", "#…", "//", "/*", "{/*", "* ", "<!--", "-- ", "; ", ";;", "% ", "' ",
    "REM ", ":: ", "{#", "(*", "{{/*", "<%#", "\"\"\"", "'''",
];
const TRAILING_COMMENTS: &[&str] = &[" # ", " // ", " /* ", "{/* "];

/// These say that text was kept, or left out.
const KEPT: &str = "unchanged unmodified untouched unaltered unedited intact same identical existing rest remaining remainder \
    omitted omit omitting elided snip snipped truncated clipped abbreviated abridged collapsed folded shortened brevity ditto \
    preserved retained verbatim";
/// These point at other text.
const POINTING: &str = "other others more previous previously prior earlier original above below before here keep kept keeps \
    stay stays remain remains continue continues continued follow follows etc skip skipped skipping hidden shown todo \
    placeholder leave left usual similar old current already cut further additional various change changes changed \
    modified preserve retain was were";
/// These name a part of a file.
const PARTS: &str = "code file files implementation implementations method methods function functions class classes member members \
    line lines logic body section sections part parts imports definitions tests cases component components module script \
    handlers routes helpers styles stuff everything document block blocks page";
/// So may these, but a program handles such things too.
const DATA: &str = "content contents fields properties config configuration settings rules entries output text characters bytes details";
const FILLER: &str = "the a an of in is are it its as be to for and so on all any this that these those goes go from with \
    your my no not else exactly just like well there they has have up see";
/// These give a reason why the old lines are meant to go.
const DELIBERATE: &str = "removed remove deleted dropped moved deprecated longer op noop obsolete replaced instead now \
    intentionally unused unnecessary supported unsupported";
/// Stems that say "rest", "unchanged", "existing" or "omitted" in other languages.
#[rustfmt::skip]
const STEMS_ABROAD: &[&str] = &[
    // Chinese, Japanese, Korean
    "其余", "其餘", "其他", "其它", "不变", "不變", "省略", "原有", "现有", "現有", "剩余", "同上", "原样", "未修改", "未改",
    "残り", "既存", "変更なし", "そのまま", "同じ", "同様", "以下略", "中略", "나머지", "기존", "생략", "동일", "그대로", "변경 없",
    // Russian, Ukrainian, Polish, Czech
    "остальн", "без изменен", "существующ", "прежн", "пропущен", "опущен", "как раньше", "решта", "без змін", "reszta",
    "pozostał", "bez zmian", "zbytek", "beze změn",
    // Spanish, Portuguese, Italian, French
    "resto d", "restante", "sin cambio", "existente", "omitid", "igual", "sem alteraç", "inalterad", "invariat", "esistente",
    "omess", "reste d", "le reste", "inchangé", "existant", "identique", "comme avant",
    // German, Dutch, Swedish, Turkish
    "unverändert", "restlich", "bestehend", "wie zuvor", "wie bisher", "wie vorher", "bleibt gleich", "ausgelassen", "übrige",
    "ongewijzigd", "bestaande", "oförändra", "resten av", "geri kalan", "değişme", "mevcut", "aynı",
    // Vietnamese, Indonesian, Thai, Hindi, Arabic, Persian, Hebrew, Greek
    "còn lại", "giữ nguyên", "không đổi", "tetap sama", "tidak berubah", "lainnya", "ที่เหลือ", "เหมือนเดิม", "बाकी", "अपरिवर्तित",
    "باقي", "بقية", "بدون تغيير", "بقیه", "بدون تغییر", "ללא שינוי", "שאר ה", "υπόλοιπ",
];

/// For each word, which of the lists have it.
static LISTS: LazyLock<HashMap<&str, [bool; 6]>> = LazyLock::new(|| {
    let mut words = HashMap::<_, [bool; 6]>::default();
    for (index, list) in [KEPT, POINTING, PARTS, DATA, FILLER, DELIBERATE]
        .iter()
        .enumerate()
    {
        list.split(' ')
            .for_each(|word| words.entry(word).or_default()[index] = true);
    }
    words
});
/// This kind is the quickest to build, and a note is short.
static STEMS: LazyLock<AhoCorasick> = LazyLock::new(|| {
    AhoCorasick::builder()
        .kind(Some(AhoCorasickKind::NoncontiguousNFA))
        .prefilter(false)
        .build(STEMS_ABROAD)
        .expect("the stems are few")
});

pub(super) fn is_comment(line: &[u8]) -> bool {
    let line = trim(line);
    // `#其余不变` has no space.
    starts_with_any(line, COMMENT_STARTS) || matches!(line, [b'#', 0x80..=0xFF, ..])
}

/// `[18 lines truncated]` and `<snip>`, but not `[...rest]`, `(a, b, other)` or `<a href="x">`.
fn is_bracketed_note(line: &[u8]) -> bool {
    let is_bracketed = matches!(line, [b'[', .., b']'] | [b'(', .., b')'] | [b'<', .., b'>']);
    let count = |wanted: u8| line.iter().filter(|&&byte| byte == wanted).count();
    let is_spread = || {
        count(b' ') == 0 && line.contains_str("...") && !line[..line.len() - 1].ends_with(b"...")
    };
    is_bracketed
        && line.find_byteset(b"=;{}_\"/").is_none()
        && 3 * count(b',') <= count(b' ')
        && !is_spread()
}

/// `...`, `... (120 more lines)` and `"...",`, but not the spread `...props,`.
fn opens_with_ellipsis(line: &[u8]) -> bool {
    let line = line.trim_start_with(|mark| matches!(mark, '"' | '*' | '_' | '-' | ' '));
    let rest = line
        .strip_prefix(b"...")
        .or(line.strip_prefix("…".as_bytes()));
    rest.is_some_and(|rest| {
        !rest.first().is_some_and(u8::is_ascii_alphabetic) && !rest.ends_with(b"),")
            || rest.ends_with(b"...")
    })
}

/// Whether a line has the form of a comment, a note in brackets or an ellipsis.
pub(super) fn may_be_note(line: &[u8]) -> bool {
    let line = trim(line);
    is_comment(line)
        || line.starts_with(b"#")
        || is_bracketed_note(line)
        || opens_with_ellipsis(line)
}

/// Whether a note has a word for text that is kept or left out, or an ellipsis.
pub(super) fn says_kept(note: &[u8]) -> bool {
    let words = Words::of(note);
    words.has_kept || words.has_stem_abroad || words.has_ellipsis
}

/// Whether a note gives a reason why old lines go, as `# No longer needed` does and `# Removed for brevity` does not.
pub(super) fn is_deliberate(note: &[u8]) -> bool {
    let words = Words::of(note);
    words.has_deliberate && !words.has_kept
}

/// `None` for a line that is no stand-in. In prose, `#` and `*` begin headings and lists, and not comments.
/// `heads_code` says whether new code follows it.
pub(super) fn wording(
    line: &[u8],
    is_prose: bool,
    heads_code: impl FnOnce() -> bool,
) -> Option<Wording> {
    let line = trim(line);
    if line.len() > LONGEST_NOTE {
        return None;
    }
    let is_markup =
        is_prose && matches!(line.first(), Some(b'#' | b'*')) && !line.contains_str("...");
    if (is_comment(line) && !is_markup) || is_bracketed_note(line) || opens_with_ellipsis(line) {
        // A comment in prose belongs to a sample of code, where `// Before` is a caption.
        let is_caption = |wording: &Wording| {
            is_prose
                && *wording != Wording::Plain
                && line.starts_with(b"//")
                && !line.contains_str("...")
        };
        let words = Words::of(line);
        return words.wording().filter(|wording| {
            !(is_caption(wording)
                || (words.may_describe_code() && is_comment(line) && heads_code()))
        });
    }
    if line.ends_with(b"{ ... }") || line.ends_with(b"{...}") {
        return Some(Wording::Likely);
    }
    // After code, as in `pass  # unchanged`, or as a bare sentence, only the plainest words count.
    let is_sentence = || {
        let is_plain_text = |byte: &u8| byte.is_ascii_alphabetic() || b" .,#*_>".contains(byte);
        line.iter().all(is_plain_text) && line.split_str(" ").count() >= 3
    };
    let may_have_comment = memchr::memchr2(b'#', b'/', line).is_some();
    let comment =
        may_have_comment.then(|| TRAILING_COMMENTS.iter().find_map(|start| line.find(start)));
    let note = match comment.flatten() {
        Some(at) => &line[at..],
        None if is_sentence() => line,
        None => return None,
    };
    let words = Words::of(note);
    (words.wording() == Some(Wording::Plain) || words.count == 0 && words.has_ellipsis)
        .then_some(Wording::Likely)
}

/// What kinds of word a note has.
#[derive(Default)]
struct Words {
    count: usize,
    /// Whether it begins or ends with one.
    has_ellipsis: bool,
    has_kept: bool,
    has_pointing: bool,
    has_part: bool,
    has_deliberate: bool,
    has_data: bool,
    has_stem_abroad: bool,
    /// Whether such stems make up much of it, as in `resto del código`.
    is_mostly_stems: bool,
    /// How many are in none of the lists, and so give the note a subject of its own.
    unlisted: usize,
}

impl Words {
    fn of(note: &[u8]) -> Self {
        let note = note.to_str_lossy().to_lowercase().replace('…', "...");
        let inner = note.trim_matches(|mark: char| !mark.is_alphanumeric() && mark != '.');
        let mut words = Words {
            has_ellipsis: inner.starts_with("...")
                || (inner.ends_with("...") && !inner.ends_with(", ...")),
            ..Words::default()
        };
        for word in note
            .split(|mark: char| !mark.is_alphabetic() && mark != '_')
            .map(|word| word.trim_matches('_'))
            .filter(|word| !word.is_empty())
        {
            let [kept, pointing, part, data, filler, deliberate] =
                LISTS.get(word).copied().unwrap_or_default();
            let part = part || data;
            words.has_data |= data;
            words.count += 1;
            words.has_kept |= kept;
            words.has_pointing |= pointing;
            words.has_part |= part;
            words.has_deliberate |= deliberate;
            words.unlisted += usize::from(!(kept || pointing || part || filler));
        }
        let stem_bytes: usize = STEMS.find_iter(&note).map(|stem| stem.len()).sum();
        words.has_stem_abroad = stem_bytes > 0;
        words.is_mostly_stems = 3 * stem_bytes >= inner.len();
        words
    }

    /// `# Keep existing entries.` may well say what the next line does. `# Keep existing code.` cannot.
    fn may_describe_code(&self) -> bool {
        !self.has_ellipsis && (self.has_data || (self.has_stem_abroad && !self.is_mostly_stems))
    }

    fn wording(&self) -> Option<Wording> {
        let speaks_of_other_text =
            self.has_kept || self.has_stem_abroad || (self.has_pointing && self.has_part);
        if self.count > MOST_WORDS {
            None
        } else if speaks_of_other_text && (self.has_ellipsis || self.unlisted == 0) {
            Some(Wording::Plain)
        } else if self.has_deliberate && !self.has_kept {
            None
        } else if self.has_ellipsis
            || self.has_stem_abroad
            || (speaks_of_other_text && self.has_part)
            || (self.has_pointing && self.unlisted == 0)
        {
            Some(Wording::Likely)
        } else {
            (self.count > 0
                && 2 * self.unlisted <= self.count
                && (self.has_kept || self.has_pointing || self.has_part || self.unlisted == 0))
                .then_some(Wording::Possible)
        }
    }
}

#[cfg(test)]
mod tests {
    use super::Wording::*;
    use super::*;

    #[test]
    fn notes_are_graded_by_how_plainly_they_stand_for_code() {
        for (line, expected) in [
            ("# ... rest of the file unchanged ...", Some(Plain)),
            ("/* same as before */", Some(Plain)),
            ("[... 18 lines truncated ...]", Some(Plain)),
            ("// <snip>", Some(Plain)),
            ("...", Some(Likely)),
            ("#其余代码保持不变", Some(Likely)),
            ("def load(self): pass  # unchanged", Some(Likely)),
            ("Rest of the file is the same", Some(Likely)),
            ("# The order remains unchanged.", Some(Possible)),
            ("# Moved to the parser module", None),
            ("# No-op: this platform cannot detach a child.", None),
            ("...rest,", None),
            ("[...existing]", None),
            ("(self, other, rest)", None),
            ("#include \"rest.h\"", None),
        ] {
            assert_eq!(
                wording(line.as_bytes(), false, || false),
                expected,
                "{line}"
            );
        }
    }
}
