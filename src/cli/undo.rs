//! The file of `apply --undo`. It is written before the patch is applied, and takes the last one's place only after.

use super::io::{self, Trouble};
use crate::check::policy::Root;
use crate::plan::{Access, Gate};
use crate::text::path;
use crate::text::path::TEMPORARY_PREFIX;
use crate::tree::disk::WITHOUT_JOURNAL;
use crate::{DiskTree, Options, Plan, Tree};
use same_file::Handle;
use std::fs::File;
use std::io::{Error, Read, Result, Write};
use std::path::{Path, PathBuf};
use tempfile::NamedTempFile;

pub(super) struct UndoFile {
    target: PathBuf,
    /// `None` if the target is a pipe or a device, and has the text already.
    staged: Option<NamedTempFile>,
}

impl UndoFile {
    /// `inputs` are the files that this run has read. Only the user may read the undo, since it quotes old content.
    pub fn stage(
        file: &Path,
        plan: &Plan,
        tree: &DiskTree,
        options: &Options,
        inputs: [Option<&Path>; 2],
        syncs: bool,
    ) -> Result<Self> {
        if file.metadata().is_ok_and(|metadata| !metadata.is_file()) {
            File::options()
                .write(true)
                .open(file)?
                .write_all(&plan.undo())?;
            return Ok(Self {
                target: file.into(),
                staged: None,
            });
        }
        let absolute = file.canonicalize().or_else(|_| std::path::absolute(file))?;
        let (folder, name) = absolute
            .parent()
            .zip(absolute.file_name())
            .ok_or(Error::other("it names no file"))?;
        let target = folder.canonicalize()?.join(name);
        if let Some(why) = objection(&target, plan, tree, options, inputs) {
            return Err(Error::other(why));
        }
        // After a kill, `hunkit recover` removes a file of such a name.
        let mut staged = tempfile::Builder::new()
            .prefix(&format!("{TEMPORARY_PREFIX}{WITHOUT_JOURNAL}undo-"))
            .tempfile_in(folder)?;
        staged.write_all(&plan.undo())?;
        if syncs {
            staged.as_file().sync_all()?;
        }
        Ok(Self {
            target,
            staged: Some(staged),
        })
    }

    pub fn keep(self) -> std::result::Result<(), Trouble> {
        let Some(Err(mut failure)) = self.staged.map(|staged| staged.persist(&self.target)) else {
            return Ok(());
        };
        failure.file.disable_cleanup(true);
        Err(Trouble(format!(
            "its undo is in {}: {}",
            io::name(Some(failure.file.path())),
            failure.error
        )))
    }
}

fn objection(
    target: &Path,
    plan: &Plan,
    tree: &DiskTree,
    options: &Options,
    inputs: [Option<&Path>; 2],
) -> Option<&'static str> {
    let mut read = inputs
        .into_iter()
        .flatten()
        .filter(|input| input.is_file())
        .map(Handle::from_path)
        .chain([Handle::stdin()]);
    if Handle::from_path(target)
        .is_ok_and(|target| read.any(|input| input.is_ok_and(|input| input == target)))
    {
        return Some("it is the patch or the policy");
    }
    let inside = tree.relative(target.as_os_str().as_encoded_bytes())?;
    let policy = options
        .policy
        .settled(Root {
            tree: Some(tree),
            virtual_root: options.virtual_root.as_deref(),
        })
        .ok()?;
    let is_off_limits = policy.out_of_bounds(&inside).is_some()
        || !policy.objections(&inside, Access::Write).is_empty();
    let is_in_the_way = |path: &[u8]| path == inside || path::below(path, &inside).is_some();
    if plan
        .outcome
        .replacements
        .iter()
        .any(|each| is_in_the_way(&each.path))
    {
        Some("the patch changes that file")
    } else if policy.denies(&inside) || (is_off_limits && holds_other_text(target)) {
        Some("the limits do not allow changing that file")
    } else {
        None
    }
}

/// Whether the file exists, and is not an earlier undo.
fn holds_other_text(file: &Path) -> bool {
    const START: &[u8] = b"diff --git ";
    let mut head = Vec::new();
    let read =
        File::open(file).and_then(|file| file.take(START.len() as u64).read_to_end(&mut head));
    read.is_ok_and(|length| length > 0) && head != START
}
