//! A case as files and folders.

use super::sample::{Bytes, Files, Sample};
use crate::patch::Mode;
use crate::tree::{DiskTree, Tree};
use bstr::ByteSlice;
use serde_json::json;
use std::path::Path;
use std::{fs, io};

pub(super) fn write_files(root: &Path, files: &Files) -> io::Result<()> {
    fs::create_dir_all(root)?;
    // Links come last, and only into real folders, so that nothing is written through one.
    let (links, others): (Vec<_>, Vec<_>) = files
        .iter()
        .partition(|(_, (mode, _))| *mode == Mode::Symlink);
    for (name, (_mode, content)) in others.into_iter().chain(links) {
        let is_below_file = crate::text::path::ancestors(name.as_bytes())
            .any(|folder| files.contains_key(&*folder.to_str_lossy()));
        if is_below_file
            || !Path::new(name)
                .components()
                .all(|part| matches!(part, std::path::Component::Normal(_)))
        {
            return Err(io::Error::other("a case has a path that leaves its folder"));
        }
        let path = root.join(name);
        path.parent().map_or(Ok(()), fs::create_dir_all)?;
        #[cfg(unix)]
        if *_mode == Mode::Symlink {
            std::os::unix::fs::symlink(content.0.to_os_str_lossy(), &path)?;
            continue;
        }
        fs::write(&path, &content.0)?;
        #[cfg(unix)]
        if *_mode == Mode::Executable {
            fs::set_permissions(&path, std::os::unix::fs::PermissionsExt::from_mode(0o755))?;
        }
    }
    Ok(())
}

pub(super) fn read_files(root: &Path) -> io::Result<Files> {
    let Ok(tree) = DiskTree::open(root) else {
        return Ok(Files::new());
    };
    let file = |path: Vec<u8>| {
        let file = tree.read(&path, 64 << 20).ok().flatten();
        (
            path.to_str_lossy().into_owned(),
            file.map_or((Mode::File, Bytes::default()), |file| {
                (file.mode, Bytes(file.content.to_vec()))
            }),
        )
    };
    Ok(tree
        .walk(b"", 10_000, true)?
        .into_iter()
        .map(file)
        .collect())
}

/// `after` is what a right applier leaves, so for a case to be refused it is the same as `before`.
pub(crate) fn write_case(
    folder: &Path,
    case: &Sample,
    is_for_parser: Option<bool>,
) -> io::Result<()> {
    fs::create_dir(folder)?;
    if is_for_parser != Some(true) {
        write_files(&folder.join("before"), &case.before)?;
        write_files(
            &folder.join("after"),
            if case.must_refuse {
                &case.before
            } else {
                &case.after
            },
        )?;
    }
    fs::write(folder.join("patch"), &case.patch.0)?;
    let facts = json!({
        "format": case.format, "features": case.features(), "mistake": case.mistake, "must_refuse": case.must_refuse, "counts": case.counts,
        "parser": is_for_parser, "replay": case,
    });
    fs::write(folder.join("case.json"), format!("{facts:#}\n"))
}

/// The case, and whether it was found in a parser. It is read from `case.json` alone, which a checkout cannot spoil.
pub(crate) fn read_case(folder: &Path) -> io::Result<(Sample, bool)> {
    #[derive(serde::Deserialize)]
    struct Saved {
        replay: Sample,
        parser: Option<bool>,
    }
    let saved: Saved = serde_json::from_slice(&fs::read(folder.join("case.json"))?)?;
    Ok((saved.replay, saved.parser == Some(true)))
}
