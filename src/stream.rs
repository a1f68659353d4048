//! Parsing a patch that is still arriving.

use crate::ast::{Format, Patch};
use crate::count::{self, FileStat};
use crate::options::Options;
use crate::parse::parse;
use crate::text::{line_at, without_bom};
use crate::{unified, v4a};

/// How many of a section's first lines can bear on its path and operation.
const HEADER_LINES: usize = 12;

/// Takes a reply chunk by chunk, and can say at any time which files it has seen and how many lines.
///
/// Total time is linear in the reply. Progress covers V4A and unified diffs as plain text; a reply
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
    text: Vec<u8>,
    /// The start of the first line that is not yet whole.
    next_line: usize,
    /// The starts of the two lines before it.
    earlier: [usize; 2],
    format: Option<Format>,
    files: Vec<FileStat>,
    section: Option<Section>,
}

#[derive(Debug)]
struct Section {
    start: usize,
    /// How many files were settled before it.
    files_before: usize,
    lines: usize,
    has_body: bool,
    is_in_hunk: bool,
}

impl Stream {
    /// An empty stream.
    pub fn new(options: Options) -> Self {
        Self {
            options,
            text: Vec::new(),
            next_line: 0,
            earlier: [0; 2],
            format: None,
            files: Vec::new(),
            section: None,
        }
    }

    /// Takes the next bytes. A chunk may end anywhere, even inside a character.
    pub fn push(&mut self, chunk: &[u8]) {
        // One byte past the limit is enough for `finish` to refuse.
        let room = (self.options.limits.capped().patch_bytes + 1).saturating_sub(self.text.len());
        let chunk = &chunk[..chunk.len().min(room)];
        let offset = self.text.len();
        self.text.extend_from_slice(chunk);
        for newline in memchr::memchr_iter(b'\n', chunk) {
            let start = std::mem::replace(&mut self.next_line, offset + newline + 1);
            self.line(start);
            self.earlier = [self.earlier[1], start];
        }
    }

    /// The sections so far. The counts of the last are provisional.
    pub fn files(&self) -> &[FileStat] {
        &self.files
    }

    /// Parses all that arrived, exactly as [`parse`] would.
    pub fn finish(self) -> Patch<'static> {
        parse(&self.text, &self.options).into_owned()
    }

    fn line(&mut self, start: usize) {
        let line = line_at(&self.text, start).0;
        let line = if start == 0 { without_bom(line) } else { line };
        let (first, is_hunk_header) = (line.first().copied(), line.starts_with(b"@@"));
        let [two_above, _] = self.earlier;
        let in_git_header = self.section.as_ref().is_some_and(|section| !section.has_body);
        let opening = match self.format {
            None | Some(Format::V4a) if v4a::is_section_header(line) => Some((Format::V4a, start)),
            Some(Format::V4a) => None,
            _ if line.starts_with(b"diff --git ") => Some((Format::Unified, start)),
            _ if is_hunk_header && !in_git_header && unified::starts_file(&self.text, two_above, 0) => {
                Some((Format::Unified, two_above))
            }
            _ => None,
        };
        let closes = line.starts_with(v4a::END.as_bytes()) || line.starts_with(b"```");
        if let Some((format, start)) = opening {
            self.settle(start);
            self.format = Some(format);
            self.section =
                Some(Section { start, files_before: self.files.len(), lines: 0, has_body: false, is_in_hunk: false });
        } else if closes {
            self.settle(start);
            self.section = None;
        }
        let Some(section) = &mut self.section else { return };
        section.lines += 1;
        let is_body = matches!(first, Some(b' ' | b'+' | b'-'));
        if !section.has_body {
            section.has_body = is_hunk_header || (is_body && self.format == Some(Format::V4a));
            let header_end = if section.has_body { start } else { self.next_line };
            if section.lines <= HEADER_LINES {
                self.settle(header_end);
            }
        }
        if let Some((section, file)) =
            self.section.as_mut().filter(|section| section.has_body).zip(self.files.last_mut())
        {
            file.added = file.added.map(|count| count + usize::from(first == Some(b'+')));
            file.removed = file.removed.map(|count| count + usize::from(first == Some(b'-')));
            file.hunks += usize::from(is_body && !section.is_in_hunk);
            section.is_in_hunk = is_body || (section.is_in_hunk && !is_hunk_header);
        }
    }

    /// Replaces the estimates for the open section with what the parser makes of it up to `end`.
    fn settle(&mut self, end: usize) {
        let Some(section) = &self.section else { return };
        let options = Options { dialect: self.options.dialect, strip: self.options.strip, ..Options::default() };
        self.files.truncate(section.files_before);
        self.files.extend(
            parse(&self.text[section.start..end.max(section.start)], &options).files().iter().map(count::file_stat),
        );
    }
}
