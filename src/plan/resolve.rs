//! From a path as it is written to the file that it means. Planning, policies and selection all go by this.

use super::Settings;
use super::guarded::{Guarded, Step};
use super::overlay::{Overlay, View};
use crate::report::{Code, Diagnostic};
use crate::text::path::{self, PathFault};
use crate::tree::{File, Kind, Tree};
use std::borrow::Cow;

/// A path as written, checked and made relative to the root.
pub(super) fn relative<'w>(
    written: &'w [u8],
    tree: &dyn Tree,
    virtual_root: Option<&str>,
) -> Step<Cow<'w, [u8]>> {
    let fault = |fault: PathFault| Box::new(fault.diagnostic(written));
    let path = path::checked(written, virtual_root).map_err(fault)?;
    if !path::is_absolute(&path) {
        return Ok(path);
    }
    let inside = tree
        .relative(&path)
        .ok_or_else(|| fault(PathFault::OutsideRoot))?;
    Ok(path::checked(&inside, None)
        .map_err(fault)?
        .into_owned()
        .into())
}

/// Resolves paths in a tree that nothing has changed yet.
pub(crate) struct Resolver<'r> {
    overlay: Option<Overlay<'r>>,
    virtual_root: Option<&'r str>,
}

impl<'r> Resolver<'r> {
    pub fn new(tree: Option<&'r dyn Tree>, virtual_root: Option<&'r str>) -> Self {
        Self {
            overlay: tree.map(|tree| Overlay::new(Guarded::new(tree, &Settings::default()), 0)),
            virtual_root,
        }
    }

    /// The path relative to the root, and then with its links followed. What cannot be resolved stays as it is.
    pub fn spellings(&mut self, written: &[u8]) -> [Vec<u8>; 2] {
        let Some(overlay) = &mut self.overlay else {
            let path = path::checked(written, self.virtual_root).unwrap_or(written.into());
            return [path.to_vec(), path.into()];
        };
        let Ok(path) = relative(written, overlay.files.tree, self.virtual_root) else {
            return [written.into(), written.into()];
        };
        let resolved = overlay
            .resolve(&path, true, View::Now)
            .unwrap_or_else(|_| path.to_vec());
        [path.into(), resolved]
    }
}

/// The resolved path that `written` means, and its file, or `None` for a folder.
pub(crate) fn look_up(
    written: &[u8],
    tree: &dyn Tree,
    settings: &Settings<'_>,
) -> Step<(Vec<u8>, Option<File>)> {
    let relative = |path| relative(path, tree, settings.virtual_root);
    let below = path::join(written, b"name");
    if relative(&below).is_ok_and(|inside| *inside == *b"name") {
        return Ok((Vec::new(), None));
    }
    let (files, path) = (Guarded::new(tree, settings), relative(written)?);
    let mut overlay = Overlay::new(files, 1);
    let resolved = overlay.resolve(&path, true, View::Now)?;
    let is_folder = matches!(tree.kind(&resolved), Ok(Kind::Folder));
    if is_folder && !files.hides_folder(&path) && !files.hides_folder(&resolved) {
        return Ok((resolved, None));
    }
    let admitted = files.admit(&path).and(files.admit(&resolved));
    admitted.map_err(|problem| problem.help("this path may not be read"))?;
    let slot = overlay.slot(&resolved)?;
    match overlay.slots[slot].before.take() {
        Some(file) => Ok((resolved, Some(file))),
        None if overlay.slots[slot].is_folder => Ok((resolved, None)),
        None => Err(Diagnostic::new(Code::FileNotFound, "there is no such file")
            .in_file(written)
            .help("view its folder to see what is there")
            .into()),
    }
}
