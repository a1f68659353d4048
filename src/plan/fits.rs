//! Which version of a file an edit was written for: the base, or today's.

use crate::text::path::SharedPath;
use crate::tree::content::Content;
use std::collections::BTreeMap;

/// How well a file's sections fit one version of it, from worst to best.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Grade {
    Misfit,
    Doubtful,
    Repaired,
    Exact,
}

pub(super) struct Fit {
    pub grade: Grade,
    pub result: Option<Content>,
}

/// For each edited file whose base is not today's file.
pub(super) type Fits = BTreeMap<SharedPath, Fit>;

pub(super) enum Choice {
    /// The base plays no part.
    Today,
    /// The edit is made in the base, and the merge must give this content, as the edit does on today's file.
    Both(Content),
}

/// A file that has none is edited in its base, and merged.
pub(super) type Choices = BTreeMap<SharedPath, Choice>;

/// The better fit wins. If neither is good, it is today's file that a refusal must quote.
pub(super) fn choose(in_base: &Fits, mut in_today: Fits) -> Choices {
    let choice = |(path, base): (&SharedPath, &Fit)| {
        let today = in_today.remove(path).unwrap_or(Fit {
            grade: Grade::Misfit,
            result: None,
        });
        let choice = match base.grade.cmp(&today.grade) {
            std::cmp::Ordering::Greater => return None,
            std::cmp::Ordering::Equal if base.grade > Grade::Misfit => Choice::Both(today.result?),
            _ => Choice::Today,
        };
        Some((path.clone(), choice))
    };
    in_base.iter().filter_map(choice).collect()
}
