//! The generator's cases, against its own answers and diffy's.

use super::planning::assert_rewrites;
use super::reading::streamed;
use super::{FORMATS, applied, assert_gives, options, trees};
use hunkit::Format;
use hunkit::generate::Case;

/// A generated case gives the files that its generator expects, and git diffs are counted as diffy counts them.
pub fn generated(case: &Case) {
    let [before, after] = trees(case);
    let (reply, plain) = (case.patch.as_bytes(), options(|_| {}));
    if case.must_refuse {
        if let Ok(repaired) = applied(reply, &before, &options(|options| options.repair = true)) {
            assert!(repaired == after, "{}", case.patch);
        }
        return assert!(applied(reply, &before, &plain).is_err(), "{}", case.patch);
    }
    assert_gives(reply, &before, &after, &plain);
    assert_rewrites(reply, &before, &after, &plain);
    let counted = hunkit::stat(&hunkit::parse(reply, &plain), None, &plain).files;
    if case.format != Format::Edits {
        assert_eq!(streamed(reply, 7).files(), counted, "{}", case.patch);
    }
    // Each conversion is in turn converted to every format.
    for format in FORMATS {
        if let Ok(converted) =
            hunkit::convert(&hunkit::parse(reply, &plain), Some(&before), format, &plain)
            && !converted.text.is_empty()
        {
            assert_rewrites(&converted.text, &before, &after, &plain);
        }
    }
    if case.format == Format::Unified && case.mistake.is_none() {
        assert_gives(
            reply,
            &after,
            &before,
            &options(|options| options.reverse = true),
        );
        let ours: Vec<_> = counted
            .into_iter()
            .map(|file| (file.path, file.added.unwrap(), file.removed.unwrap()))
            .collect();
        assert_eq!(ours, by_diffy(&case.patch), "{}", case.patch);
    }
}

fn by_diffy(diff: &str) -> Vec<(String, usize, usize)> {
    use diffy::patch_set::{FileOperation, ParseOptions, PatchSet};
    let count = |file: diffy::patch_set::FilePatch<'_, [u8]>| {
        let path = match file.operation() {
            FileOperation::Create(path)
            | FileOperation::Delete(path)
            | FileOperation::Modify { modified: path, .. } => &path[2..],
            FileOperation::Rename { to, .. } | FileOperation::Copy { to, .. } => &to[..],
        };
        let lines = || {
            file.patch()
                .as_text()
                .unwrap()
                .hunks()
                .iter()
                .flat_map(|hunk| hunk.lines())
        };
        let added = lines()
            .filter(|line| matches!(line, diffy::Line::Insert(_)))
            .count();
        let removed = lines()
            .filter(|line| matches!(line, diffy::Line::Delete(_)))
            .count();
        (String::from_utf8_lossy(path).into_owned(), added, removed)
    };
    PatchSet::parse_bytes(diff.as_bytes(), ParseOptions::gitdiff())
        .map(|file| count(file.unwrap()))
        .collect()
}
