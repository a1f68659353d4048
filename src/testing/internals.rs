//! Hooks for this project's own bindings, tests, fuzzers and benchmarks. Not part of the API: anything here may change.

pub use super::workload;
pub use crate::api::{Job, judge_row, pieces_after_diff, plan_and_save};
pub use crate::outline::ROOMY_STACK;
#[cfg(feature = "cli")]
pub use crate::pipeline::batch::Summary;
pub use crate::pipeline::row::{Emit, Row};
pub use crate::text::scan::{by_kernel, every_kernel, kernel_name};
pub use crate::tree::content::Part;

use crate::api::Options;
use crate::formats::unified;
use crate::formats::v4a::Cutting;
use crate::patch::{Binary, BinaryBlock, FilePatch, Patch, Semantics};
use crate::plan::Change;
use crate::report::{Code, Operation};
use crate::text::diff;
use crate::tree::File;

fn parse_cut<'a>(reply: &'a [u8], options: &Options, cutting: Cutting) -> Patch<'a> {
    let mut settings = options.settings();
    settings.reading.cutting = cutting;
    crate::pipeline::input::read(reply, &settings)
}

/// As [`parse`](crate::parse), with the V4A grammar run on the full text and not on its skeleton.
pub fn parse_uncut<'a>(reply: &'a [u8], options: &Options) -> Patch<'a> {
    parse_cut(reply, options, Cutting::Nothing)
}

/// The same, with the V4A skeleton split wherever it can be.
pub fn parse_in_pieces<'a>(reply: &'a [u8], options: &Options) -> Patch<'a> {
    parse_cut(reply, options, Cutting::SmallestPieces)
}

/// The same, with the V4A skeleton never split.
pub fn parse_in_one_piece<'a>(reply: &'a [u8], options: &Options) -> Patch<'a> {
    parse_cut(reply, options, Cutting::OnePiece)
}

/// In how many places two lists of lines differ.
pub fn count_edits(old: &[String], new: &[String]) -> usize {
    let whole = diff::Edit {
        old: 0..old.len(),
        new: 0..new.len(),
    };
    diff::between(
        |line| old[line].as_bytes(),
        |line| new[line].as_bytes(),
        whole,
    )
    .len()
}

/// What `stat --numstat` prints for a large file, counted through windows of this size, unless it must be read whole.
#[cfg(all(feature = "cli", unix))]
pub fn numstat_in_windows(
    reply: &[u8],
    window: usize,
    threads: u64,
    options: &Options,
) -> Option<Vec<u8>> {
    let read_at = |buffer: &mut [u8], at: u64| {
        buffer.copy_from_slice(reply.get(at as usize..)?.get(..buffer.len())?);
        Some(())
    };
    crate::reply::windows::count(
        &read_at,
        reply.len() as u64,
        window,
        threads,
        &options.reading(),
    )
}

/// The same, from a parsed patch.
#[cfg(feature = "cli")]
pub fn numstat(patch: &Patch<'_>) -> Vec<u8> {
    let mut lines = Vec::new();
    for file in patch.files() {
        crate::patch::count::numstat(&mut lines, file, file.removed());
    }
    lines
}

/// The command and the input of a code's documented example.
pub fn example(code: Code) -> (&'static str, &'static str) {
    code.example()
}

/// A git diff that gives `path` a binary block holding `data`, whatever that is and whatever size is `claimed`.
pub fn binary_diff(path: &str, data: &[u8], is_delta: bool, claimed: usize) -> Vec<u8> {
    let block = BinaryBlock {
        is_delta,
        inflated_size: claimed,
        ..unified::binary::literal(data)
    };
    let binary = Some(Box::new(Binary {
        forward: Some(block),
        ..Binary::default()
    }));
    unified::write::diff(
        &[FilePatch {
            binary,
            ..FilePatch::new(
                Operation::Update,
                path.as_bytes().into(),
                Semantics::GIT_DIFF,
                0..0,
            )
        }],
        |_| false,
    )
}

/// A diagnostic as a terminal shows it.
#[cfg(feature = "cli")]
pub fn annotated(problem: &crate::report::Diagnostic) -> String {
    crate::report::render::annotated(problem, "patch")
}

/// What a change leaves in its file, if that is held as pieces of `source`.
pub fn parts<'c>(change: &'c Change, source: &File) -> Option<Vec<Part<'c>>> {
    change.new.as_ref()?.content.parts_of(&source.content)
}
