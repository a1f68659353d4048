//! `hunkit diff`.

use super::Exit;
use super::flags::{self, Output, Sizes, Writing};
use super::io::{self, Trouble};
use crate::text::path;
use crate::{Format, MemoryTree};
use std::path::{Path, PathBuf};

#[derive(clap::Args)]
pub(super) struct Args {
    /// The file or folder as it is; a file's path becomes the patch's
    old: PathBuf,
    /// The file or folder as it should be, or `-` for standard input
    new: PathBuf,
    /// The format to write
    #[arg(long, default_value = "unified", value_parser = flags::format(flags::FORMATS))]
    to: Format,
    #[command(flatten)]
    writing: Writing,
    #[command(flatten)]
    output: Output,
    #[command(flatten)]
    sizes: Sizes,
}

pub(super) fn run(args: &Args) -> Exit {
    let options = args.writing.options(args.sizes.options());
    let rewrite = match (args.old.is_dir(), args.new.is_dir()) {
        (true, true) => crate::diff(
            &io::open_root(&args.old)?,
            &io::open_root(&args.new)?,
            args.to,
            &options,
        ),
        (false, false) => {
            let is_absent = |file: &Path| file == Path::new("/dev/null");
            let name = name_in_patch(if is_absent(&args.old) || args.old == Path::new("-") {
                &args.new
            } else {
                &args.old
            });
            let tree = |file: &Path| -> Result<MemoryTree, Trouble> {
                let content = (!is_absent(file))
                    .then(|| io::read(Some(file), options.limits.capped().file_bytes))
                    .transpose()?;
                Ok(content
                    .into_iter()
                    .map(|content| (&name, content))
                    .collect())
            };
            crate::diff(&tree(&args.old)?, &tree(&args.new)?, args.to, &options)
        }
        (is_old, _) => {
            let (folder, other) = if is_old {
                (&args.old, &args.new)
            } else {
                (&args.new, &args.old)
            };
            return Err(Trouble(format!(
                "{} is a folder and {} is not; give two files or two folders",
                folder.display(),
                other.display()
            )));
        }
    };
    args.output.finish_rewrite(None, rewrite)
}

/// The path from the working folder, or the bare name of a file outside it.
fn name_in_patch(file: &Path) -> Vec<u8> {
    let here = std::env::current_dir().unwrap_or_default();
    let names: Vec<_> = file
        .strip_prefix(here)
        .unwrap_or(file)
        .iter()
        .map(|name| name.as_encoded_bytes())
        .collect();
    let relative = names.join(&b'/');
    let inside = path::checked(&relative, None)
        .ok()
        .filter(|inside| !path::is_absolute(inside));
    inside.map_or_else(|| path::split(&relative).1.to_vec(), Into::into)
}
