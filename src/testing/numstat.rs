//! Reads what another parser prints, in the form of `git apply --numstat`.

use crate::text::path;
use bstr::ByteSlice;

/// A file's path and its counts. A count that is `-` is unknown.
pub(crate) type Row = (Vec<u8>, Option<usize>, Option<usize>);

/// In order of their paths. A path is as git quotes it, whether or not it came so. `None` if a line is no such row.
pub(crate) fn rows(output: &[u8]) -> Option<Vec<Row>> {
    let row = |line: &[u8]| {
        let mut fields = line.splitn_str(3, "\t");
        let mut count = || match fields.next()? {
            b"-" => Some(None),
            digits => digits.to_str().ok()?.parse().ok().map(Some),
        };
        let (added, removed) = (count()?, count()?);
        let name = fields.next()?;
        let is_quoted = name.starts_with(b"\"") && name.ends_with(b"\"");
        Some((
            if is_quoted {
                name.to_vec()
            } else {
                quoted(name)
            },
            added,
            removed,
        ))
    };
    let mut rows: Vec<_> = output
        .lines()
        .filter(|line| !line.is_empty())
        .map(row)
        .collect::<Option<_>>()?;
    rows.sort();
    Some(rows)
}

pub(crate) fn quoted(name: &[u8]) -> Vec<u8> {
    let mut out = Vec::new();
    path::write_quoted(&mut out, "", name);
    out
}
