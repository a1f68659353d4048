//! Counting files and lines.

use super::{FilePatch, Operation, Patch};
use crate::report::FileStat;
use crate::text::path;
use bstr::ByteSlice;
use foldhash::{HashSet, HashSetExt};
use std::borrow::Cow;

pub(crate) fn file_stat(file: &FilePatch<'_>) -> FileStat {
    let text = |path: &[u8]| path.to_str_lossy().into_owned();
    FileStat {
        op: file.operation,
        path: text(&file.path),
        from: file.from().map(text),
        hunks: file.hunks.len(),
        added: file.added(),
        removed: file.removed(),
        placements: Vec::new(),
        unchanged: false,
        effect: None,
        evidence: None,
        symbols: None,
    }
}

pub(crate) fn file_stats(patch: &Patch<'_>) -> Vec<FileStat> {
    patch.files.iter().map(file_stat).collect()
}

pub(crate) fn distinct_paths(files: &[FilePatch<'_>]) -> usize {
    fn name(path: &[u8]) -> Cow<'_, [u8]> {
        path::normalize(path).unwrap_or(Cow::Borrowed(path))
    }
    if files.len() < 2 {
        return files.len();
    }
    let (mut paths, mut count) = (HashSet::with_capacity(files.len()), 0);
    for file in files {
        let key = match &file.from {
            // Either of a plain diff's two names may be the one that is written, so only the pair tells files apart.
            Some(old) if file.operation == Operation::Update => {
                [&*name(old), &name(&file.path)].join(&0).into()
            }
            _ => name(&file.path),
        };
        // Where sections run in order, a file that is edited and then moved is still one file.
        let source = file.from().filter(|_| file.operation == Operation::Move);
        let is_source_new =
            source.map(|from| file.semantics.reads_commit_start || !paths.remove(&name(from)));
        let is_path_new = paths.insert(key);
        count += usize::from(is_source_new.unwrap_or(is_path_new));
    }
    count
}

/// Appends the line that `git apply --numstat` prints for a section. An unknown count is `-`.
#[cfg(feature = "cli")]
pub(crate) fn numstat(out: &mut Vec<u8>, file: &FilePatch<'_>, removed: Option<usize>) {
    numstat_of(out, &file.path, [file.added(), removed]);
}

#[cfg(feature = "cli")]
pub(crate) fn numstat_of(out: &mut Vec<u8>, name: &[u8], counts: [Option<usize>; 2]) {
    use std::io::Write;
    for count in counts {
        let _ = match count {
            Some(count) => write!(out, "{count}\t"),
            None => write!(out, "-\t"),
        };
    }
    path::write_quoted(out, "", name);
    out.push(b'\n');
}
