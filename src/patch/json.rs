//! The syntax tree as JSON, both ways. The first release wrote fewer fields, so the later ones are optional.

use super::{
    Binary, BinaryBlock, BodySyntax, Dialect, FilePatch, Form, Format, Hunk, Line, LineKind, Mode,
    Operation, Patch, Semantics, StatedRanges,
};
use crate::report::Diagnostic;
use crate::text::{Ending, printable};
use bstr::ByteSlice;
use serde::de::{Deserializer, Error};
use serde::ser::{SerializeMap, Serializer};
use serde::{Deserialize, Serialize};
use std::borrow::Cow;

const VERSION: u32 = 1;

/// A string, or `{"bytes": [...]}` where the text is not UTF-8.
pub(crate) struct Text<'a>(pub &'a [u8]);

impl Serialize for Text<'_> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        match simdutf8::basic::from_utf8(self.0) {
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

object!(Patch<'_>, patch =>
    "version": VERSION,
    "format": patch.format,
    "dialect": patch.dialect,
    "reversed": patch.reversed,
    "files": patch.files,
    "diagnostics": patch.diagnostics,
);

object!(FilePatch<'_>, file =>
    "op": file.operation,
    "path": Text(&file.path),
    "from": file.from.as_deref().map(Text),
    "old_mode": file.old_mode,
    "new_mode": file.new_mode,
    "binary": file.binary.is_some(),
    "binary_patch": file.binary,
    "ids": file.ids(),
    "commit": file.commit,
    "semantics": file.semantics,
    "undoes_copy": file.undoes_copy,
    "added": file.added(),
    "removed": file.removed(),
    "hunks": file.hunks,
);

object!(Binary<'_>, binary =>
    "old_id": Text(&binary.old_id),
    "new_id": Text(&binary.new_id),
    "forward": binary.forward,
    "backward": binary.backward,
);

object!(BinaryBlock<'_>, block => "delta": block.is_delta, "size": block.inflated_size, "data": Text(&block.data));

object!(Hunk<'_>, hunk =>
    "anchors": hunk.anchors().map(Text).collect::<Vec<_>>(),
    "heading": Text(hunk.heading()),
    "stated": hunk.stated(),
    "end_of_file": hunk.end_of_file,
    "stacked": hunk.is_stacked,
    "exact": hunk.is_exact(),
    "search": Some(hunk.form()).filter(|&form| form != Form::Marked),
    "added": hunk.added(),
    "removed": hunk.removed(),
    "context": hunk.context(),
    "lines": hunk.lines().collect::<Vec<_>>(),
);

object!(Line<'_>, line => "kind": line.kind, "text": Text(line.text), "ending": line.ending);

/// What [`Text`] wrote.
#[derive(Deserialize)]
#[serde(untagged, expecting = "expected a string, or an object with `bytes`")]
enum StoredText {
    Utf8(String),
    Other { bytes: Vec<u8> },
}

impl StoredText {
    fn bytes(&self) -> &[u8] {
        match self {
            StoredText::Utf8(text) => text.as_bytes(),
            StoredText::Other { bytes } => bytes,
        }
    }

    fn to_bytes(&self) -> Cow<'static, [u8]> {
        Cow::Owned(self.bytes().to_vec())
    }

    /// A newline here would be written out as a line of its own, which nothing had counted or checked.
    fn single_line(&self) -> Checked<&[u8]> {
        if self.bytes().contains(&b'\n') {
            return Err("a line, anchor, heading or id holds a newline");
        }
        Ok(self.bytes())
    }
}

type Checked<T> = Result<T, &'static str>;

/// The JSON of a patch. Its counts are not read: the lines decide.
#[derive(Deserialize)]
pub(crate) struct Stored {
    version: Option<u32>,
    format: Option<Format>,
    dialect: Option<Dialect>,
    #[serde(default)]
    reversed: bool,
    files: Vec<StoredFile>,
    #[serde(default)]
    diagnostics: Vec<Diagnostic>,
}

#[derive(Deserialize)]
struct StoredFile {
    op: Operation,
    path: StoredText,
    from: Option<StoredText>,
    old_mode: Option<Mode>,
    new_mode: Option<Mode>,
    #[serde(default)]
    binary: bool,
    binary_patch: Option<StoredBinary>,
    ids: Option<(String, String)>,
    #[serde(default)]
    commit: usize,
    semantics: Option<Semantics>,
    undoes_copy: Option<bool>,
    hunks: Vec<StoredHunk>,
}

#[derive(Deserialize)]
struct StoredBinary {
    old_id: StoredText,
    new_id: StoredText,
    forward: Option<StoredBlock>,
    backward: Option<StoredBlock>,
}

#[derive(Deserialize)]
struct StoredBlock {
    delta: bool,
    size: usize,
    data: StoredText,
}

#[derive(Deserialize)]
struct StoredHunk {
    #[serde(default)]
    anchors: Vec<StoredText>,
    heading: Option<StoredText>,
    stated: Option<StatedRanges>,
    #[serde(default)]
    end_of_file: bool,
    #[serde(default)]
    stacked: bool,
    exact: Option<bool>,
    search: Option<Form>,
    lines: Vec<StoredLine>,
}

#[derive(Deserialize)]
struct StoredLine {
    kind: LineKind,
    text: StoredText,
    ending: Option<Ending>,
}

impl Stored {
    /// `dialect` serves unless the JSON names a stricter one.
    pub fn into_patch(self, dialect: Dialect) -> Checked<Patch<'static>> {
        if self.version.is_some_and(|version| version > VERSION) {
            return Err("it was written by a later release of hunkit");
        }
        let files = self
            .files
            .iter()
            .map(|file| file.to_file(self.format))
            .collect::<Checked<_>>()?;
        let dialect = match self.dialect {
            Some(Dialect::Safe) | None => dialect,
            Some(stricter) => stricter,
        };
        let mut patch = Patch::without_source(files, self.format, dialect);
        patch.reversed = self.reversed;
        patch
            .diagnostics
            .extend(self.diagnostics.into_iter().map(without_source));
        Ok(patch)
    }
}

/// A stored error must still refuse the patch, but the reply that it points into is gone.
fn without_source(problem: Diagnostic) -> Diagnostic {
    let escaped = |text: &str| printable(text.as_bytes()).into_owned();
    Diagnostic {
        message: escaped(&problem.message),
        help: problem.help.as_deref().map(escaped),
        line: problem.line.max(1),
        column: problem.column.max(1),
        span: None,
        nearest: None,
        ..problem
    }
}

impl StoredFile {
    /// What the format implied, for JSON that does not say.
    fn implied_semantics(&self, format: Option<Format>) -> Semantics {
        let has_mode = self.old_mode.is_some() || self.new_mode.is_some();
        let needs_git =
            has_mode || self.binary || matches!(self.op, Operation::Move | Operation::Copy);
        match format {
            Some(Format::Unified) if needs_git => Semantics::GIT_DIFF,
            Some(Format::Unified) => Semantics::PLAIN_DIFF,
            Some(Format::V4a | Format::Ops | Format::Blocks | Format::Edits) | None => {
                Semantics::ENVELOPE
            }
        }
    }

    fn to_file(&self, format: Option<Format>) -> Checked<FilePatch<'static>> {
        let semantics = self
            .semantics
            .unwrap_or_else(|| self.implied_semantics(format));
        let mut file = FilePatch::new(self.op, self.path.to_bytes(), semantics, 0..0);
        file.from = self.from.as_ref().map(StoredText::to_bytes);
        (file.old_mode, file.new_mode) = (self.old_mode, self.new_mode);
        file.commit = self.commit;
        file.ids = self
            .ids
            .as_ref()
            .map(|(old, new)| format!("{old}..{new}").into_bytes())
            .unwrap_or_default()
            .into();
        file.undoes_copy = self
            .undoes_copy
            .unwrap_or(self.op == Operation::Delete && self.from.is_some());
        file.hunks = self
            .hunks
            .iter()
            .map(|hunk| hunk.to_hunk(semantics))
            .collect::<Checked<_>>()?;
        file.binary = match &self.binary_patch {
            Some(binary) => Some(Box::new(binary.to_binary()?)),
            None => self.binary.then(Box::default),
        };
        let needs_source = matches!(self.op, Operation::Move | Operation::Copy) || file.undoes_copy;
        if needs_source && file.from.is_none() {
            return Err("a move or copy has no `from`");
        }
        if self.op == Operation::Add && file.hunks.iter().any(|hunk| hunk.counts().old() > 0) {
            return Err("an added file has lines that are not added");
        }
        if self.op != Operation::Update && file.runs_hunks_in_order() {
            return Err("only an update can have blocks or edits");
        }
        if file.binary.is_some() && !file.hunks.is_empty() {
            return Err("a binary patch has hunks");
        }
        Ok(file)
    }
}

impl StoredBinary {
    fn to_binary(&self) -> Checked<Binary<'static>> {
        let block = |stored: &StoredBlock| {
            if !stored.data.bytes().lines().all(BinaryBlock::is_data_line) {
                return Err("binary data is not lines of base 85");
            }
            Ok(BinaryBlock {
                is_delta: stored.delta,
                inflated_size: stored.size,
                data: stored.data.to_bytes(),
            })
        };
        Ok(Binary {
            forward: self.forward.as_ref().map(block).transpose()?,
            backward: self.backward.as_ref().map(block).transpose()?,
            old_id: self.old_id.single_line()?.to_vec().into(),
            new_id: self.new_id.single_line()?.to_vec().into(),
        })
    }
}

impl StoredHunk {
    fn to_hunk(&self, semantics: Semantics) -> Checked<Hunk<'static>> {
        let is_exact = self.exact.unwrap_or(semantics.is_exact);
        let syntax = if is_exact {
            BodySyntax::Unified
        } else {
            BodySyntax::V4a
        };
        let lines: Vec<_> = self
            .lines
            .iter()
            .map(StoredLine::to_line)
            .collect::<Checked<_>>()?;
        let mut hunk = Hunk::from_lines(syntax, lines.into_iter());
        let anchors: Vec<_> = self
            .anchors
            .iter()
            .map(StoredText::single_line)
            .collect::<Checked<_>>()?;
        hunk.add_anchors(&anchors);
        if let Some(heading) = self
            .heading
            .as_ref()
            .filter(|heading| !heading.bytes().is_empty())
        {
            hunk.add_heading(heading.single_line()?);
        }
        hunk.set_stated(self.stated);
        hunk.end_of_file = self.end_of_file;
        hunk.is_stacked |= self.stacked;
        Ok(hunk.with_form(self.search.unwrap_or_default()))
    }
}

impl StoredLine {
    fn to_line(&self) -> Checked<Line<'_>> {
        Ok(Line {
            kind: self.kind,
            text: self.text.single_line()?,
            ending: self.ending.unwrap_or(Ending::Lf),
            offset: 0,
        })
    }
}

impl<'de> Deserialize<'de> for Patch<'_> {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        Stored::deserialize(deserializer)?
            .into_patch(Dialect::Safe)
            .map_err(D::Error::custom)
    }
}

/// Bytes in the form of [`Text`], for `#[serde(with)]`.
#[cfg(not(target_family = "wasm"))]
pub(crate) mod stored_bytes {
    use super::{Deserialize, Deserializer, Serialize, Serializer, StoredText, Text};

    pub fn serialize<S: Serializer>(bytes: &[u8], serializer: S) -> Result<S::Ok, S::Error> {
        Text(bytes).serialize(serializer)
    }

    pub fn deserialize<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Vec<u8>, D::Error> {
        Ok(StoredText::deserialize(deserializer)?.bytes().to_vec())
    }
}
