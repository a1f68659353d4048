//! The flags that name the version of the files which a patch was written for.

use super::io::{self, Trouble};
use crate::{Base, GitTree, MemoryTree, Options, Repositories};
use std::path::{Path, PathBuf};

#[derive(clap::Args)]
#[group(multiple = false)]
#[command(next_help_heading = "Merging")]
pub(super) struct Merging {
    /// Place the patch in this folder of older files, and merge the result into today's
    #[arg(long, value_name = "DIR")]
    base: Option<PathBuf>,
    /// The same, with the older files from a git commit
    #[arg(long, value_name = "REV", hide_short_help = true)]
    base_rev: Option<String>,
    /// The same, with the older files found by a git diff's `index` lines
    #[arg(long = "3way", hide_short_help = true)]
    three_way: bool,
}

impl Merging {
    pub fn is_asked_for(&self) -> bool {
        self.base.is_some() || self.base_rev.is_some() || self.three_way
    }

    /// `options` with the base for this reply.
    pub fn options(&self, root: &Path, reply: &[u8], options: Options) -> Result<Options, Trouble> {
        let commit = |revision| {
            Repositories::default()
                .revision(root, revision)
                .map_err(Trouble::about("cannot read the base"))
        };
        let base = match (&self.base, &self.base_rev) {
            (Some(folder), _) => Base::new(io::open_root(folder)?),
            (_, Some(revision)) => Base::new(commit(revision)?),
            _ if self.three_way => {
                let (repository, mut blobs) = (commit("HEAD")?, MemoryTree::new());
                // In a series, the first section of a file names the version that the others build on. As in git,
                // a file whose blob is missing is patched as it is.
                for file in crate::parse(reply, &options).files().iter().rev() {
                    let path = file.from().unwrap_or(file.path());
                    let blob = file.ids().map_or(Ok(None), |(old, _)| {
                        blob_of(&repository, path, old, &options)
                    });
                    if let Some(content) = blob.map_err(Trouble::about("cannot read the base"))? {
                        blobs.insert(path, content);
                    }
                }
                Base::new(blobs)
            }
            _ => return Ok(options),
        };
        Ok(Options {
            base: Some(base),
            ..options
        })
    }
}

/// An id can name any file's content. So where some files may not be read, it must be a version of this very path.
fn blob_of(
    repository: &GitTree,
    path: &[u8],
    id: &str,
    options: &Options,
) -> std::io::Result<Option<Vec<u8>>> {
    let blob = repository.blob(id, options.limits.file_bytes)?;
    let needs_proof = blob.is_some() && options.policy.hides_files();
    Ok(if needs_proof && !repository.had_blob(path, id)? {
        None
    } else {
        blob
    })
}
