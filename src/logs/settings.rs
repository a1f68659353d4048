//! What replaying a log depends on.

use crate::patch::Patch;
use crate::tree::Tree;
use crate::{plan, reply};

/// One call that edits, before it is replayed.
#[cfg_attr(not(feature = "cli"), expect(dead_code))]
pub(crate) struct Seen<'s> {
    /// Its line or item in the log.
    pub entry: usize,
    pub id: &'s str,
    pub patch: &'s Patch<'static>,
    /// The files as the calls before it left them.
    pub files: &'s dyn Tree,
}

#[derive(Clone, Copy)]
pub(crate) struct Settings<'s> {
    pub reading: reply::Settings<'s>,
    pub planning: plan::Settings<'s>,
    /// Lines of context in the diffs.
    pub context: usize,
    /// Whether the user wants a file.
    pub keeps: &'s dyn Fn(&[u8]) -> bool,
    /// Whether to keep each call with its diff. That takes memory for every call.
    pub lists_calls: bool,
    /// Whether the input is known to be a log. If not, a model may have written it, and each edit keeps its doubts.
    pub is_trusted: bool,
    pub observer: Option<&'s dyn Fn(Seen<'_>)>,
}
