//! Paths as text: bytes separated by `/`, relative to the root.

use bstr::ByteSlice;
use std::borrow::Cow;
use unicode_normalization::UnicodeNormalization;

/// A resolved path. One copy serves every list and table that names the file.
pub(crate) type SharedPath = std::sync::Arc<[u8]>;

const LONGEST_PATH: usize = 4000;
const LONGEST_NAME: usize = 255;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum PathFault {
    Escapes,
    OutsideRoot,
    EscapesByLink,
    EntersGit,
    Invalid(&'static str),
}

pub(crate) fn is_absolute(path: &[u8]) -> bool {
    matches!(path, [b'/', ..] | [b'A'..=b'Z' | b'a'..=b'z', b':', b'/' | b'\\', ..])
}

/// The journal of a write in progress, in the root.
pub(crate) const JOURNAL_NAME: &str = ".hunkit-journal";
/// Begins the name of each file that a write stages or sets aside.
pub(crate) const TEMPORARY_PREFIX: &str = ".hunkit-tmp-";

/// The same for any two spellings that some file system takes for one name: letter case, Unicode forms, the
/// characters that HFS+ ignores, and the trailing dots and spaces that Windows does.
pub(crate) fn folded(name: &[u8]) -> String {
    let is_ignored = |character: &char| matches!(character, '\u{200C}'..='\u{200F}' | '\u{202A}'..='\u{202E}' | '\u{206A}'..='\u{206F}' | '\u{FEFF}');
    let kept: String = name
        .chars()
        .filter(|character| !is_ignored(character))
        .nfd()
        .collect();
    kept.trim_end_matches(['.', ' '])
        .to_uppercase()
        .to_lowercase()
}

/// In any spelling that leads there, on NTFS by a stream's name or a backslash too.
pub(crate) fn is_git_folder(name: &[u8]) -> bool {
    let is_git = |part: &[u8]| {
        let may_be = matches!(
            part,
            [b'.', b'g' | b'G' | 0x80..=0xFF, ..] | [b'g' | b'G' | 0x80..=0xFF, ..]
        );
        may_be
            && matches!(
                &*folded(part.split_str(":").next().unwrap_or(part)),
                ".git" | "git~1"
            )
    };
    name.split(|&byte| byte == b'\\').any(is_git)
}

/// Why a patch may not use this name in a path, if it may not.
pub(crate) fn reserved(name: &[u8]) -> Option<PathFault> {
    if is_git_folder(name) {
        return Some(PathFault::EntersGit);
    }
    let may_be_ours = matches!(
        name,
        [b'.', b'h' | b'H' | 0x80..=0xFF, ..] | [0x80..=0xFF, ..]
    );
    let is_ours = may_be_ours
        && [JOURNAL_NAME, TEMPORARY_PREFIX]
            .iter()
            .any(|ours| folded(name).starts_with(ours));
    is_ours.then_some(PathFault::Invalid(
        "has a name that hunkit keeps for its own files",
    ))
}

/// Why Windows would take a name for something other than a file of that name.
fn windows_fault(name: &[u8]) -> Option<&'static str> {
    let stem = name
        .split_str(".")
        .next()
        .unwrap_or(name)
        .trim_ascii_end()
        .to_ascii_uppercase();
    let is_numbered = |port: &str| {
        let number = stem.strip_prefix(port.as_bytes()).unwrap_or_default();
        matches!(number, [b'1'..=b'9'] | [0xC2, 0xB9 | 0xB2 | 0xB3])
    };
    let is_device = matches!(
        &stem[..],
        b"CON" | b"PRN" | b"AUX" | b"NUL" | b"CONIN$" | b"CONOUT$"
    );
    if name
        .iter()
        .any(|byte| *byte < b' ' || b":<>\"|?*\\".contains(byte))
    {
        Some("holds a character that no file name can on Windows")
    } else if matches!(name.last(), Some(b'.' | b' ')) && !matches!(name, b"." | b"..") {
        Some("has a name that ends in a dot or a space, which Windows would drop")
    } else if is_device || is_numbered("COM") || is_numbered("LPT") {
        Some("has the name of a device on Windows")
    } else {
        None
    }
}

/// Resolves `.`, `..` and doubled slashes as text. An absolute path stays absolute.
pub(crate) fn normalize(path: &[u8]) -> Result<Cow<'_, [u8]>, PathFault> {
    if path.len() > LONGEST_PATH
        || (path.len() > LONGEST_NAME && names(path).any(|name| name.len() > LONGEST_NAME))
    {
        return Err(PathFault::Invalid("is too long"));
    }
    if path.contains(&0) {
        return Err(PathFault::Invalid(
            "holds a character that no file name can",
        ));
    }
    let (root, relative) = path.split_at(usize::from(path.starts_with(b"/")));
    if !names(relative).any(|name| matches!(name, b"" | b"." | b"..")) {
        return Ok(Cow::Borrowed(path));
    }
    let mut kept = Vec::new();
    for name in names(relative) {
        match name {
            b"" | b"." => {}
            b".." => {
                kept.pop().ok_or(PathFault::Escapes)?;
            }
            name => kept.push(name),
        }
    }
    if kept.is_empty() {
        return Err(PathFault::Invalid("names no file"));
    }
    Ok(Cow::Owned([root, &kept.join(&b'/')].concat()))
}

/// A path as the patch gives it, made relative where `virtual_root` allows, and checked as far as text can be.
pub(crate) fn checked<'a>(
    path: &'a [u8],
    virtual_root: Option<&str>,
) -> Result<Cow<'a, [u8]>, PathFault> {
    let mut path = normalize(path)?;
    if let Some(inside) = virtual_root
        .filter(|_| is_absolute(&path))
        .and_then(|root| below_root(&path, root))
    {
        path = Cow::Owned(inside.to_vec());
    }
    if is_absolute(&path) {
        return Ok(path);
    }
    if let Some(fault) = names(&path).find_map(reserved) {
        return Err(fault);
    }
    if cfg!(windows)
        && let Some(why) = names(&path).find_map(windows_fault)
    {
        return Err(PathFault::Invalid(why));
    }
    Ok(path)
}

pub(crate) fn names(path: &[u8]) -> impl DoubleEndedIterator<Item = &[u8]> + Clone {
    path.split(|&byte| byte == b'/')
}

/// What is left of `path` inside `folder`.
pub(crate) fn below<'a>(path: &'a [u8], folder: &[u8]) -> Option<&'a [u8]> {
    path.strip_prefix(folder.trim_end_with(|last| last == '/'))?
        .strip_prefix(b"/")
}

/// As [`below`], for a folder as a user or a log names it, which on Windows is with backslashes and either case of drive.
pub(crate) fn below_root<'a>(path: &'a [u8], root: &str) -> Option<&'a [u8]> {
    let root = root.replace('\\', "/");
    match (path, root.as_bytes()) {
        ([drive, b':', path @ ..], [other, b':', root @ ..])
            if drive.eq_ignore_ascii_case(other) =>
        {
            below(path, root)
        }
        (_, root) => below(path, root),
    }
}

/// The folder, empty at the root, and the file name.
pub(crate) fn split(path: &[u8]) -> (&[u8], &[u8]) {
    path.rsplit_once_str("/").unwrap_or((b"", path))
}

/// The folders above `path`, outermost first.
pub(crate) fn ancestors(path: &[u8]) -> impl DoubleEndedIterator<Item = &[u8]> {
    memchr::memchr_iter(b'/', path).map(|at| &path[..at])
}

pub(crate) fn join(folder: &[u8], path: &[u8]) -> Vec<u8> {
    if folder.is_empty() || is_absolute(path) {
        path.to_vec()
    } else {
        [folder, b"/", path].concat()
    }
}

/// Writes `prefix` and `path` as git does: in C quotes if they hold anything but plain ASCII.
pub(crate) fn write_quoted(out: &mut Vec<u8>, prefix: &str, path: &[u8]) {
    let is_plain = |byte: u8| matches!(byte, b' '..=b'~') && byte != b'"' && byte != b'\\';
    if path.iter().all(|&byte| is_plain(byte)) {
        out.extend_from_slice(prefix.as_bytes());
        return out.extend_from_slice(path);
    }
    out.push(b'"');
    out.extend_from_slice(prefix.as_bytes());
    for &byte in path {
        match byte {
            7..=13 => out.extend([b'\\', b"abtnvfr"[usize::from(byte) - 7]]),
            b'"' | b'\\' => out.extend([b'\\', byte]),
            _ if is_plain(byte) => out.push(byte),
            _ => out.extend([
                b'\\',
                b'0' + (byte >> 6),
                b'0' + (byte >> 3 & 7),
                b'0' + (byte & 7),
            ]),
        }
    }
    out.push(b'"');
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::text::shown;

    #[test]
    fn paths_are_resolved_as_text_and_kept_inside_the_root() {
        let check =
            |path: &str| checked(path.as_bytes(), Some("/mnt/data/")).map(|path| shown(&path));
        assert_eq!(check("./a//x/../b/"), Ok("a/b".into()));
        assert_eq!(check("/mnt/data/a"), Ok("a".into()));
        assert_eq!(check("/mnt/database/a"), Ok("/mnt/database/a".into()));
        assert_eq!(check("/mnt/data/../a"), Ok("/mnt/a".into()));
        assert_eq!(check("a/../../b"), Err(PathFault::Escapes));
        for hidden in [
            ".git/config",
            "sub/.GIT/x",
            ".git. /x",
            "GIT~1/x",
            ".g\u{200C}it/x",
            "\u{FEFF}.git/x",
            ".git::$INDEX_ALLOCATION/x",
            "a\\.git\\config",
            "/mnt/data/.git/x",
        ] {
            assert_eq!(check(hidden), Err(PathFault::EntersGit), "{hidden}");
        }
        assert_eq!(check(".github/x"), Ok(".github/x".into()));
        for ours in [
            ".hunkit-journal",
            "d/.HUNKIT-Journal.",
            ".hun\u{212A}it-tmp-1-0",
        ] {
            assert!(matches!(check(ours), Err(PathFault::Invalid(_))), "{ours}");
        }
        assert!(check(".hunkit-policy.json").is_ok());
    }

    #[test]
    fn names_that_windows_would_misread_are_known() {
        for name in [
            "a:b",
            "a.",
            "a ",
            "NUL",
            "con.txt",
            "Com1.py",
            "lpt\u{B2}",
            "aux .c",
            "a?",
        ] {
            assert!(windows_fault(name.as_bytes()).is_some(), "{name}");
        }
        for name in ["console.py", "com10", "null", ".a", "a b.c"] {
            assert_eq!(windows_fault(name.as_bytes()), None, "{name}");
        }
    }
}
