//! Reads whole lines, a few megabytes at a time.

use super::input::{Input, unreadable};
use crate::cli::io::Trouble;
use std::io::Read;

const ROUND_BYTES: usize = 2 << 20;

/// Whole lines. The buffer is longer than they are, so that it need not be cleared between rounds.
#[derive(Default)]
pub(super) struct Round {
    buffer: Vec<u8>,
    length: usize,
}

impl Round {
    pub fn bytes(&self) -> &[u8] {
        &self.buffer[..self.length]
    }
}

pub(super) struct Reader {
    input: Input,
    /// The start of a line that the last round could not finish.
    unfinished: Vec<u8>,
    longest: usize,
}

impl Reader {
    pub fn new(input: Input, longest: usize) -> Self {
        Self {
            input,
            unfinished: Vec::new(),
            longest,
        }
    }

    /// Returns as soon as there is one whole line, so that a program can send a row and wait for its report.
    pub fn fill(&mut self, round: &mut Round) -> Result<(), Trouble> {
        let mut length = self.unfinished.len();
        round
            .buffer
            .resize(round.buffer.len().max(length).max(ROUND_BYTES), 0);
        round.buffer[..length].copy_from_slice(&self.unfinished);
        self.unfinished.clear();
        loop {
            // The middle of an overlong line is dropped; what is left is still long enough to be refused.
            length = length.min(self.longest + 2);
            round
                .buffer
                .resize(round.buffer.len().max(length + ROUND_BYTES / 2), 0);
            let fresh = &mut round.buffer[length..][..ROUND_BYTES / 2];
            let count = match self.input.read(fresh) {
                Err(error) if error.kind() == std::io::ErrorKind::Interrupted => continue,
                read => read.map_err(unreadable)?,
            };
            if let Some(whole) = memchr::memrchr(b'\n', &fresh[..count])
                .map(|at| at + 1)
                .or((count == 0).then_some(0))
            {
                self.unfinished.extend_from_slice(&fresh[whole..count]);
                round.length = length + whole;
                return Ok(());
            }
            length += count;
        }
    }
}
