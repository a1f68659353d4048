//! Hooks for this project's own tests, fuzzers and benchmarks. Not part of the API: anything here may change.

pub mod workload;

use crate::parse::Parser;
use crate::{Code, Options, Patch};

pub use crate::scan::every_kernel;

/// As [`parse`](crate::parse), with the V4A grammar run on the full text and not on its skeleton.
pub fn parse_uncut<'a>(reply: &'a [u8], options: &Options) -> Patch<'a> {
    Parser { options, uncut: true }.parse(reply)
}

/// The command and the input of a code's documented example.
pub fn example(code: Code) -> (&'static str, &'static str) {
    code.example()
}
