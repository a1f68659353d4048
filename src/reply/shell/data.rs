//! The words and texts that commands are given, and what a script is found to do with them.

use crate::reply::finding::{Finding, How};
use std::ops::Range;

#[derive(Clone, Default)]
pub(super) struct Word {
    pub text: Vec<u8>,
    /// Whether the shell would put something else in its place.
    pub is_computed: bool,
}

/// Text that stands in the script as it is, or that had to be taken out of it.
#[derive(Clone)]
pub(in crate::reply) enum Text {
    Within(Range<usize>),
    Own(Vec<u8>),
}

impl Text {
    pub fn bytes<'t>(&'t self, script: &'t [u8]) -> &'t [u8] {
        match self {
            Text::Within(range) => &script[range.clone()],
            Text::Own(bytes) => bytes,
        }
    }

    pub(super) fn detach(&mut self, script: &[u8]) {
        if let Text::Within(range) = self {
            *self = Text::Own(script[range.clone()].to_vec());
        }
    }
}

/// Text that a command reads or writes.
#[derive(Clone)]
pub(in crate::reply) struct Data {
    pub text: Text,
    /// Whether a delimiter shows that it is whole.
    pub is_closed: bool,
    /// Whether the shell would expand something in it.
    pub is_expanded: bool,
    /// The file that the script saved it as.
    pub file: Option<Vec<u8>>,
}

pub(in crate::reply) enum Event {
    Apply(Data, How),
    Found(Finding<'static>),
}
