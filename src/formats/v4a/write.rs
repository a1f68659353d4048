//! Writes V4A.

use super::{ADD, BEGIN, DELETE, END, END_OF_FILE, MOVE, UPDATE};
use crate::formats::hunk_header::{self, HEADER_ROOM};
use crate::patch::{BodySyntax, FilePatch, Hunk, Operation};
use bstr::ByteVec;

fn marker(out: &mut Vec<u8>, marker: &str, path: &[u8]) {
    for part in [marker.as_bytes(), b" ", path, b"\n"] {
        out.push_str(part);
    }
}

/// A section's lines below its headers, which is also the `diff` of an operation.
pub(crate) fn body(out: &mut Vec<u8>, file: &FilePatch<'_>) {
    match file.operation {
        Operation::Delete => {}
        Operation::Add => file
            .hunks
            .iter()
            .flat_map(Hunk::lines)
            .for_each(|each| each.write(out, BodySyntax::V4a)),
        _ => file.hunks.iter().for_each(|each| hunk(out, each)),
    }
}

fn hunk(out: &mut Vec<u8>, hunk: &Hunk<'_>) {
    out.reserve(hunk.body().len() + HEADER_ROOM);
    match hunk.stated() {
        Some(stated) if hunk.needs_wrong_count() => hunk_header::write(out, stated, hunk.heading()),
        Some(stated) => hunk_header::write(
            out,
            hunk_header::recounted(stated, hunk.counts()),
            hunk.heading(),
        ),
        None if hunk.anchor_count() == 0 || (hunk.is_stacked && hunk.anchor_count() == 1) => {
            out.push_str("@@\n")
        }
        None => {}
    }
    hunk.anchors().for_each(|anchor| marker(out, "@@", anchor));
    hunk.lines()
        .for_each(|each| each.write(out, BodySyntax::V4a));
    if hunk.end_of_file {
        out.push_str(END_OF_FILE);
        out.push(b'\n');
    }
}

/// One envelope holding `files`, none of which may be a copy.
pub(crate) fn envelope(files: &[FilePatch<'_>]) -> Vec<u8> {
    // A bare `@@` line for each hunk, and a header for each file.
    let size = |file: &FilePatch<'_>| {
        UPDATE.len()
            + file.path.len()
            + 2
            + file
                .hunks
                .iter()
                .map(|hunk| hunk.body().len() + 3)
                .sum::<usize>()
    };
    let mut out = Vec::with_capacity(files.iter().map(size).sum::<usize>() + 2 * HEADER_ROOM);
    out.push_str(BEGIN);
    out.push(b'\n');
    for file in files {
        match (file.operation, file.from()) {
            (Operation::Add, _) => marker(&mut out, ADD, &file.path),
            (Operation::Delete, _) => marker(&mut out, DELETE, &file.path),
            (_, None) => marker(&mut out, UPDATE, &file.path),
            (_, Some(from)) => {
                marker(&mut out, UPDATE, from);
                marker(&mut out, MOVE, &file.path);
            }
        }
        body(&mut out, file);
    }
    out.push_str(END);
    out.push(b'\n');
    out
}
