//! Writes unified diffs, with git's headers.

use super::binary;
use crate::formats::hunk_header::{self, HEADER_ROOM};
use crate::patch::{BodySyntax, FilePatch, Hunk, Mode, Operation};
use crate::text::path;

use bstr::{ByteSlice, ByteVec};
use std::io::Write;

fn octal(mode: Mode) -> &'static str {
    match mode {
        Mode::File => "100644",
        Mode::Executable => "100755",
        Mode::Symlink => "120000",
        Mode::Submodule => "160000",
    }
}

fn named(out: &mut Vec<u8>, label: &str, prefix: &str, name: &[u8], end: &str) {
    out.push_str(label);
    path::write_quoted(out, prefix, name);
    out.push_str(end);
}

fn git_header(out: &mut Vec<u8>, file: &FilePatch<'_>, old: &[u8], ids: Option<&str>) {
    named(out, "diff --git ", "a/", old, " ");
    named(out, "", "b/", &file.path, "\n");
    let (old_mode, new_mode) = (file.old_mode.map(octal), file.new_mode.map(octal));
    let _ = match file.operation {
        Operation::Add => writeln!(
            out,
            "new file mode {}",
            new_mode.unwrap_or(octal(Mode::File))
        ),
        Operation::Delete => writeln!(
            out,
            "deleted file mode {}",
            old_mode.unwrap_or(octal(Mode::File))
        ),
        _ if old_mode == new_mode => Ok(()),
        _ => [("old", old_mode), ("new", new_mode)]
            .into_iter()
            .try_for_each(|(side, mode)| {
                mode.map_or(Ok(()), |mode| writeln!(out, "{side} mode {mode}"))
            }),
    };
    if file.from().is_some() {
        let verb = if file.operation == Operation::Copy {
            "copy"
        } else {
            "rename"
        };
        named(out, &format!("{verb} from "), "", old, "\n");
        named(out, &format!("{verb} to "), "", &file.path, "\n");
    }
    let kept_mode = old_mode.filter(|_| {
        old_mode == new_mode && !matches!(file.operation, Operation::Add | Operation::Delete)
    });
    let ids: Option<(&[u8], &[u8])> = match &file.binary {
        Some(binary) => Some((&*binary.old_id, &*binary.new_id)).filter(|ids| !ids.0.is_empty()),
        None if ids.is_some() => ids.and_then(|ids| ids.as_bytes().split_once_str("..")),
        // Only an index line can say that a file is, and stays, a link.
        None if kept_mode.is_some()
            && matches!(file.old_mode, Some(Mode::Symlink | Mode::Submodule)) =>
        {
            Some((b"1111111", b"2222222"))
        }
        // GNU patch removes an empty file only when told that it was empty.
        None if file.operation == Operation::Delete
            && file.hunks.is_empty()
            && file.semantics.is_exact =>
        {
            Some((b"e69de29", b"0000000"))
        }
        None => None,
    };
    if let Some((old_id, new_id)) = ids {
        out.extend([b"index ", old_id, b"..", new_id].concat());
        if let Some(mode) = kept_mode {
            let _ = write!(out, " {mode}");
        }
        out.push(b'\n');
    }
}

fn side(out: &mut Vec<u8>, label: &str, prefix: &str, name: Option<&[u8]>) {
    match name {
        Some(b"dev/null") => out.push_str(format!("{label}\"{prefix}dev/null\"\n")),
        // The tab tells GNU patch where a name with spaces ends.
        Some(name) => named(
            out,
            label,
            prefix,
            name,
            if name.contains(&b' ') { "\t\n" } else { "\n" },
        ),
        None => named(out, label, "", b"/dev/null", "\n"),
    }
}

fn hunk(out: &mut Vec<u8>, hunk: &Hunk<'_>) {
    out.reserve(hunk.body().len() + HEADER_ROOM);
    match hunk.stated() {
        Some(stated) => hunk_header::write(
            out,
            hunk_header::recounted(stated, hunk.counts()),
            hunk.heading(),
        ),
        None if hunk.heading().is_empty() => out.push_str("@@ ... @@\n"),
        None => out.extend([b"@@ ... @@ ", hunk.heading(), b"\n"].concat()),
    }
    hunk.lines()
        .for_each(|each| each.write(out, BodySyntax::Unified));
}

pub(crate) fn diff(files: &[FilePatch<'_>], keeps_ids: fn(&FilePatch<'_>) -> bool) -> Vec<u8> {
    let mut out = Vec::new();
    // Renames and copies refer to the start of their commit, so with them the boundaries carry meaning.
    let keeps_commits = files.iter().any(|file| file.from().is_some());
    for (index, file) in files.iter().enumerate() {
        if keeps_commits && index > 0 && files[index - 1].commit != file.commit {
            out.push_str(
                "From 0000000000000000000000000000000000000000 Mon Sep 17 00:00:00 2001\n\n",
            );
        } else if !has_git_header(file) && index > 0 && files[index - 1].hunks.is_empty() {
            // Without this, a git header that has no hunks would claim the next `---` line.
            out.push(b'\n');
        }
        section(
            &mut out,
            file,
            file.ids.to_str().ok().filter(|_| keeps_ids(file)),
        );
    }
    out
}

fn has_git_header(file: &FilePatch<'_>) -> bool {
    !file.semantics.may_create || file.hunks.is_empty()
}

/// `--- a/b/f` above `+++ b/f` reads as one name whose new side lacks its prefix, so such a pair gets other prefixes.
fn side_prefixes(file: &FilePatch<'_>, old: &[u8]) -> [&'static str; 2] {
    let would_read_as_one_name =
        old.strip_prefix(b"b/") == Some(&file.path) || file.path.strip_prefix(b"a/") == Some(old);
    if would_read_as_one_name && !has_git_header(file) {
        ["old/", "new/"]
    } else {
        ["a/", "b/"]
    }
}

/// `ids` are for the `index` line. Those that the section was read with may no longer be true.
pub(crate) fn section(out: &mut Vec<u8>, file: &FilePatch<'_>, ids: Option<&str>) {
    let old = file
        .from
        .as_deref()
        .filter(|_| file.operation != Operation::Delete)
        .unwrap_or(&file.path);
    if has_git_header(file) {
        git_header(out, file, old, ids);
    }
    match &file.binary {
        Some(data) if data.forward.is_some() => binary::write(out, data),
        Some(_) => {
            named(out, "Binary files ", "a/", old, " and ");
            named(out, "", "b/", &file.path, " differ\n");
        }
        None if file.hunks.is_empty() => {}
        None => {
            let [old_prefix, new_prefix] = side_prefixes(file, old);
            side(
                out,
                "--- ",
                old_prefix,
                (file.operation != Operation::Add).then_some(old),
            );
            side(
                out,
                "+++ ",
                new_prefix,
                (file.operation != Operation::Delete).then_some(&file.path),
            );
            file.hunks.iter().for_each(|each| hunk(out, each));
        }
    }
}
