//! The closest existing path to one that is missing.

use super::Guarded;
use crate::report::Format;
use crate::text::{path, plural, shown};
use bstr::ByteSlice;

/// A large tree is sampled from the top down, so that a refusal stays quick.
const MOST_ENTRIES: usize = 20_000;
/// Comparing names is quadratic in their length, so a patch gets only so many pairs of characters.
const MOST_COMPARISONS: usize = 30_000_000;
/// Looking at a name costs about as much as this many.
const COST_OF_A_NAME: usize = 100;

#[derive(Default)]
pub(super) struct Suggester {
    paths: Option<Vec<Vec<u8>>>,
    comparisons: usize,
}

impl Suggester {
    /// What to do about a path that does not exist.
    pub fn help(&mut self, files: Guarded<'_>, missing: &[u8], format: Option<Format>) -> String {
        let may_be_named = |path: &Vec<u8>| files.admit(path).is_ok();
        let Some(closest) = self.closest(files, missing).filter(may_be_named) else {
            return "give the path relative to the root; to create the file, add it instead".into();
        };
        let help = format!("the closest path that exists is `{}`", shown(&closest));
        let extra = missing
            .strip_suffix(&closest[..])
            .and_then(|start| start.strip_suffix(b"/"));
        match extra {
            Some(folders) if format.is_some_and(Format::has_prefixes) => {
                let count = path::names(folders).count();
                format!(
                    "{help}; strip {} more, with `-p {count}`, or `-p {}` if the names begin with `a/` and `b/`",
                    plural(count, "folder"),
                    count + 1
                )
            }
            _ => help,
        }
    }

    fn closest(&mut self, files: Guarded<'_>, missing: &[u8]) -> Option<Vec<u8>> {
        if self.comparisons > MOST_COMPARISONS {
            return None;
        }
        let (folder, name) = path::split(missing);
        let siblings = files.tree.list(folder).unwrap_or_default();
        let siblings: Vec<_> = siblings
            .iter()
            .map(|sibling| path::join(folder, sibling))
            .collect();
        let paths = self
            .paths
            .get_or_insert_with(|| files.walk(b"", MOST_ENTRIES, false).unwrap_or_default());
        let name = name.to_str_lossy().to_lowercase();
        let comparisons = &mut self.comparisons;
        let scored = siblings
            .iter()
            .chain(paths.iter())
            .filter(|path| *path != missing)
            .map(|path| {
                let other = path::split(path).1.to_str_lossy().to_lowercase();
                let is_too_unlike =
                    5 * name.len().min(other.len()) < 3 * name.len().max(other.len());
                *comparisons += COST_OF_A_NAME;
                let likeness = if is_too_unlike || *comparisons > MOST_COMPARISONS {
                    f64::from(name == other)
                } else {
                    *comparisons += name.len() * other.len();
                    strsim::normalized_damerau_levenshtein(&name, &other)
                };
                let folders = path::names(path::split(path).0)
                    .rev()
                    .zip(path::names(folder).rev());
                (
                    (likeness * 100.0) as usize,
                    folders.take_while(|(a, b)| a == b).count(),
                    std::cmp::Reverse((path.len(), path)),
                )
            });
        scored
            .max()
            .filter(|(likeness, ..)| *likeness >= 60)
            .map(|(.., path)| path.0.1.clone())
    }
}
