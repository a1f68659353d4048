//! Claude Code's hunks show each leading tab as two spaces. The call's own strings tell which the file has.

use crate::text::{indentation, trim};
use bstr::ByteSlice;

/// `diff` with its tabs back. `known` are texts that the file holds, or held. `None` if they do not tell.
pub(super) fn restored(diff: &str, known: &[&[u8]]) -> Option<String> {
    let lines = || {
        known
            .iter()
            .flat_map(|text| text.lines())
            .filter(|line| !trim(line).is_empty())
    };
    let has_tabs = lines().any(|line| line.starts_with(b"\t"));
    let has_spaces = lines().any(|line| line.starts_with(b"  "));
    // By the text as the hunk shows it.
    let shown = |line: &[u8]| {
        let tabs = line.iter().take_while(|&&byte| byte == b'\t').count();
        [&b"  ".repeat(tabs), &line[tabs..]].concat()
    };
    let exact: foldhash::HashMap<_, _> = lines()
        .filter(|line| !indentation(line).is_empty())
        .map(|line| (shown(line), line))
        .collect();
    let restore = |line: &str| {
        let Some(text) = line
            .strip_prefix([' ', '+', '-'])
            .filter(|text| text.starts_with("  "))
        else {
            return Some(format!("{line}\n"));
        };
        let depth = (text.len() - text.trim_start_matches(' ').len()) / 2;
        let text = match exact.get(text.as_bytes()) {
            Some(own) => own.to_str().ok()?.into(),
            None if has_tabs && !has_spaces => "\t".repeat(depth) + &text[2 * depth..],
            None if has_spaces && !has_tabs => text.into(),
            None => return None,
        };
        Some(format!("{}{text}\n", &line[..1]))
    };
    diff.split_terminator('\n').map(restore).collect()
}
