//! Parsing a patch that is still arriving.

use super::{Options, parse};
use crate::patch::Patch;
use crate::reply::Progress;
use crate::report::FileStat;

/// Takes a reply chunk by chunk, and can say at any time which files it has seen and how many lines.
///
/// Total time is linear in the reply. Progress covers V4A, unified diffs and blocks as plain text; a reply
/// that has to be decoded, dedented or taken out of JSON is read by [`finish`](Self::finish) alone.
/// Only `finish` gives a patch, and a patch that was cut off has an error and cannot be planned.
///
/// ```
/// let mut stream = hunkit::Stream::new(Default::default());
/// stream.push(b"*** Begin Patch\n*** Add File: a.txt\n+one\n+tw");
/// assert_eq!((stream.files()[0].path.as_str(), stream.files()[0].added), ("a.txt", Some(1)));
/// stream.push(b"o\n*** End Patch\n");
/// assert!(stream.finish().is_valid());
/// ```
#[derive(Debug)]
pub struct Stream {
    options: Options,
    progress: Progress,
}

impl Stream {
    /// An empty stream.
    pub fn new(options: Options) -> Self {
        Self {
            progress: Progress::new(&options.reading()),
            options,
        }
    }

    /// Takes the next bytes. A chunk may end anywhere, even inside a character.
    pub fn push(&mut self, chunk: &[u8]) {
        self.progress.push(chunk);
    }

    /// The sections so far. The counts of the last are provisional.
    pub fn files(&self) -> &[FileStat] {
        self.progress.files()
    }

    /// Parses all that arrived, exactly as [`parse`] would.
    pub fn finish(self) -> Patch<'static> {
        parse(self.progress.text(), &self.options).into_owned()
    }
}
