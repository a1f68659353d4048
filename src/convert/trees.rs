//! The patch between two trees.

use super::{Rewrite, Settings, write_outcome};
use crate::plan::{Change, Guarded, Outcome, Step};
use crate::report::{Format, Grading, Refusal, Report, Totals};
use crate::tree::Replacement;
use foldhash::HashSet;

/// `keeps` says which paths to compare.
pub(crate) fn diff(
    [old, new]: [Guarded<'_>; 2],
    keeps: &dyn Fn(&[u8]) -> bool,
    to: Format,
    settings: &Settings<'_>,
    grading: Grading<'_>,
) -> Result<Rewrite, Refusal> {
    let replacements = differences(old, new, keeps)?;
    let changes = replacements
        .iter()
        .cloned()
        .flat_map(Change::of_one_path)
        .collect();
    let outcome = Outcome {
        intents: Vec::new(),
        paths: Vec::new(),
        needs_ids: true,
        changes,
        replacements,
        prunes_folders: false,
    };
    let mut problems = Vec::new();
    let written = write_outcome(&outcome, to, settings, &mut problems);
    grading.grade(&mut problems);
    let paths: HashSet<_> = written.stats.iter().map(|stat| &stat.path).collect();
    let totals = Totals::of(paths.len(), &written.stats);
    Rewrite::unless_refused(
        written.text,
        Report::new(Some(to), written.stats, totals, problems),
    )
}

fn differences(
    old: Guarded<'_>,
    new: Guarded<'_>,
    keeps: &dyn Fn(&[u8]) -> bool,
) -> Step<Vec<Replacement>> {
    let mut paths = old.walk(b"", usize::MAX, false)?;
    paths.extend(new.walk(b"", usize::MAX, false)?);
    paths.sort();
    paths.dedup();
    old.check_whole(&paths).and(new.check_whole(&paths))?;
    let mut replacements = Vec::new();
    // No patch may name hunkit's own temporary files.
    for path in paths.iter().filter(|path| {
        keeps(path)
            && !crate::text::path::split(path)
                .1
                .starts_with(crate::text::path::TEMPORARY_PREFIX.as_bytes())
    }) {
        let (before, after) = (old.file(path)?, new.file(path)?);
        if !Replacement::are_same(before.as_ref(), after.as_ref()) {
            replacements.push(Replacement {
                path: path[..].into(),
                before,
                after,
            });
        }
    }
    Ok(replacements)
}
