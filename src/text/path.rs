//! Paths as text: bytes separated by `/`, relative to the root.

use bstr::ByteSlice;
use std::borrow::Cow;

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

/// Also in the spellings that Windows and case-blind file systems take for `.git`.
pub(crate) fn is_git_folder(name: &[u8]) -> bool {
    matches!(name.first(), Some(b'.' | b'g' | b'G')) && {
        let name = name
            .split_str(":")
            .next()
            .unwrap_or(name)
            .trim_end_with(|last| last == '.' || last == ' ');
        name.eq_ignore_ascii_case(b".git") || name.eq_ignore_ascii_case(b"git~1")
    }
}

/// Resolves `.`, `..` and doubled slashes as text. An absolute path stays absolute.
pub(crate) fn normalize(path: &[u8]) -> Result<Cow<'_, [u8]>, PathFault> {
    if path.len() > LONGEST_PATH
        || (path.len() > LONGEST_NAME && names(path).any(|name| name.len() > LONGEST_NAME))
    {
        return Err(PathFault::Invalid("is too long"));
    }
    if path.contains(&0) || (cfg!(windows) && path.contains(&b'\\')) {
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
        .and_then(|root| below(&path, root.as_bytes()))
    {
        path = Cow::Owned(inside.to_vec());
    }
    if !is_absolute(&path) && names(&path).any(is_git_folder) {
        return Err(PathFault::EntersGit);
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
            "/mnt/data/.git/x",
        ] {
            assert_eq!(check(hidden), Err(PathFault::EntersGit), "{hidden}");
        }
        assert_eq!(check(".github/x"), Ok(".github/x".into()));
    }
}
