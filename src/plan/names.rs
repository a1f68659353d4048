//! Names that a file system would take, but that no model means as the name of a file in the project.

use crate::patch::{Dialect, FilePatch, Patch};
use crate::report::Diagnostic;
use crate::text::path::{self, PathFault};
use bstr::ByteSlice;

fn fault(written: &[u8]) -> Option<&'static str> {
    let (first, has_more) = written
        .split_once_str("/")
        .map_or((written, false), |(first, _)| (first, true));
    // Routers name folders such as `$slug`, so only capitals or braces make a variable.
    let is_variable = match first {
        [b'$', b'{' | b'(', ..] | [b'%', .., b'%'] => true,
        [b'$', name @ ..] => {
            name.first().is_some_and(u8::is_ascii_uppercase)
                && !name.iter().any(u8::is_ascii_lowercase)
        }
        _ => false,
    };
    let is_url = first.len() > 2 && first.ends_with(b":") && has_more;
    if has_more && (first.starts_with(b"~") || is_variable) {
        Some("begins with a folder that only a shell would know")
    } else if is_url {
        Some("is a URL")
    } else if written.find_byteset(b"\r\n").is_some() {
        Some("holds a line break")
    } else if written.trim_ascii() != written && !path::split(written).1.is_empty() {
        Some("begins or ends with white space")
    } else {
        None
    }
}

/// Whether a name that git gave could stand in a model's patch too. One such as `~/notes` would be refused there.
pub(crate) fn may_be_written(name: &[u8], dialect: Dialect) -> bool {
    dialect != Dialect::Safe || fault(name).is_none()
}

/// git names only files that it found, so its names are taken as they are. So are all in the other tools' dialects.
pub(super) fn check<'p>(patch: &'p Patch<'_>) -> impl Iterator<Item = Diagnostic> + 'p {
    let is_by_a_model = |file: &&FilePatch<'_>| {
        patch.dialect == Dialect::Safe
            && !file.semantics.reads_commit_start
            && !file.semantics.is_verbatim
    };
    patch.files.iter().filter(is_by_a_model).flat_map(|file| {
        file.names().filter_map(|name| {
            Some(
                PathFault::Invalid(fault(name)?)
                    .diagnostic(name)
                    .at(file.span.clone()),
            )
        })
    })
}
