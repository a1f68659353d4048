//! Checks on what a patch adds.

use crate::patch::{FilePatch, Hunk, Line, LineKind, Operation, Patch};
use crate::plan::{Assessment, Change};
use crate::report::{Code, Diagnostic, Grading};
use crate::text::path;
use crate::text::{BOM, indentation, is_invisible};
use bstr::ByteSlice;
use foldhash::HashSet;
use std::cell::LazyCell;
use std::ops::Range;

const CREDENTIAL_FILES: &[&str] = &[
    ".env",
    ".netrc",
    ".pgpass",
    ".pypirc",
    ".npmrc",
    ".htpasswd",
    ".git-credentials",
    "credentials",
    "credentials.json",
    "id_rsa",
    "id_dsa",
    "id_ecdsa",
    "id_ed25519",
];
const CREDENTIAL_EXTENSIONS: &[&str] =
    &["env", "pem", "key", "p12", "pfx", "jks", "keystore", "ppk"];
const TEMPLATE_EXTENSIONS: &[&str] = &["example", "sample", "template", "dist"];

/// Applying does not lint, but what the user has made an error must still refuse the patch.
pub(crate) fn check_raised(patch: &Patch<'_>, assessed: &mut Assessment, grading: Grading<'_>) {
    if !grading.raise.is_empty() {
        let problems = check(patch, assessed);
        assessed.diagnostics.extend(
            problems
                .into_iter()
                .filter(|problem| grading.raises(problem.code)),
        );
    }
}

pub(crate) fn check(patch: &Patch<'_>, assessed: &Assessment) -> Vec<Diagnostic> {
    let mut problems = Vec::new();
    let changes = assessed.outcome.as_ref().map(|outcome| &outcome.changes);
    let gains_blanks =
        |change: &&Change| blank_tail(change.new_content()) > blank_tail(change.old_content());
    // Asking for a file's new content copies it, so that waits for a patch that ends in a blank line.
    let with_blank_tail: LazyCell<Option<HashSet<_>>, _> = LazyCell::new(|| {
        Some(
            changes?
                .iter()
                .filter(gains_blanks)
                .map(Change::path)
                .collect(),
        )
    });
    for (section, file) in patch.files.iter().enumerate() {
        if file.operation == Operation::Delete {
            continue;
        }
        let mut report = |code, why: &str, span| {
            problems.push(Diagnostic::new(code, why).at(span).in_file(&file.path))
        };
        if holds_credentials(&file.path) {
            report(
                Code::CredentialFile,
                "files with this name usually hold secrets",
                file.span.clone(),
            );
        }
        let mut last_added = None;
        for hunk in assessed
            .derived
            .hunks(section, file)
            .filter(|hunk| hunk.added() > 0)
        {
            let is_plain = is_ascii_without_tabs(hunk.body());
            for line in hunk.lines().filter(|line| line.kind == LineKind::Added) {
                check_line(line, is_plain, &mut |code, why, within: Range<usize>| {
                    report(code, why, hunk.span_within(&line, within))
                });
                last_added = Some((hunk, line));
            }
        }
        if let Some((hunk, line)) = last_added.filter(|(_, line)| line.text.trim_ascii().is_empty())
        {
            let is_at_end = match &*with_blank_tail {
                Some(paths) => path::normalize(&file.path).is_ok_and(|path| paths.contains(&*path)),
                None => {
                    reaches_end(file, hunk)
                        && hunk
                            .lines()
                            .filter(|line| line.kind != LineKind::Removed)
                            .last()
                            == Some(line)
                }
            };
            if is_at_end {
                report(
                    Code::BlankLineAtEof,
                    "the patch adds a blank line at the end of the file",
                    hunk.span_of(&line),
                );
            }
        }
        for (first, second) in file.hunks.iter().zip(file.hunks.iter().skip(1)) {
            let lines = |hunk: &Hunk<'_>| {
                hunk.stated()
                    .map(|stated| stated.old_start..stated.old_start + hunk.counts().old())
            };
            if lines(first)
                .zip(lines(second))
                .is_some_and(|(a, b)| a.start.max(b.start) < a.end.min(b.end))
            {
                report(
                    Code::OverlappingHunks,
                    "by their line numbers, this hunk and the one before it overlap",
                    second.span(),
                );
            }
        }
    }
    problems
}

/// One pass with no early exit, which the compiler turns into vector code.
fn is_ascii_without_tabs(text: &[u8]) -> bool {
    text.iter().fold(0, |seen, &byte| {
        seen | if byte == b'\t' { 0x80 } else { byte }
    }) < 0x80
}

fn blank_tail(content: Option<&[u8]>) -> usize {
    content
        .unwrap_or_default()
        .lines_with_terminator()
        .rev()
        .take_while(|line| line.trim_ascii().is_empty())
        .count()
}

/// A numbered hunk with context above and none below is how a diff shows the end of a file.
fn reaches_end(file: &FilePatch<'_>, hunk: &Hunk<'_>) -> bool {
    file.operation == Operation::Add || hunk.end_of_file || (hunk.is_exact() && hunk.context() > 0)
}

fn holds_credentials(path: &[u8]) -> bool {
    let name = path::split(path).1;
    let is_any = |list: &[&str], text: &[u8]| {
        list.iter()
            .any(|entry| text.eq_ignore_ascii_case(entry.as_bytes()))
    };
    let extension = name
        .rsplit_once_str(".")
        .map_or(&b""[..], |(_, extension)| extension);
    let is_env_variant = name
        .get(..5)
        .is_some_and(|start| start.eq_ignore_ascii_case(b".env."))
        && !is_any(TEMPLATE_EXTENSIONS, extension);
    is_env_variant || is_any(CREDENTIAL_FILES, name) || is_any(CREDENTIAL_EXTENSIONS, extension)
}

/// `is_plain` says that the whole hunk is ASCII with no tab.
#[inline]
fn check_line(line: Line<'_>, is_plain: bool, report: &mut impl FnMut(Code, &str, Range<usize>)) {
    let text = line.text;
    let whole = 0..text.len();
    let filled = text.trim_ascii_end().len();
    if filled < text.len() {
        report(
            Code::TrailingWhitespace,
            "the added line ends in white space",
            filled..text.len(),
        );
    }
    let indent = indentation(text);
    if let Some(at) = (!is_plain).then(|| indent.find(" \t")).flatten() {
        report(
            Code::SpaceBeforeTab,
            "the indentation has a space before a tab",
            at..at + 2,
        );
    }
    // `=======` alone also underlines a title, and a conflict always has the other markers.
    if let [mark @ (b'<' | b'>' | b'|'), rest @ ..] = text
        && rest.starts_with(&[*mark; 6])
        && rest.get(6).is_none_or(u8::is_ascii_whitespace)
    {
        report(
            Code::ConflictMarker,
            "the added line is a merge conflict marker",
            0..7,
        );
    }
    let code = &text[indent.len()..];
    if code.starts_with(b"-----BEGIN") && code.contains_str("PRIVATE KEY") {
        report(
            Code::CredentialFile,
            "the added line begins a private key",
            whole,
        );
    }
    if !is_plain
        && !text.is_ascii()
        && let Some((start, end, character)) = first_invisible(text)
    {
        report(
            Code::InvisibleCharacter,
            &format!(
                "the added line holds the invisible character U+{:04X}",
                character as u32
            ),
            start..end,
        );
    }
}

fn first_invisible(text: &[u8]) -> Option<(usize, usize, char)> {
    text.char_indices().find(|&(start, _, character)| {
        // Joiners shape emoji and several scripts, and a BOM may open a file.
        let is_joining = matches!(character, '\u{200C}' | '\u{200D}')
            && text[..start].last().is_some_and(|last| !last.is_ascii());
        is_invisible(character) && !is_joining && !(start == 0 && text.starts_with(BOM))
    })
}
