//! V4A: reading through the pest grammar, the stricter syntax of the reference tools, and writing.

mod build;
mod skeleton;
pub(crate) mod strict;
pub(crate) mod write;

pub(crate) use build::{Region, read};

pub(crate) const BEGIN: &str = "*** Begin Patch";
pub(crate) const END: &str = "*** End Patch";
pub(crate) const ADD: &str = "*** Add File:";
pub(crate) const DELETE: &str = "*** Delete File:";
pub(crate) const UPDATE: &str = "*** Update File:";
pub(crate) const MOVE: &str = "*** Move to:";
pub(crate) const END_OF_FILE: &str = "*** End of File";

/// Whether the line, with its padding gone, opens a section.
pub(crate) fn is_section_header(line: &[u8]) -> bool {
    [UPDATE, ADD, DELETE].iter().any(|marker| line.starts_with(marker.as_bytes()))
}

mod grammar {
    #[derive(pest_derive::Parser)]
    #[grammar = "../grammars/v4a.pest"]
    pub(super) struct Grammar;
}
