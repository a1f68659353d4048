//! A generated case as files and folders.

use super::generate::Case;
use serde_json::json;
use std::collections::BTreeMap;
use std::fs;
use std::path::Path;

pub(super) fn write_files<C: AsRef<[u8]>>(
    root: &Path,
    files: &BTreeMap<String, C>,
) -> std::io::Result<()> {
    fs::create_dir(root)?;
    files.iter().try_for_each(|(path, content)| {
        let path = root.join(path);
        path.parent().map_or(Ok(()), fs::create_dir_all)?;
        fs::write(path, content)
    })
}

/// `after` is what a right applier leaves, so for a case to be refused it is the same as `before`.
pub(crate) fn write_case(folder: &Path, case: &Case) -> std::io::Result<()> {
    fs::create_dir(folder)?;
    write_files(&folder.join("before"), &case.before)?;
    write_files(&folder.join("after"), case.expected())?;
    fs::write(folder.join("patch"), &case.patch)?;
    let facts = json!({"format": case.format, "features": case.features, "mistake": case.mistake, "must_refuse": case.must_refuse, "counts": case.counts});
    fs::write(folder.join("case.json"), format!("{facts:#}\n"))
}
