//! The Responses API's operations. Each `diff` is the body of a V4A section, so the V4A grammar reads it.

use super::v4a;
use crate::patch::{Dialect, FilePatch, Operation, Patch, Semantics};
use crate::report::{Code, Diagnostic};
use crate::text::{line_at, lines_from, shown};
use bstr::{ByteSlice, ByteVec};
use serde::{Deserialize, Serialize};
use std::borrow::Cow;
use std::ops::Range;

#[derive(Clone, Copy, Debug, PartialEq, Deserialize, Serialize)]
pub(crate) enum Kind {
    #[serde(rename = "create_file")]
    Create,
    #[serde(rename = "update_file")]
    Update,
    #[serde(rename = "delete_file")]
    Delete,
}

#[derive(Clone, Debug, Deserialize, Serialize)]
pub(crate) struct Op {
    #[serde(rename = "type")]
    pub kind: Kind,
    pub path: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub diff: Option<String>,
    #[serde(alias = "moveTo", skip_serializing_if = "Option::is_none")]
    pub move_to: Option<String>,
}

/// Where an operation lies in the source.
pub(crate) struct Spelled {
    pub envelope: Range<usize>,
    diff: Range<usize>,
}

impl Op {
    pub fn from_json(json: &str) -> Result<Self, Box<Diagnostic>> {
        Self::checked(serde_json::from_str(json))
    }

    pub fn from_value(value: serde_json::Value) -> Result<Self, Box<Diagnostic>> {
        Self::checked(serde_json::from_value(value))
    }

    fn checked(read: serde_json::Result<Self>) -> Result<Self, Box<Diagnostic>> {
        let unreadable = |why: &str| {
            // The reason may quote an unknown `type` as it stands.
            let why = format!("the operation cannot be read: {}", shown(why.as_bytes()));
            Box::new(Diagnostic::new(Code::InvalidJson, why))
        };
        let op = read.map_err(|error| {
            let why = error.to_string();
            unreadable(
                why.rsplit_once(" at line ")
                    .map_or(&why, |(reason, _)| reason),
            )
        })?;
        if op.kind == Kind::Create && op.diff.is_none() {
            return Err(unreadable("missing field `diff`"));
        }
        Ok(op)
    }

    fn destination(&self) -> Option<&str> {
        self.move_to
            .as_deref()
            .filter(|_| self.kind == Kind::Update)
    }

    /// Appends the operation to a source, as an envelope, so that diagnostics have lines to point at.
    pub fn spell_out(&self, source: &mut Vec<u8>) -> Spelled {
        let envelope_start = source.len();
        let (marker, diff) = match self.kind {
            Kind::Create => (v4a::ADD, self.diff.as_deref().unwrap_or_default()),
            Kind::Update => (v4a::UPDATE, self.diff.as_deref().unwrap_or_default()),
            Kind::Delete => (v4a::DELETE, ""),
        };
        for part in [
            v4a::BEGIN,
            "\n",
            marker,
            " ",
            &shown(self.path.as_bytes()),
            "\n",
        ] {
            source.push_str(part);
        }
        if let Some(to) = self.destination() {
            source.push_str(format!("{} {}\n", v4a::MOVE, shown(to.as_bytes())));
        }
        let diff_start = source.len();
        let closed = diff
            .trim_end()
            .strip_suffix(v4a::END)
            .filter(|body| body.is_empty() || body.ends_with('\n'));
        source.push_str(closed.unwrap_or(diff));
        if !source.ends_with(b"\n") {
            source.push(b'\n');
        }
        let diff = diff_start..source.len();
        source.push_str(v4a::END);
        source.push(b'\n');
        Spelled {
            envelope: envelope_start..source.len(),
            diff,
        }
    }

    /// Appends the operation's section to `patch`. Only its diff is parsed.
    pub fn read<'a>(
        &self,
        source: &'a [u8],
        Spelled { envelope, diff }: Spelled,
        patch: &mut Patch<'a>,
    ) {
        let name = |name: &str| match patch.dialect {
            Dialect::Codex => Cow::Owned(name.into()),
            Dialect::Safe | Dialect::Agents => Cow::Owned(name.replace('\\', "/").into_bytes()),
        };
        let operation = match self.kind {
            Kind::Create => Operation::Add,
            Kind::Delete => Operation::Delete,
            Kind::Update if self.destination().is_some() => Operation::Move,
            Kind::Update => Operation::Update,
        };
        let path = name(self.destination().unwrap_or(&self.path));
        if let Some((at, line)) =
            lines_from(&source[..diff.end], diff.start).find(|(_, line)| self.is_header(line))
        {
            let problem = Diagnostic::new(
                Code::UnprefixedLine,
                format!("unexpected line `{}`", shown(line)),
            );
            let help =
                "give `diff` only hunks, or only `+` lines for a new file, with no `***` headers";
            patch
                .diagnostics
                .push(problem.at(at..at + line.len()).in_file(&path).help(help));
            return;
        }
        let header_start = line_at(source, envelope.start).1;
        let semantics = Semantics {
            prefers_crlf: source[diff.clone()].contains_str("\r\n"),
            ..Semantics::ENVELOPE
        };
        let mut section = FilePatch::new(
            operation,
            path,
            semantics,
            header_start..line_at(source, header_start).1,
        );
        section.from = self.destination().map(|_| name(&self.path));
        v4a::read_body(source, section, envelope, diff, patch);
    }

    /// A header in the diff would name a file that the operation does not.
    fn is_header(&self, line: &[u8]) -> bool {
        let is_context = self.kind == Kind::Update && line.starts_with(b" ");
        let marker = line.trim_ascii_start();
        !is_context
            && marker.starts_with(b"***")
            && !marker.starts_with(v4a::END_OF_FILE.as_bytes())
    }

    fn of(file: &FilePatch<'_>) -> Self {
        let text = |bytes: &[u8]| bytes.to_str_lossy().into_owned();
        let mut body = Vec::new();
        v4a::write::body(&mut body, file);
        let (path, diff) = (text(&file.path), Some(text(&body)));
        match (file.operation, file.from()) {
            (Operation::Add, _) => Op {
                kind: Kind::Create,
                path,
                diff,
                move_to: None,
            },
            (Operation::Delete, _) => Op {
                kind: Kind::Delete,
                path,
                diff: None,
                move_to: None,
            },
            (_, None) => Op {
                kind: Kind::Update,
                path,
                diff,
                move_to: None,
            },
            (_, Some(from)) => Op {
                kind: Kind::Update,
                path: text(from),
                diff,
                move_to: Some(path),
            },
        }
    }
}

/// Whether an operation that names `path` is read back as naming it.
pub(crate) fn can_name(path: &[u8], dialect: Dialect) -> bool {
    path.is_utf8() && (dialect == Dialect::Codex || !path.contains(&b'\\'))
}

/// A JSON list of operations. Every text must be UTF-8, and no file a copy.
pub(crate) fn write(files: &[FilePatch<'_>]) -> Vec<u8> {
    let mut json = serde_json::to_vec_pretty(&files.iter().map(Op::of).collect::<Vec<_>>())
        .unwrap_or_default();
    json.push(b'\n');
    json
}
