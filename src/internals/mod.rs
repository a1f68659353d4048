//! Hooks for this project's own tests, fuzzers and benchmarks. Not part of the API: anything here may change.

pub mod workload;

use crate::ast::{Binary, BinaryBlock, Header};
use crate::parse::Parser;
use crate::shortcuts::Shortcuts;
use crate::{Code, FilePatch, Operation, Options, Patch, unified};

pub use crate::scan::every_kernel;

/// As [`parse`](crate::parse), without shortcuts: the V4A grammar runs on the full text, and nom reads every header.
pub fn parse_uncut<'a>(reply: &'a [u8], options: &Options) -> Patch<'a> {
    Parser { options, shortcuts: Shortcuts::None }.parse(reply)
}

/// As [`parse`](crate::parse), with the V4A skeleton split wherever it can be.
pub fn parse_in_pieces<'a>(reply: &'a [u8], options: &Options) -> Patch<'a> {
    Parser { options, shortcuts: Shortcuts::Most }.parse(reply)
}

/// The command and the input of a code's documented example.
pub fn example(code: Code) -> (&'static str, &'static str) {
    code.example()
}

/// A git diff that gives `path` a binary block holding `data`, whatever that is and whatever size is `claimed`.
pub fn binary_diff(path: &str, data: &[u8], is_delta: bool, claimed: usize) -> Vec<u8> {
    let block = BinaryBlock { is_delta, inflated_size: claimed, ..unified::binary::literal(data) };
    let binary = Some(Box::new(Binary { forward: Some(block), ..Binary::default() }));
    unified::write::diff(&[FilePatch {
        binary,
        ..FilePatch::new(Operation::Update, path.as_bytes().into(), Header::Git, 0..0)
    }])
}

/// A diagnostic as a terminal shows it.
#[cfg(feature = "cli")]
pub fn annotated(problem: &crate::Diagnostic) -> String {
    crate::cli::annotated(problem, "patch")
}
