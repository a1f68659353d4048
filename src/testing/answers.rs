//! Holds what a parser says against what the patch holds.

use super::generate::Count;
use super::numstat;
use super::sample::Sample;
use crate::patch::{Format, Operation};
use serde_json::{Value, json};
use std::io;

fn is_unlisted(sample: &Sample, count: &Count) -> bool {
    sample.format == Format::V4a && count.op == Operation::Delete
}

/// What `git apply --numstat` prints.
pub(super) fn numstat_of(sample: &Sample) -> Vec<u8> {
    let row = |count: &Count| {
        let numbers = if count.is_binary {
            "-\t-\t".into()
        } else {
            format!("{}\t{}\t", count.added, count.removed)
        };
        [
            numbers.as_bytes(),
            &numstat::quoted(count.path.as_bytes()),
            b"\n",
        ]
        .concat()
    };
    sample.counts.iter().flat_map(row).collect()
}

pub(super) fn is_right_numstat(sample: &Sample, output: &[u8]) -> bool {
    let Some(mut rows) = numstat::rows(output).filter(|rows| rows.len() == sample.counts.len())
    else {
        return false;
    };
    sample.counts.iter().all(|count| {
        let (path, [added, removed]) = (
            numstat::quoted(count.path.as_bytes()),
            [count.added, count.removed].map(|lines| (!count.is_binary).then_some(lines)),
        );
        let is_right = |row: &numstat::Row| {
            row.0 == path
                && row.1 == added
                && (row.2 == removed || (is_unlisted(sample, count) && row.2.unwrap_or(0) == 0))
        };
        rows.iter()
            .position(is_right)
            .map(|at| rows.swap_remove(at))
            .is_some()
    })
}

/// Only the fields that the parser gives are checked, and of those only the ones that the patch states.
pub(super) fn are_right_files(sample: &Sample, files: &[Value]) -> io::Result<bool> {
    let mut are_right = files.len() == sample.counts.len();
    for (file, count) in files.iter().zip(&sample.counts) {
        let wanted = json!(count);
        for (name, value) in file
            .as_object()
            .ok_or_else(|| io::Error::other("each of `files` must be an object"))?
        {
            let wanted = wanted.get(name).ok_or_else(|| {
                io::Error::other(format!(
                    "`{}` is no field of `files`",
                    crate::text::shown(name.as_bytes())
                ))
            })?;
            let is_unstated = match &**name {
                "old_mode" | "new_mode" => wanted.is_null() || value.is_null(),
                "hunks" => sample.format != Format::Unified || sample.mistake.is_some(),
                "removed" => is_unlisted(sample, count),
                _ => false,
            };
            are_right &= is_unstated || value == wanted;
        }
    }
    Ok(are_right)
}
