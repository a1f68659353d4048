//! One line of a batch: reading it, and writing its report.

use super::summary::Summary;
use crate::ast::Text;
use crate::policy::PolicyFile;
use crate::text::without_bom;
use crate::{Code, Diagnostic, DiskTree, Format, MemoryTree, Options, Report, Tree};
use serde::de::{DeserializeSeed, Deserializer, IgnoredAny, MapAccess, Visitor};
use serde::{Deserialize, Serialize};
use serde_json::Value;
use serde_json::value::RawValue;
use std::borrow::Cow;
use std::collections::BTreeMap;

#[derive(Clone, Copy, clap::ValueEnum)]
pub(super) enum Emit {
    Fixed,
    Unified,
    V4a,
    Ops,
}

#[derive(Default)]
struct Record<'a> {
    id: Option<&'a RawValue>,
    patch: Option<Value>,
    files: Option<&'a RawValue>,
    constraints: Option<&'a RawValue>,
    /// Whether it has the marks of an entry in one of Codex's logs.
    is_log_entry: bool,
}

/// Reads a record whose patch is in the named field, or in one of the usual ones.
struct WithField<'f>(Option<&'f str>);

impl<'a> DeserializeSeed<'a> for WithField<'_> {
    type Value = Record<'a>;

    fn deserialize<D: Deserializer<'a>>(self, deserializer: D) -> Result<Record<'a>, D::Error> {
        deserializer.deserialize_map(self)
    }
}

impl<'a> Visitor<'a> for WithField<'_> {
    type Value = Record<'a>;

    fn expecting(&self, out: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        out.write_str("a JSON object")
    }

    fn visit_map<M: MapAccess<'a>>(self, mut map: M) -> Result<Record<'a>, M::Error> {
        #[derive(Deserialize)]
        struct Key<'k>(#[serde(borrow)] Cow<'k, str>);
        let mut record = Record::default();
        // In SWE-bench's files `patch` is the reference answer, so `model_patch` wins.
        let mut has_model_patch = false;
        while let Some(Key(key)) = map.next_key()? {
            match &*key {
                key if self
                    .0
                    .map_or(key == "model_patch" || (key == "patch" && !has_model_patch), |field| field == key) =>
                {
                    has_model_patch = key == "model_patch";
                    record.patch = Some(map.next_value()?);
                }
                "id" => record.id = Some(map.next_value()?),
                "instance_id" => record.id = record.id.or(Some(map.next_value()?)),
                "files" => record.files = map.next_value()?,
                "constraints" => record.constraints = map.next_value()?,
                key => {
                    record.is_log_entry |= self.0.is_none() && matches!(key, "type" | "record_type" | "instructions");
                    map.next_value::<IgnoredAny>()?;
                }
            }
        }
        Ok(record)
    }
}

#[derive(Serialize)]
struct Verdict<'a> {
    /// Of the input, from 1.
    line: usize,
    #[serde(skip_serializing_if = "Option::is_none")]
    id: Option<&'a RawValue>,
    #[serde(flatten)]
    report: &'a Report,
    /// `None` without files to apply it to.
    applies: Option<bool>,
    #[serde(skip_serializing_if = "Option::is_none")]
    patch: Option<Text<'a>>,
}

struct Judged {
    report: Report,
    is_valid: bool,
    applies: Option<bool>,
    emitted: Option<Vec<u8>>,
}

pub(super) struct Judge<'j> {
    pub options: &'j Options,
    pub field: Option<&'j str>,
    pub root: Option<&'j DiskTree>,
    pub emit: Option<Emit>,
}

fn invalid(what: &str, error: impl std::fmt::Display) -> Box<Diagnostic> {
    Diagnostic::new(Code::InvalidJson, format!("{what}: {}", crate::text::shown(error.to_string().as_bytes()))).into()
}

impl Judge<'_> {
    pub fn longest_record(&self) -> usize {
        let limits = self.options.limits.capped();
        limits.patch_bytes + limits.file_bytes
    }

    pub fn line(&self, number: usize, line: &[u8], out: &mut Vec<u8>, summary: &mut Summary) {
        let line = without_bom(line);
        if line.trim_ascii().is_empty() {
            return;
        }
        let call_id;
        let mut id = None;
        let judged = match self.read(line) {
            Ok(record) if record.patch.is_none() && record.is_log_entry => {
                let Some((call, own_id)) = self.logged_call(line) else {
                    return out.extend(format!("{{\"line\":{number},\"skipped\":true}}\n").bytes());
                };
                call_id = own_id;
                id = call_id.as_deref().or(record.id);
                self.judge(Record { patch: Some(call), ..record })
            }
            Ok(record) => {
                id = record.id;
                self.judge(record)
            }
            Err(problem) => Err(problem),
        };
        if let Err(problem) = &judged {
            summary.add_unreadable(number, &problem.message);
        }
        let Judged { report, is_valid, applies, emitted } = judged.unwrap_or_else(|problem| Judged {
            report: Report::of_failure(*problem),
            is_valid: false,
            applies: None,
            emitted: None,
        });
        summary.add(&report, is_valid, applies);
        let _ = serde_json::to_writer(
            &mut *out,
            &Verdict { line: number, id, report: &report, applies, patch: emitted.as_deref().map(Text) },
        );
        out.push(b'\n');
    }

    fn read<'a>(&self, line: &'a [u8]) -> Result<Record<'a>, Box<Diagnostic>> {
        if line.len() > self.longest_record() {
            return Err(Diagnostic::new(
                Code::LimitExceeded,
                "the record is longer than the limits on a patch and a file together",
            )
            .into());
        }
        let mut json = serde_json::Deserializer::from_slice(line);
        let record = WithField(self.field).deserialize(&mut json).and_then(|record| json.end().map(|()| record));
        let has_lone_cr = || line.contains(&b'\r');
        record.map_err(|error| {
            invalid(
                if has_lone_cr() {
                    "lines must end in LF or CRLF, not in CR alone"
                } else {
                    "the line is not one JSON object in UTF-8"
                },
                error,
            )
        })
    }

    /// The tool call in a log entry and its id, if it is one that carries a patch.
    fn logged_call(&self, line: &[u8]) -> Option<(Value, Option<Box<RawValue>>)> {
        let mut entry: Value = serde_json::from_slice(line).ok()?;
        let call = entry.get_mut("payload").map(Value::take).unwrap_or(entry);
        let kind = call.get("type")?.as_str()?;
        let is_for_applier = matches!(call.get("name").and_then(Value::as_str), Some("apply_patch"))
            || kind == "apply_patch_call"
            || kind.ends_with("_file");
        let has_patch = || {
            crate::extract::calls::read(call.to_string().as_bytes(), 127)
                .is_ok_and(|carried| !carried.pieces.is_empty())
        };
        let id = call.get("call_id").and_then(|id| serde_json::value::to_raw_value(id).ok());
        (is_for_applier || (kind.ends_with("_call") && has_patch())).then_some((call, id))
    }

    fn judge(&self, record: Record<'_>) -> Result<Judged, Box<Diagnostic>> {
        let reply = match record.patch {
            Some(Value::String(text)) => text,
            Some(Value::Null) => String::new(),
            Some(other) => other.to_string(),
            None => {
                let problem = Diagnostic::new(
                    Code::NoPatch,
                    format!("the record has no field `{}`", self.field.unwrap_or("patch")),
                );
                return Err(problem.help("name the field with `--field`").into());
            }
        };
        let mut options = Cow::Borrowed(self.options);
        if let Some(constraints) = record.constraints {
            let file: PolicyFile =
                serde_json::from_str(constraints.get()).map_err(|error| invalid("bad `constraints`", error))?;
            options.to_mut().policy =
                self.options.policy.clone().with(&file).map_err(|error| invalid("bad `constraints`", error))?;
        }
        let files =
            record.files.map(|files| serde_json::from_str::<BTreeMap<String, Option<String>>>(files.get())).transpose();
        let files = files.map_err(|error| invalid("`files` must map paths to text", error))?;
        let files =
            files.map(|files| files.into_iter().filter_map(|(path, text)| Some((path, text?))).collect::<MemoryTree>());
        let tree = files.as_ref().map(|files| files as &dyn Tree).or(self.root.map(|root| root as &dyn Tree));
        let patch = crate::parse(reply.as_bytes(), &options);
        let (mut report, applies) = crate::lint::check(&patch, tree, &options);
        let rewrite = self.emit.map(|emit| match emit {
            Emit::Fixed => crate::fix(&patch, tree, &options),
            Emit::Unified => crate::convert(&patch, tree, Format::Unified, &options),
            Emit::V4a => crate::convert(&patch, tree, Format::V4a, &options),
            Emit::Ops => crate::convert(&patch, tree, Format::Ops, &options),
        });
        if let Some(rewrite) = &rewrite {
            let is_about_rewriting = |problem: &&Diagnostic| {
                matches!(problem.code, Code::Unrepresentable | Code::EstimatedLines | Code::GuessedFix)
            };
            let own = rewrite.as_ref().map_or_else(|refusal| refusal.report(), |rewrite| &rewrite.report);
            report = own.diagnostics.iter().filter(is_about_rewriting).cloned().fold(report, Report::with);
        }
        Ok(Judged {
            report,
            is_valid: patch.is_valid(),
            applies: tree.map(|_| applies),
            emitted: rewrite.and_then(|rewrite| Some(rewrite.ok()?.text)),
        })
    }
}
