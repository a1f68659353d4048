//! A case as the command runs it: in bytes, from the generator, a repository or a saved finding.

use super::generate::section::Section;
use super::generate::{Case, Count, Mistake, raw};
use crate::patch::{Format, Mode, Operation};
use base64::prelude::{BASE64_STANDARD, Engine};
use serde::{Deserialize, Serialize};
use std::collections::BTreeMap;

/// In JSON it is base 64, so that no checkout changes its line endings.
#[derive(Clone, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(into = "String", try_from = "String")]
pub(crate) struct Bytes(pub Vec<u8>);

impl From<Bytes> for String {
    fn from(bytes: Bytes) -> Self {
        BASE64_STANDARD.encode(bytes.0)
    }
}

impl TryFrom<String> for Bytes {
    type Error = base64::DecodeError;

    fn try_from(text: String) -> Result<Self, Self::Error> {
        BASE64_STANDARD.decode(text).map(Self)
    }
}

pub(crate) type Files = BTreeMap<String, (Mode, Bytes)>;

/// One section of a commit, with its file before and after.
#[derive(Clone)]
pub(super) struct Part {
    pub section: Section,
    pub count: Count,
    pub files: [Option<(Mode, Bytes)>; 2],
}

#[derive(Clone, Default)]
enum Source {
    #[default]
    Saved,
    Generated(Box<Case>),
    /// With whether the parts have their files.
    Commit(Vec<Part>, bool),
}

#[derive(Clone, Serialize, Deserialize)]
pub(crate) struct Sample {
    pub format: Format,
    pub patch: Bytes,
    pub before: Files,
    pub after: Files,
    pub mistake: Option<Mistake>,
    pub must_refuse: bool,
    pub counts: Vec<Count>,
    /// Sorted, each as often as it occurs.
    #[serde(skip)]
    pub shapes: Vec<&'static str>,
    #[serde(skip)]
    source: Source,
}

impl From<Case> for Sample {
    fn from(case: Case) -> Self {
        let files = |texts: &BTreeMap<String, String>, modes: &BTreeMap<String, Mode>| {
            texts
                .iter()
                .map(|(path, text)| {
                    (
                        path.clone(),
                        (*modes.get(path).unwrap_or(&Mode::File), Bytes(raw(text))),
                    )
                })
                .collect()
        };
        Self {
            format: case.format,
            patch: Bytes(raw(&case.patch)),
            before: files(&case.before, &case.modes_before),
            after: files(&case.after, &case.modes_after),
            mistake: case.mistake,
            must_refuse: case.must_refuse,
            counts: case.counts.clone(),
            shapes: case.shapes.clone(),
            source: Source::Generated(case.into()),
        }
    }
}

impl Sample {
    pub(super) fn of_commit(parts: Vec<Part>, has_files: bool) -> Self {
        let (mut before, mut after) = (Files::new(), Files::new());
        for Part {
            count,
            files: [old, new],
            ..
        } in &parts
        {
            let source = count.from.as_ref().unwrap_or(&count.path);
            before.extend(old.clone().map(|old| (source.clone(), old)));
            after.extend(new.clone().map(|new| (count.path.clone(), new)));
        }
        // A copy's source stays, unless another section changes it.
        let is_changed = |path: &String| {
            parts.iter().any(|Part { count, .. }| {
                count.op != Operation::Copy && count.from.as_ref().unwrap_or(&count.path) == path
            })
        };
        after.extend(
            before
                .clone()
                .into_iter()
                .filter(|(path, _)| !is_changed(path)),
        );
        let mut shapes: Vec<_> = parts
            .iter()
            .flat_map(|part| part.section.shapes(&part.count))
            .collect();
        shapes.extend(parts.iter().skip(1).map(|_| "several_files"));
        shapes.sort_unstable();
        Self {
            format: Format::Unified,
            patch: Bytes(parts.iter().flat_map(|part| part.section.text()).collect()),
            counts: parts.iter().map(|part| part.count.clone()).collect(),
            mistake: None,
            must_refuse: false,
            before,
            after,
            shapes,
            source: Source::Commit(parts, has_files),
        }
    }

    pub fn features(&self) -> Vec<&'static str> {
        let mut features = self.shapes.clone();
        features.dedup();
        features
    }

    /// Samples that are each one step simpler. The larger steps come first.
    pub fn simpler(&self) -> Box<dyn Iterator<Item = Sample> + '_> {
        let (parts, has_files) = match &self.source {
            Source::Saved => return Box::new(std::iter::empty()),
            Source::Generated(case) => return Box::new(case.simpler().map(Sample::from)),
            Source::Commit(parts, has_files) => (parts, *has_files),
        };
        let without = |length: usize| {
            let sizes = std::iter::successors(Some(length / 2), |size| Some(size / 2))
                .take_while(|&size| size > 0);
            sizes.flat_map(move |size| {
                (0..length)
                    .step_by(size)
                    .map(move |start| start..length.min(start + size))
            })
        };
        let fewer_parts =
            without(parts.len()).map(|gone| [&parts[..gone.start], &parts[gone.end..]].concat());
        // An applier's file would no longer be known without all its hunks.
        let hunks = if parts.len() == 1 && !has_files {
            parts[0].section.hunks.len()
        } else {
            0
        };
        let fewer_hunks = without(hunks).map(|gone| {
            let mut part = parts[0].clone();
            part.section.hunks.drain(gone);
            part.count = part
                .section
                .count(part.count.op, part.count.from, part.count.path);
            vec![part]
        });
        Box::new(
            fewer_parts
                .chain(fewer_hunks)
                .map(move |parts| Self::of_commit(parts, has_files)),
        )
    }
}
