//! The syntax tree as JSON.

use super::{FilePatch, Hunk, Line, Patch};
use bstr::ByteSlice;
use serde::ser::{Serialize, SerializeMap, Serializer};

/// A string, or `{"bytes": [...]}` where the text is not UTF-8.
pub(crate) struct Text<'a>(pub &'a [u8]);

impl Serialize for Text<'_> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        match self.0.to_str() {
            Ok(text) => serializer.serialize_str(text),
            Err(_) => serializer.collect_map([("bytes", self.0)]),
        }
    }
}

macro_rules! object {
    ($type:ty, $this:ident => $($key:literal: $value:expr),* $(,)?) => {
        impl Serialize for $type {
            fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
                let $this = self;
                let mut map = serializer.serialize_map(None)?;
                $(map.serialize_entry($key, &$value)?;)*
                map.end()
            }
        }
    };
}

object!(Patch<'_>, patch => "format": patch.format, "files": patch.files, "diagnostics": patch.diagnostics);

object!(FilePatch<'_>, file =>
    "op": file.operation,
    "path": Text(&file.path),
    "from": file.from.as_deref().map(Text),
    "old_mode": file.old_mode,
    "new_mode": file.new_mode,
    "binary": file.binary.is_some(),
    "added": file.added(),
    "removed": file.removed(),
    "hunks": file.hunks,
);

object!(Hunk<'_>, hunk =>
    "anchors": hunk.anchors().map(Text).collect::<Vec<_>>(),
    "heading": Text(hunk.heading()),
    "stated": hunk.stated(),
    "end_of_file": hunk.end_of_file,
    "added": hunk.added(),
    "removed": hunk.removed(),
    "context": hunk.context(),
    "lines": hunk.lines().collect::<Vec<_>>(),
);

object!(Line<'_>, line => "kind": line.kind, "text": Text(line.text), "ending": line.ending);
