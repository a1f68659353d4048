//! For each format, a reader and a writer. A reader is told where its patch begins and how it is closed, and knows
//! nothing else of the reply around it.

pub(crate) mod blocks;
pub(crate) mod edits;
pub(crate) mod hunk_header;
pub(crate) mod operations;
pub(crate) mod unified;
pub(crate) mod v4a;
pub(crate) mod written_path;

use crate::patch::{Dialect, FilePatch, Format, Patch};

/// The part of a source in which a patch begins.
#[derive(Clone, Copy)]
pub(crate) struct Segment<'a, 'c> {
    /// The source, up to the last byte that the patch may use.
    pub text: &'a [u8],
    pub start: usize,
    pub closing: &'c dyn Closing,
}

/// How a segment is closed, for the formats that have no end marker of their own.
pub(crate) trait Closing {
    /// Whether something was opened around the patch, so that every line up to its closing belongs to the patch.
    fn is_awaited(&self) -> bool;
    fn is_closing_line(&self, line: &[u8]) -> bool;
    /// Whether the end of the text closes the patch as such a line would.
    fn is_end_of_text(&self) -> bool;
    /// Whether a line begins something that cannot be part of a hunk.
    fn is_interrupted_by(&self, line: &[u8]) -> bool;
}

/// Writes sections as they are.
pub(crate) fn write(files: &[FilePatch<'_>], format: Format) -> Vec<u8> {
    write_with_ids(files, format, |_| false)
}

/// The same. In a git diff, the sections that `keeps_ids` picks keep those of their `index` line.
pub(crate) fn write_with_ids(
    files: &[FilePatch<'_>],
    format: Format,
    keeps_ids: fn(&FilePatch<'_>) -> bool,
) -> Vec<u8> {
    if files.is_empty() {
        return Vec::new();
    }
    match format {
        Format::Unified => unified::write::diff(files, keeps_ids),
        Format::V4a => v4a::write::envelope(files),
        Format::Ops => operations::write(files),
        Format::Blocks => blocks::write(files),
        Format::Edits => edits::write(files),
    }
}

/// The patch as a tool of another dialect would read it, were it handed the envelopes alone.
pub(crate) fn reread<'a>(patch: &'a Patch<'_>, dialect: Dialect) -> Patch<'a> {
    let source = patch.source();
    let mut theirs = Patch::new(source, patch.format, dialect);
    for envelope in &patch.envelopes {
        let first_file = patch
            .files
            .partition_point(|file| file.span.start < envelope.span.start);
        match (&envelope.diff, patch.files.get(first_file)) {
            (Some(diff), Some(file)) => {
                let mut section = FilePatch::new(
                    file.operation,
                    file.path().into(),
                    file.semantics,
                    file.span.clone(),
                );
                section.from = file.from.as_deref().map(Into::into);
                v4a::read_body(
                    source,
                    section,
                    envelope.span.clone(),
                    diff.clone(),
                    &mut theirs,
                );
            }
            _ => {
                v4a::read(
                    &source[..envelope.span.end],
                    envelope.span.start,
                    &mut theirs,
                );
                let frame = v4a::strict::frame(
                    source,
                    envelope.span.clone(),
                    std::slice::from_ref(envelope),
                    dialect,
                );
                theirs.diagnostics.extend(frame);
            }
        }
    }
    // The reply, and not the envelope, may have named a folder.
    for (their_file, our_file) in theirs.files.iter_mut().zip(&patch.files) {
        if our_file.path.ends_with(&[b"/", their_file.path()].concat()) {
            their_file.path = our_file.path().into();
            their_file.from = our_file.from.as_deref().map(Into::into);
        }
    }
    theirs
}
