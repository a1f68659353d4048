//! One file's part of a diff, generated or from git, and the shapes that it has.

use super::Count;
use crate::patch::Operation;
use bstr::ByteSlice;

#[derive(Clone, Default)]
pub(crate) struct Section {
    /// With any binary data.
    pub header: Vec<u8>,
    /// Each begins with its `@@` line.
    pub hunks: Vec<Vec<u8>>,
}

type Test = fn(&[u8]) -> bool;

#[rustfmt::skip]
pub(super) const HEADER_SHAPES: &[(&str, Test)] = &[
    ("mode_change", |line| line.starts_with(b"old mode ")),
    ("executable", |line| is_about_mode(line) && line.ends_with(b" 100755")),
    ("link", |line| is_about_mode(line) && line.ends_with(b" 120000")),
    ("submodule", |line| is_about_mode(line) && line.ends_with(b" 160000")),
    ("empty_file", |line| line.starts_with(b"index ") && line.contains_str("e69de29")),
    ("rewrite", |line| line.starts_with(b"dissimilarity index ")),
    ("binary", |line| line.starts_with(b"Binary files ") || line == b"GIT binary patch"),
    ("binary_notice", |line| line.starts_with(b"Binary files ")),
    ("binary_patch", |line| line == b"GIT binary patch"),
    ("binary_delta", |line| line.starts_with(b"delta ")),
    ("quoted_name", |line| line.starts_with(b"diff ") && line.contains(&b'"')),
];

#[rustfmt::skip]
pub(super) const NAME_SHAPES: &[(&str, Test)] = &[
    ("odd_name", |name| name.starts_with(b"-") || name.starts_with(b"a/") || !name.iter().all(|byte| byte.is_ascii_alphanumeric() || b"._-/".contains(byte))),
    ("space_in_name", |name| name.contains(&b' ')),
    ("prefix_in_name", |name| name.starts_with(b"a/") || name.contains_str(" b/")),
    ("non_ascii_name", |name| !name.is_ascii()),
    ("quote_in_name", |name| name.contains(&b'"')),
    ("backslash_in_name", |name| name.contains(&b'\\')),
    ("control_in_name", |name| name.iter().any(u8::is_ascii_control)),
    ("words_in_name", |name| name.contains_str(" and ") || name.contains_str(" => ")),
];

/// Of a hunk's line, with its mark and without its newline.
#[rustfmt::skip]
pub(super) const LINE_SHAPES: &[(&str, Test)] = &[
    ("heading", |line| heading(line).is_some()),
    ("marks_in_heading", |line| heading(line).is_some_and(|text| text.contains_str("@@"))),
    ("omitted_count", |line| line.starts_with(b"@@") && line.split_str(" ").skip(1).take(2).any(|range| !range.contains(&b','))),
    ("no_final_newline", |line| line.starts_with(b"\\")),
    ("crlf", |line| line.ends_with(b"\r")),
    ("lone_cr", |line| line.strip_suffix(b"\r").unwrap_or(line).contains(&b'\r')),
    ("other_line_break", |line| line.contains(&0x0C) || line.contains_str("\u{2028}") || line.contains_str("\u{85}")),
    ("blank_line", |line| matches!(line, [] | [_] | [_, b'\r'])),
    ("bare_blank_line", |line| line.is_empty()),
    ("non_ascii_content", |line| !line.is_ascii()),
    ("not_utf8", |line| !line.is_utf8()),
    ("long_line", |line| line.len() > 4096),
    ("marker_like_content", |line| !line.starts_with(b"@@") && crate::text::starts_with_any(line.get(1..).unwrap_or_default(), &["***", "@@", "-", "+", "\\ ", "diff ", "`", "EOF", "From ", "Index:", "Binary ", "index "])),
    ("removed_like_header", |line| line.starts_with(b"--- ")),
    ("added_like_header", |line| line.starts_with(b"+++ ")),
    ("like_signature", |line| line == b"-- "),
];

pub(super) fn quoted(prefix: &str, path: &str, keeps_non_ascii: bool) -> String {
    let escape = |each: char| match each {
        '"' | '\\' => format!("\\{each}"),
        '\t' => "\\t".into(),
        '\n' => "\\n".into(),
        _ if each.is_ascii() || keeps_non_ascii => each.into(),
        _ => each
            .to_string()
            .bytes()
            .map(|byte| format!("\\{byte:03o}"))
            .collect(),
    };
    let escaped: String = path.chars().map(escape).collect();
    if escaped == path {
        format!("{prefix}{path}")
    } else {
        format!("\"{prefix}{escaped}\"")
    }
}

fn is_about_mode(line: &[u8]) -> bool {
    crate::text::starts_with_any(line, &["index ", "new file mode ", "deleted file mode "])
}

fn heading(line: &[u8]) -> Option<&[u8]> {
    Some(line.strip_prefix(b"@@ ")?.split_once_str(" @@ ")?.1)
}

fn lines(text: &[u8]) -> impl Iterator<Item = &[u8]> {
    text.lines_with_terminator()
        .map(|line| line.strip_suffix(b"\n").unwrap_or(line))
}

pub(super) fn matching<'t>(
    shapes: &'static [(&str, Test)],
    text: &'t [u8],
) -> impl Iterator<Item = &'static str> + 't {
    shapes
        .iter()
        .filter(move |(_, test)| test(text))
        .map(|(name, _)| *name)
}

impl Section {
    pub fn text(&self) -> Vec<u8> {
        [&self.header[..], &self.hunks.concat()].concat()
    }

    pub fn count(&self, op: Operation, from: Option<String>, path: String) -> Count {
        let marked = |mark: u8| {
            self.hunks
                .iter()
                .flat_map(|hunk| lines(hunk))
                .filter(|line| line.first() == Some(&mark))
                .count()
        };
        let mode = |starts: [&str; 3]| {
            let line =
                lines(&self.header).find(|line| crate::text::starts_with_any(line, &starts))?;
            Some(line.rsplit_once_str(" ")?.1.to_str().ok()?.to_owned())
                .filter(|mode| mode.len() == 6)
        };
        let ranges = |hunk: &Vec<u8>| {
            let mut sides = hunk.split_str(" ").skip(1).map(|range| {
                let mut numbers = range[1..]
                    .split_str(",")
                    .filter_map(|number| number.to_str().ok()?.parse().ok());
                [numbers.next().unwrap_or(0), numbers.next().unwrap_or(1)]
            });
            let ([old_start, old_count], [new_start, new_count]) = (sides.next()?, sides.next()?);
            Some([old_start, old_count, new_start, new_count])
        };
        Count {
            added: marked(b'+'),
            removed: marked(b'-'),
            is_binary: lines(&self.header)
                .any(|line| matching(HEADER_SHAPES, line).any(|shape| shape == "binary")),
            old_mode: mode(["old mode ", "deleted file mode ", "index "])
                .filter(|_| op != Operation::Add),
            new_mode: mode(["new mode ", "new file mode ", "index "])
                .filter(|_| op != Operation::Delete),
            hunks: self.hunks.iter().filter_map(ranges).collect(),
            op,
            from,
            path,
        }
    }

    /// Each shape, as often as it occurs.
    pub fn shapes(&self, count: &Count) -> Vec<&'static str> {
        let is_cut_within =
            |hunk: &Vec<u8>| hunk.contains_str("at end of file\n+") && hunk.contains_str("\n\\ ");
        let ends_in_change = |hunk: &Vec<u8>| {
            lines(hunk)
                .filter(|line| !line.starts_with(b"\\"))
                .last()
                .is_some_and(|line| matches!(line, [b'+' | b'-', ..]))
        };
        let is_edit = !matches!(count.op, Operation::Add | Operation::Delete);
        let own = [
            (count.op == Operation::Add, "add"),
            (count.op == Operation::Delete, "delete"),
            (count.op == Operation::Move, "move"),
            (count.op == Operation::Copy, "copy"),
            (self.hunks.is_empty() && !count.is_binary, "no_hunks"),
            (
                is_edit && self.hunks.last().is_some_and(ends_in_change),
                "edit_at_end",
            ),
            (self.hunks.iter().any(is_cut_within), "marker_within_hunk"),
        ];
        let mut shapes: Vec<_> = own
            .into_iter()
            .filter_map(|(is_present, name)| is_present.then_some(name))
            .collect();
        shapes.extend(self.hunks.iter().skip(1).map(|_| "several_hunks"));
        shapes.extend(lines(&self.header).flat_map(|line| matching(HEADER_SHAPES, line)));
        shapes.extend(
            count
                .from
                .iter()
                .chain([&count.path])
                .flat_map(|name| matching(NAME_SHAPES, name.as_bytes())),
        );
        shapes.extend(
            self.hunks
                .iter()
                .flat_map(|hunk| lines(hunk))
                .flat_map(|line| matching(LINE_SHAPES, line)),
        );
        shapes
    }
}
