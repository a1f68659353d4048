//! The files and counts so far of a patch that is still arriving.

use super::Settings;
use super::block_names::BlockReader;
use crate::formats::{blocks, unified, v4a};
use crate::patch::{Dialect, FilePatch, Format, Operation, Patch, count};
use crate::report::FileStat;
use crate::text::{indentation, line_at, without_bom};

/// How many of a section's first lines can bear on its path and operation.
const HEADER_LINES: usize = 12;

/// Estimates a section line by line, and lets its reader settle it once it is whole.
#[derive(Debug)]
pub(crate) struct Progress {
    dialect: Dialect,
    strip: Option<usize>,
    most_bytes: usize,
    text: Vec<u8>,
    /// The start of the first line that is not yet whole.
    next_line: usize,
    /// The starts of the two lines before it.
    earlier: [usize; 2],
    format: Option<Format>,
    files: Vec<FileStat>,
    section: Option<Section>,
    blocks: BlockReader,
    /// Where the open block begins, and whether it has an entry of its own in `files`.
    block: Option<(usize, bool)>,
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

impl Progress {
    pub fn new(settings: &Settings<'_>) -> Self {
        Self {
            dialect: settings.dialect,
            strip: settings.strip,
            // One byte past the limit is enough for the reader to refuse.
            most_bytes: settings.limits.patch_bytes + 1,
            text: Vec::new(),
            next_line: 0,
            earlier: [0; 2],
            format: None,
            files: Vec::new(),
            section: None,
            blocks: BlockReader::default(),
            block: None,
        }
    }

    /// Takes the next bytes. A chunk may end anywhere, even inside a character.
    pub fn push(&mut self, chunk: &[u8]) {
        let room = self.most_bytes.saturating_sub(self.text.len());
        let chunk = &chunk[..chunk.len().min(room)];
        let offset = self.text.len();
        self.text.extend_from_slice(chunk);
        for newline in memchr::memchr_iter(b'\n', chunk) {
            let start = std::mem::replace(&mut self.next_line, offset + newline + 1);
            if !self.block_line(start) {
                self.line(start);
            }
            self.earlier = [self.earlier[1], start];
        }
    }

    /// The sections so far. The counts of the last are provisional.
    pub fn files(&self) -> &[FileStat] {
        &self.files
    }

    pub fn text(&self) -> &[u8] {
        &self.text
    }

    /// Takes the line if it is part of a block. A block is listed from its first line, and counted once it is whole.
    fn block_line(&mut self, start: usize) -> bool {
        let text = &self.text[..self.next_line];
        let line = line_at(text, start).0;
        let Some((opener, is_listed)) = self.block else {
            if !matches!(self.format, None | Some(Format::Blocks)) || !blocks::opens(line) {
                return false;
            }
            let name = self.blocks.name(text, start);
            let is_new = |name: &Vec<u8>| {
                self.files
                    .last()
                    .is_none_or(|last| last.path.as_bytes() != name)
            };
            let entry = name
                .filter(is_new)
                .map(|name| count::file_stat(&FilePatch::update(name, [])));
            (self.format, self.block) = (Some(Format::Blocks), Some((start, entry.is_some())));
            self.files.extend(entry);
            return true;
        };
        if blocks::closes(line, indentation(&text[opener..]).len()) {
            let mut patch = Patch::new(text, None, Dialect::Safe);
            self.blocks.read(text, opener, None, &mut patch);
            self.files
                .truncate(self.files.len() - usize::from(is_listed));
            self.block = None;
            for stat in count::file_stats(&patch) {
                match self.files.last_mut() {
                    Some(last)
                        if last.path == stat.path
                            && [last.op, stat.op] == [Operation::Update; 2] =>
                    {
                        last.hunks += 1;
                        last.added = last.added.zip(stat.added).map(|(a, b)| a + b);
                        last.removed = last.removed.zip(stat.removed).map(|(a, b)| a + b);
                    }
                    _ => self.files.push(stat),
                }
            }
        }
        true
    }

    fn line(&mut self, start: usize) {
        let line = line_at(&self.text, start).0;
        let line = if start == 0 { without_bom(line) } else { line };
        let (first, is_hunk_header) = (line.first().copied(), line.starts_with(b"@@"));
        let [two_above, _] = self.earlier;
        let in_git_header = self
            .section
            .as_ref()
            .is_some_and(|section| !section.has_body);
        let opening = match self.format {
            None | Some(Format::V4a) if v4a::is_section_header(line) => Some((Format::V4a, start)),
            Some(Format::V4a) => None,
            _ if line.starts_with(b"diff --git ") => Some((Format::Unified, start)),
            _ if is_hunk_header
                && !in_git_header
                && unified::starts_file(&self.text, two_above, 0) =>
            {
                Some((Format::Unified, two_above))
            }
            _ => None,
        };
        let closes = line.starts_with(v4a::END.as_bytes()) || line.starts_with(b"```");
        if let Some((format, start)) = opening {
            self.settle(start);
            self.format = Some(format);
            self.section = Some(Section {
                start,
                files_before: self.files.len(),
                lines: 0,
                has_body: false,
                is_in_hunk: false,
            });
        } else if closes {
            self.settle(start);
            self.section = None;
        }
        let Some(section) = &mut self.section else {
            return;
        };
        section.lines += 1;
        let is_body = matches!(first, Some(b' ' | b'+' | b'-'));
        if !section.has_body {
            section.has_body = is_hunk_header || (is_body && self.format == Some(Format::V4a));
            let header_end = if section.has_body {
                start
            } else {
                self.next_line
            };
            if section.lines <= HEADER_LINES {
                self.settle(header_end);
            }
        }
        if let Some((section, file)) = self
            .section
            .as_mut()
            .filter(|section| section.has_body)
            .zip(self.files.last_mut())
        {
            file.added = file
                .added
                .map(|count| count + usize::from(first == Some(b'+')));
            file.removed = file
                .removed
                .map(|count| count + usize::from(first == Some(b'-')));
            file.hunks += usize::from(is_body && !section.is_in_hunk);
            section.is_in_hunk = is_body || (section.is_in_hunk && !is_hunk_header);
        }
    }

    /// Replaces the estimates for the open section with what the parser makes of it up to `end`.
    fn settle(&mut self, end: usize) {
        let Some(section) = &self.section else { return };
        let settings = Settings {
            dialect: self.dialect,
            strip: self.strip,
            ..Settings::default()
        };
        let patch = super::read(&self.text[section.start..end.max(section.start)], &settings);
        self.files.truncate(section.files_before);
        self.files.extend(count::file_stats(&patch));
    }
}
