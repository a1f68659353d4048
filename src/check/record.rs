//! One line of a batch: reading it, and writing its report.

use super::Settings;
use super::policy::{Policy, PolicyFile};
use super::summary::Summary;
use crate::patch::Text;
use crate::reply;
use crate::report::{Code, Diagnostic, Format, Report};
use crate::text::without_bom;
use crate::tree::{DiskTree, MemoryTree, Tree};
use serde::de::{DeserializeSeed, Deserializer, IgnoredAny, MapAccess, Visitor};
use serde::{Deserialize, Serialize};
use serde_json::Value;
use serde_json::value::RawValue;
use std::borrow::Cow;
use std::collections::BTreeMap;

/// The form in which a report carries its patch.
#[derive(Clone, Copy)]
pub(crate) enum Emit {
    Fixed,
    Converted(Format),
}

#[derive(Default)]
struct Record<'a> {
    id: Option<&'a RawValue>,
    patch: Option<Value>,
    files: Option<&'a RawValue>,
    constraints: Option<&'a RawValue>,
    /// Whether it has the marks of an entry in an agent's log.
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
                key if self.0.map_or(
                    key == "model_patch" || (key == "patch" && !has_model_patch),
                    |field| field == key,
                ) =>
                {
                    has_model_patch = key == "model_patch";
                    record.patch = Some(map.next_value()?);
                }
                "id" => record.id = Some(map.next_value()?),
                "instance_id" => record.id = record.id.or(Some(map.next_value()?)),
                "files" => record.files = map.next_value()?,
                "constraints" => record.constraints = map.next_value()?,
                key => {
                    record.is_log_entry |= matches!(key, "type" | "record_type" | "instructions");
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

enum Logged {
    No,
    /// It holds an edit, perhaps with an id.
    Call(Option<Box<RawValue>>),
    /// An entry of a log that edits nothing.
    Other,
}

struct Judged {
    report: Report,
    is_valid: bool,
    applies: Option<bool>,
    emitted: Option<Vec<u8>>,
}

pub(crate) struct Judge<'j> {
    pub settings: Settings<'j>,
    pub field: Option<&'j str>,
    pub root: Option<&'j DiskTree>,
    pub emit: Option<Emit>,
}

fn invalid(what: &str, error: impl std::fmt::Display) -> Box<Diagnostic> {
    Diagnostic::new(
        Code::InvalidJson,
        format!(
            "{what}: {}",
            crate::text::shown(error.to_string().as_bytes())
        ),
    )
    .into()
}

impl Judge<'_> {
    pub fn longest_record(&self) -> usize {
        let limits = self.settings.planning.limits;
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
            Ok(record) => match self.logged(line, &record) {
                Logged::Other => {
                    return out.extend(format!("{{\"line\":{number},\"skipped\":true}}\n").bytes());
                }
                Logged::Call(own_id) => {
                    call_id = own_id;
                    id = call_id.as_deref().or(record.id);
                    let call = String::from_utf8_lossy(line).into_owned();
                    self.judge(Record {
                        patch: Some(call.into()),
                        ..record
                    })
                }
                Logged::No => {
                    id = record.id;
                    self.judge(record)
                }
            },
            Err(problem) => Err(problem),
        };
        if let Err(problem) = &judged {
            summary.add_unreadable(number, &problem.message);
        }
        let Judged {
            report,
            is_valid,
            applies,
            emitted,
        } = judged.unwrap_or_else(|problem| Judged {
            report: Report::of_failure(*problem),
            is_valid: false,
            applies: None,
            emitted: None,
        });
        summary.add(&report, is_valid, applies);
        let _ = serde_json::to_writer(
            &mut *out,
            &Verdict {
                line: number,
                id,
                report: &report,
                applies,
                patch: emitted.as_deref().map(Text),
            },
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
        let record = WithField(self.field)
            .deserialize(&mut json)
            .and_then(|record| json.end().map(|()| record));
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

    /// A record without a patch field may itself be a call, a message or a conversation.
    fn logged(&self, line: &[u8], record: &Record<'_>) -> Logged {
        if record.patch.is_some() || self.field.is_some() {
            return Logged::No;
        }
        match reply::logged_call(line, &self.settings.reading) {
            Some(id) => Logged::Call(id.and_then(|id| serde_json::value::to_raw_value(&id).ok())),
            None if record.is_log_entry => Logged::Other,
            None => Logged::No,
        }
    }

    fn policy_with(&self, constraints: Option<&RawValue>) -> Result<Policy, Box<Diagnostic>> {
        let policy = self.settings.policy.clone();
        let Some(constraints) = constraints else {
            return Ok(policy);
        };
        let file: PolicyFile = serde_json::from_str(constraints.get())
            .map_err(|error| invalid("bad `constraints`", error))?;
        policy
            .with(&file)
            .map_err(|error| invalid("bad `constraints`", error))
    }

    fn judge(&self, record: Record<'_>) -> Result<Judged, Box<Diagnostic>> {
        let reply = match record.patch {
            Some(Value::String(text)) => text,
            Some(Value::Null) => String::new(),
            Some(other) => other.to_string(),
            None => {
                let problem = Diagnostic::new(
                    Code::NoPatch,
                    format!(
                        "the record has no field `{}`",
                        self.field.unwrap_or("patch")
                    ),
                );
                return Err(problem.help("name the field with `--field`").into());
            }
        };
        let (mut settings, policy) = (self.settings, self.policy_with(record.constraints)?);
        settings.policy = &policy;
        let files = record
            .files
            .map(|files| serde_json::from_str::<BTreeMap<String, Option<String>>>(files.get()))
            .transpose();
        let files = files.map_err(|error| invalid("`files` must map paths to text", error))?;
        let files = files.map(|files| {
            files
                .into_iter()
                .filter_map(|(path, text)| Some((path, text?)))
                .collect::<MemoryTree>()
        });
        let tree = files
            .as_ref()
            .map(|files| files as &dyn Tree)
            .or(self.root.map(|root| root as &dyn Tree));
        let patch = reply::read(reply.as_bytes(), &settings.reading);
        let super::Linted {
            mut report,
            applies,
        } = super::lint(&patch, tree, &settings);
        let rewrite = self.emit.map(|emit| match emit {
            Emit::Fixed => super::fix(&patch, tree, &settings),
            Emit::Converted(format) => super::convert(&patch, tree, format, &settings),
        });
        if let Some(rewrite) = &rewrite {
            let is_about_rewriting = |problem: &&Diagnostic| {
                matches!(
                    problem.code,
                    Code::Unrepresentable | Code::EstimatedLines | Code::GuessedFix
                )
            };
            let own = rewrite
                .as_ref()
                .map_or_else(|refusal| refusal.report(), |rewrite| &rewrite.report);
            report = own
                .diagnostics
                .iter()
                .filter(is_about_rewriting)
                .cloned()
                .fold(report, Report::with);
        }
        Ok(Judged {
            report,
            is_valid: patch.is_valid(),
            applies,
            emitted: rewrite.and_then(|rewrite| Some(rewrite.ok()?.text)),
        })
    }
}
