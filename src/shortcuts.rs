//! How much work the readers may skip.

/// All three must give the same tree, which the fuzzers check.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Shortcuts {
    /// The V4A grammar runs on the full text, and nom reads every header of a unified diff.
    None,
    Usual,
    /// As usual, but a V4A skeleton is split wherever it can be.
    Most,
}
