//! Random test cases for patch parsers and appliers: files before, a patch, and files after.
//!
//! A case is made from an edit, and both the patch and the expected files are written from that edit by this
//! module alone, so they are a second opinion on hunkit's own parser and applier too.
//!
//! ```
//! use hunkit::{Format, generate::Case};
//!
//! let case = Case::from_seed(7, Format::Unified, false);
//! assert!(case.patch.starts_with("diff --git ") && case.before != case.after);
//! ```
//!
//! In a fuzz target, take a [`Case`] as the input: it implements [`Arbitrary`], always without mistakes.

mod render;
mod scenario;

use crate::patch::Format;
use crate::testing::random::Random;
use arbitrary::{Arbitrary, Unstructured};
use scenario::Scenario;
use serde::Serialize;
use std::collections::BTreeMap;

/// A mistake that models make.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Mistake {
    /// An `@@` line claims too few lines. The patch should still apply whole.
    WrongCounts,
    /// An added line lacks its `+`.
    LostPrefix,
    /// The patch stops in the middle of a hunk.
    CutOff,
    /// A context line is not in the file.
    InventedContext,
}

/// One test case.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct Case {
    /// The format of `patch`: V4A or unified.
    pub format: Format,
    /// Paths and contents before.
    pub before: BTreeMap<String, String>,
    /// The patch.
    pub patch: String,
    /// Paths and contents as the patch's author meant them to be.
    pub after: BTreeMap<String, String>,
    /// The mistake that was put in, if any.
    pub mistake: Option<Mistake>,
    /// Whether the mistake means that the patch should be refused, leaving `before`.
    pub must_refuse: bool,
    /// The awkward things that the case has, such as `crlf` or `stacked_anchors`, in order.
    pub features: Vec<&'static str>,
    #[serde(skip)]
    scenario: Scenario,
}

impl Case {
    /// The case for `seed`. With `mistakes`, about half of all cases have one. Operations are written as V4A.
    pub fn from_seed(seed: u64, format: Format, mistakes: bool) -> Self {
        let mut random = Random(seed);
        Scenario::new(
            &mut |bound| random.below(bound),
            format == Format::Unified,
            mistakes,
        )
        .into_case()
    }

    /// Cases that are each one step simpler, for shrinking a failure.
    pub fn simpler(&self) -> impl Iterator<Item = Case> + use<> {
        self.scenario.simpler().into_iter().map(Scenario::into_case)
    }
}

impl<'a> Arbitrary<'a> for Case {
    fn arbitrary(input: &mut Unstructured<'a>) -> arbitrary::Result<Self> {
        let is_unified = input.arbitrary()?;
        Ok(Scenario::new(
            &mut |bound| input.choose_index(bound).unwrap_or(0),
            is_unified,
            false,
        )
        .into_case())
    }
}
