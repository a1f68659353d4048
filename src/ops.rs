//! The Responses API's operations. Each `diff` is the body of a V4A section, so the V4A grammar reads it.

use crate::ast::{Dialect, FilePatch, Operation, Patch};
use crate::diagnostic::{Code, Diagnostic};
use crate::shortcuts::Shortcuts;
use crate::text::{lines_from, shown};
use crate::v4a::{self, Region};
use bstr::{ByteSlice, ByteVec};
use serde::{Deserialize, Serialize};
use std::borrow::Cow;
use std::ops::Range;

#[derive(Clone, Debug, Deserialize, Serialize)]
#[serde(tag = "type")]
pub(crate) enum Op {
    #[serde(rename = "create_file")]
    Create { path: String, diff: String },
    #[serde(rename = "update_file")]
    Update {
        path: String,
        #[serde(default)]
        diff: Option<String>,
        #[serde(default, alias = "moveTo", skip_serializing_if = "Option::is_none")]
        move_to: Option<String>,
    },
    #[serde(rename = "delete_file")]
    Delete { path: String },
}

impl Op {
    /// Appends the operation as an envelope, so that spans have a text to point into. Returns the diff's range.
    pub fn spell_out(&self, out: &mut Vec<u8>) -> Range<usize> {
        let (marker, path, diff, move_to) = match self {
            Op::Create { path, diff } => (v4a::ADD, path, diff.as_str(), &None),
            Op::Update { path, diff, move_to } => (v4a::UPDATE, path, diff.as_deref().unwrap_or_default(), move_to),
            Op::Delete { path } => (v4a::DELETE, path, "", &None),
        };
        out.push_str(format!("{}\n{marker} {}\n", v4a::BEGIN, shown(path.as_bytes())));
        if let Some(to) = move_to {
            out.push_str(format!("{} {}\n", v4a::MOVE, shown(to.as_bytes())));
        }
        let start = out.len();
        let closed = diff.trim_end().strip_suffix(v4a::END).filter(|body| body.is_empty() || body.ends_with('\n'));
        out.push_str(closed.unwrap_or(diff));
        if !out.ends_with(b"\n") {
            out.push(b'\n');
        }
        let end = out.len();
        out.push_str(v4a::END);
        out.push(b'\n');
        start..end
    }

    /// Reads what [`spell_out`](Self::spell_out) wrote to `envelope`.
    pub fn read<'a>(&self, source: &'a [u8], envelope: Range<usize>, diff: Range<usize>, patch: &mut Patch<'a>) {
        let (path, from) = match self {
            Op::Update { path, move_to: Some(to), .. } => (to, Some(path)),
            Op::Create { path, .. } | Op::Update { path, .. } | Op::Delete { path } => (path, None),
        };
        // A header in the diff would edit a file that the operation does not name.
        let is_header = |line: &[u8]| {
            let line = if matches!(self, Op::Update { .. }) && line.starts_with(b" ") {
                line
            } else {
                line.trim_ascii_start()
            };
            (line.starts_with(b"***") && !line.starts_with(v4a::END_OF_FILE.as_bytes())) || line.starts_with(b"<patch>")
        };
        if let Some((at, line)) = lines_from(&source[..diff.end], diff.start).find(|(_, line)| is_header(line)) {
            let problem = Diagnostic::new(Code::UnprefixedLine, format!("unexpected line `{}`", shown(line)));
            let help = "give `diff` only hunks, or only `+` lines for a new file, with no `***` headers";
            return patch.diagnostics.push(problem.at(at..at + line.len()).in_file(path.as_bytes()).help(help));
        }
        let (files_before, problems_before) = (patch.files.len(), patch.diagnostics.len());
        v4a::read(source, &Region { range: envelope.clone(), folder: Vec::new() }, Shortcuts::Usual, patch);
        if patch.dialect == Dialect::Agents {
            // The SDK takes an empty diff as no change.
            let mut later = patch.diagnostics.split_off(problems_before);
            later.retain(|problem| problem.code != Code::EmptyHunk);
            patch.diagnostics.extend(later.into_iter().chain(v4a::strict::agents(source, envelope, true)));
        } else if patch.dialect == Dialect::Codex {
            patch.diagnostics.extend(v4a::strict::codex(source, envelope));
        }
        let name = |name: &String| {
            Cow::Owned(name.as_bytes().replace("\\", if patch.dialect == Dialect::Codex { "\\" } else { "/" }))
        };
        let (path, from) = (name(path), from.map(name));
        if let Some(file) = patch.files.get_mut(files_before) {
            (file.path, file.from) = (path, from);
        }
    }

    /// The operation that [`spell_out`](Self::spell_out) wrote as `envelope`, and that was read as `file`.
    pub fn respelled(file: &FilePatch<'_>, envelope: &str) -> Self {
        let body = envelope.splitn(3 + usize::from(file.from.is_some()), '\n').last().unwrap_or_default();
        Self::of(file, body.trim_end().strip_suffix(v4a::END).unwrap_or(body).into())
    }

    fn of(file: &FilePatch<'_>, diff: String) -> Self {
        let path = file.path.to_str_lossy().into_owned();
        match (file.operation, file.from()) {
            (Operation::Add, _) => Op::Create { path, diff },
            (Operation::Delete, _) => Op::Delete { path },
            (_, None) => Op::Update { path, diff: Some(diff), move_to: None },
            (_, Some(from)) => Op::Update { path: from.to_str_lossy().into(), diff: Some(diff), move_to: Some(path) },
        }
    }
}

/// A JSON list of operations. Every text must be UTF-8, and no file a copy.
pub(crate) fn write(files: &[FilePatch<'_>]) -> Vec<u8> {
    let op = |file: &FilePatch<'_>| {
        let mut diff = Vec::new();
        v4a::write::body(&mut diff, file);
        Op::of(file, diff.to_str_lossy().into())
    };
    let mut json = serde_json::to_vec_pretty(&files.iter().map(op).collect::<Vec<_>>()).unwrap_or_default();
    json.push(b'\n');
    json
}
