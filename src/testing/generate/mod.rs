//! Random test cases for patch parsers and appliers: files before, a patch, and files after.
//!
//! A case is made from an edit, and both the patch and the expected files are written from that edit by this
//! module alone, so they are a second opinion on hunkit's own parser and applier too.
//!
//! ```
//! use hunkit::{Format, generate::Case};
//!
//! let case = Case::from_seed(7, Format::Unified, false);
//! assert!(!case.patch.is_empty() && !case.counts.is_empty());
//! ```
//!
//! In a fuzz target, take a [`Case`] as the input: it implements [`Arbitrary`], as V4A or a unified diff with no
//! mistake. For the other formats, and for mistakes, take a seed.

mod binary;
mod render;
mod repairable;
mod replacements;
mod scenario;
pub(crate) mod section;
mod simpler;
mod style;
mod unified;
mod whole;

use crate::patch::{Format, Mode, Operation};
use crate::testing::random::Random;
use arbitrary::{Arbitrary, Unstructured};
use scenario::Scenario;
use serde::Serialize;
use std::collections::BTreeMap;

/// A case is made of strings, so this stands for a byte that is not UTF-8. Only the command's own cases have it.
const STAND_IN: &str = "\u{F8E9}";

pub(crate) fn raw(text: &str) -> Vec<u8> {
    bstr::ByteSlice::replace(text.as_bytes(), STAND_IN, b"\xE9")
}

/// git counts these, but applies them only with more than the patch and the files.
pub(crate) const ONLY_FOR_PARSERS: [&str; 3] = ["binary_notice", "submodule", "no_context"];

/// The name of each shape that a case can have, apart from its mistake.
pub fn shapes() -> Vec<&'static str> {
    let others = "add delete move copy type_change no_hunks several_files several_hunks edit_at_end marker_within_hunk repeated_blocks \
        anchor anchored_insertion stacked_anchors";
    let by_text = [
        section::HEADER_SHAPES,
        section::NAME_SHAPES,
        section::LINE_SHAPES,
    ]
    .into_iter()
    .flatten()
    .map(|(name, _)| *name);
    others
        .split(' ')
        .chain(by_text)
        .chain(style::TRAITS.iter().map(|(_, name)| *name))
        .collect()
}

/// A mistake that models make.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, serde::Deserialize)]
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
    /// Blank context lines that the file lacks end the hunk.
    Padded,
    /// The context leaves out blank lines.
    BlanksLost,
    /// The first line of context is not the file's.
    EdgeInvented,
    /// One word of an outer line of context is wrong.
    Misquoted,
    /// The context jumps over lines.
    Skipped,
    /// Two hunks are written as one.
    Fused,
    /// The whole hunk is a level further left.
    Shifted,
    /// Context lacks the space that marks it.
    Unspaced,
    /// The anchor has the right name and the wrong parameters.
    AnchorMisquoted,
    /// The patch has been applied before.
    Retry,
    /// A line that the patch removes has been changed since.
    Stale,
    /// A new line is marked as context.
    PlusLost,
    /// The file is indented with tabs, and the patch with four spaces for each.
    SpacesForTabs,
    /// Only the first line has lost its indentation.
    FirstLineFlush,
    /// The old and new lines have a viewer's numbers.
    LineNumbers,
    /// Quotes are escaped once too often.
    Escaped,
    /// The file has a no-break space where the patch has a plain one.
    NoBreakSpace,
    /// A line is changed, but written as context.
    ChangeUnmarked,
    /// The hunk's place has been deleted since.
    TargetGone,
    /// A line has been put among those that the patch removes.
    LineWedged,
}

impl Mistake {
    /// Whether it leaves no doubt about the edit, so that an applier which repairs may give the files that were meant.
    pub fn is_slip(self) -> bool {
        use Mistake::*;
        matches!(
            self,
            Padded
                | BlanksLost
                | EdgeInvented
                | Misquoted
                | Skipped
                | Fused
                | Shifted
                | Unspaced
                | AnchorMisquoted
                | SpacesForTabs
                | FirstLineFlush
                | LineNumbers
                | Escaped
                | NoBreakSpace
        )
    }

    /// Whether the patch's text alone shows it, so that a parser should refuse.
    pub fn is_malformed(self) -> bool {
        matches!(
            self,
            Mistake::LostPrefix | Mistake::CutOff | Mistake::Unspaced
        )
    }

    fn name(self) -> &'static str {
        match self {
            Mistake::WrongCounts => "wrong_counts",
            Mistake::LostPrefix => "lost_prefix",
            Mistake::CutOff => "cut_off",
            Mistake::InventedContext => "invented_context",
            Mistake::Padded => "padded",
            Mistake::BlanksLost => "blanks_lost",
            Mistake::EdgeInvented => "edge_invented",
            Mistake::Misquoted => "misquoted",
            Mistake::Skipped => "skipped",
            Mistake::Fused => "fused",
            Mistake::Shifted => "shifted",
            Mistake::Unspaced => "unspaced",
            Mistake::AnchorMisquoted => "anchor_misquoted",
            Mistake::Retry => "retry",
            Mistake::Stale => "stale",
            Mistake::PlusLost => "plus_lost",
            Mistake::SpacesForTabs => "spaces_for_tabs",
            Mistake::FirstLineFlush => "first_line_flush",
            Mistake::LineNumbers => "line_numbers",
            Mistake::Escaped => "escaped",
            Mistake::NoBreakSpace => "no_break_space",
            Mistake::ChangeUnmarked => "change_unmarked",
            Mistake::TargetGone => "target_gone",
            Mistake::LineWedged => "line_wedged",
        }
    }
}

/// What the generator did to one file, by its own count.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, serde::Deserialize)]
#[non_exhaustive]
pub struct Count {
    /// What happens to the file.
    pub op: Operation,
    /// Its path; the destination of a move.
    pub path: String,
    /// The lines that were added. In blocks and edits, which mark none, a reader may find fewer.
    pub added: usize,
    /// The lines that were removed, likewise. V4A does not list those of a deleted file.
    pub removed: usize,
    /// The source of a move or copy.
    pub from: Option<String>,
    /// A binary file has no lines to count.
    pub is_binary: bool,
    /// The mode before, such as `100644`, if the patch states it.
    pub old_mode: Option<String>,
    /// The mode after, likewise.
    pub new_mode: Option<String>,
    /// In a unified diff, each hunk's old start and count, and new start and count.
    pub hunks: Vec<[usize; 4]>,
}

impl Count {
    fn of_lines(op: Operation, path: String, added: usize, removed: usize) -> Self {
        Self {
            op,
            path,
            added,
            removed,
            from: None,
            is_binary: false,
            old_mode: None,
            new_mode: None,
            hunks: Vec::new(),
        }
    }
}

/// One test case.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct Case {
    /// The format of `patch`.
    pub format: Format,
    /// Paths and contents before.
    pub before: BTreeMap<String, String>,
    /// The patch.
    pub patch: String,
    /// Paths and contents as the patch's author meant them to be.
    pub after: BTreeMap<String, String>,
    /// The paths of `before` that are no ordinary files. A link's content is its target.
    pub modes_before: BTreeMap<String, Mode>,
    /// The same for `after`.
    pub modes_after: BTreeMap<String, Mode>,
    /// False for a case that only a parser can be held to: a submodule, a binary file with no data, or no context.
    pub can_apply: bool,
    /// The mistake that was put in, if any.
    pub mistake: Option<Mistake>,
    /// Whether the mistake means that the patch should be refused, leaving `before`.
    pub must_refuse: bool,
    /// The awkward things that the case has, such as `crlf` or `stacked_anchors`, in order.
    pub features: Vec<&'static str>,
    /// The same, each as often as it occurs.
    #[serde(skip)]
    pub(crate) shapes: Vec<&'static str>,
    /// One for each section of the patch, in order.
    pub counts: Vec<Count>,
    /// A case for repair has none, and is as small as it gets.
    #[serde(skip)]
    scenario: Option<Scenario>,
}

impl Case {
    /// The case for `seed`. With `mistakes`, about two cases in three have one. Operations are written as V4A.
    pub fn from_seed(seed: u64, format: Format, mistakes: bool) -> Self {
        Self::from_seed_without(seed, format, mistakes, &[])
    }

    /// The same, with none of these [`shapes`].
    pub fn from_seed_without(seed: u64, format: Format, mistakes: bool, skipped: &[&str]) -> Self {
        Self::drawn(seed, format, mistakes, &[skipped, &["not_utf8"]].concat())
    }

    pub(crate) fn drawn(seed: u64, format: Format, mistakes: bool, skipped: &[&str]) -> Self {
        const MOST_DRAWS: usize = 2000;
        let mut random = Random(seed);
        let format = if format == Format::Ops {
            Format::V4a
        } else {
            format
        };
        if mistakes && Random(!seed).below(3) == 0 {
            return repairable::case(&mut random, format);
        }
        let mut cases = (0..MOST_DRAWS)
            .map(|_| Scenario::new(&mut |bound| random.below(bound), format, mistakes).into_case());
        cases
            .find(|case| {
                !case
                    .features
                    .iter()
                    .any(|feature| skipped.contains(feature))
            })
            .unwrap_or_else(|| Self::plainest(format))
    }

    /// One line of one file is replaced. As a unified diff, it is exactly what git writes.
    pub fn plainest(format: Format) -> Self {
        Scenario::plainest(format).into_case()
    }

    /// The files that a right applier which does not repair leaves.
    pub fn expected(&self) -> &BTreeMap<String, String> {
        if self.must_refuse {
            &self.before
        } else {
            &self.after
        }
    }

    /// Cases that are each one step simpler, for shrinking a failure.
    pub fn simpler(&self) -> impl Iterator<Item = Case> + use<> {
        let simpler = self.scenario.as_ref().map(Scenario::simpler);
        simpler.into_iter().flatten().map(Scenario::into_case)
    }
}

impl<'a> Arbitrary<'a> for Case {
    fn arbitrary(input: &mut Unstructured<'a>) -> arbitrary::Result<Self> {
        let format = if input.arbitrary()? {
            Format::Unified
        } else {
            Format::V4a
        };
        let case = Scenario::new(
            &mut |bound| input.choose_index(bound).unwrap_or(0),
            format,
            false,
        )
        .into_case();
        Ok(if case.features.contains(&"not_utf8") {
            Self::plainest(format)
        } else {
            case
        })
    }
}
