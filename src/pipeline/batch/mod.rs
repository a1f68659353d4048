//! Judging the rows of a data set or a log, a line at a time.

mod fields;
mod page;
mod rewrite;
mod session;
mod summary;

pub(crate) use session::judge_log;
pub use summary::Summary;

use super::Settings;
use super::compare::Comparison;
use super::patch_id::PatchId;
use super::row::{self, Emit, Row};
use crate::check::policy::{Policy, PolicyFile};
use crate::patch::Text;
use crate::reply;
use crate::report::{Code, Diagnostic, Report};
use crate::text::without_bom;
use crate::tree::{Repositories, Tree};
use fields::{Fields, Wanted, invalid};
use serde::Serialize;
use serde_json::Value;
use serde_json::value::RawValue;
use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;

/// The keys of a verdict, which no kept field may take.
pub(crate) const OWN_KEYS: [&str; 11] = [
    "line",
    "patch_id",
    "ok",
    "format",
    "files",
    "totals",
    "diagnostics",
    "applies",
    "feedback",
    "skipped",
    "against",
];

/// Which of the input's own rows to write, in place of reports.
#[derive(Clone, Copy, PartialEq, clap::ValueEnum)]
pub(crate) enum Select {
    Ok,
    Refused,
}

#[derive(Serialize)]
struct Verdict<'a> {
    /// Of the input, from 1.
    line: usize,
    #[serde(skip_serializing_if = "Option::is_none")]
    id: Option<&'a RawValue>,
    #[serde(flatten)]
    report: &'a Report,
    feedback: String,
    /// `None` without files to apply it to.
    applies: Option<bool>,
    patch_id: Option<PatchId>,
    #[serde(skip_serializing_if = "Option::is_none")]
    against: Option<Comparison>,
    #[serde(skip_serializing_if = "Option::is_none")]
    patch: Option<Text<'a>>,
    #[serde(flatten)]
    kept: BTreeMap<&'a str, Option<&'a RawValue>>,
}

pub(crate) type Usable<T> = Result<T, Box<Diagnostic>>;

#[derive(Clone, Copy)]
pub(crate) struct Judge<'j> {
    pub settings: Settings<'j>,
    /// The name of the field that holds the patch, or a JSON pointer to it.
    pub field: Option<&'j str>,
    /// The same, for the reference patch.
    pub against: Option<&'j str>,
    pub keep: &'j [String],
    /// Where the repositories that rows name are.
    pub repositories: Option<(&'j Repositories, &'j Path)>,
    pub emit: Option<Emit>,
    pub select: Option<Select>,
    /// Whether the summary keeps some rows, to show them on a page.
    pub keeps_samples: bool,
    /// Gives a line with the fields that it lacks.
    pub join: Option<Join<'j>>,
}

type Join<'j> = &'j (dyn Fn(&[u8]) -> Usable<Vec<u8>> + Sync);

/// Where the results of some lines go.
#[derive(Default)]
pub(crate) struct Results {
    pub output: Vec<u8>,
    pub summary: Summary,
    /// That of the last row which was written.
    pub patch_id: Option<PatchId>,
}

/// The id of the call that a row is, if it holds an edit. `Some(None)` if that has no id.
fn own_call(line: &[u8], settings: &reply::Settings<'_>) -> Option<Option<Value>> {
    let patch = reply::read(line, settings);
    let id = patch
        .origin
        .calls
        .first()
        .map(|call| call.sender.id.clone());
    let is_edit = id.is_some()
        || patch.format.is_some()
        || patch
            .diagnostics
            .iter()
            .any(|problem| problem.code != Code::NoPatch);
    is_edit.then_some(id.filter(|id| !id.is_null()))
}

fn reference(line: &[u8], field: &str) -> Usable<String> {
    match Wanted::only(field).read(line)?.patch {
        Some(Value::String(text)) => Ok(text),
        Some(Value::Null) | None => Err(Diagnostic::new(
            Code::NoPatch,
            format!("the row has no reference patch in `{field}`"),
        )
        .help("name the field that holds it with `--against`")
        .into()),
        Some(other) => Ok(other.to_string()),
    }
}

impl Judge<'_> {
    pub fn longest_row(&self) -> usize {
        let limits = self.settings.planning.limits;
        limits.patch_bytes + limits.file_bytes
    }

    /// `root` serves a row that brings no files.
    pub fn line(&self, number: usize, line: &[u8], root: Option<&dyn Tree>, results: &mut Results) {
        let line = without_bom(line);
        if line.trim_ascii().is_empty() {
            return;
        }
        let joined = self.join.map(|join| join(line)).transpose();
        let line = joined
            .as_ref()
            .ok()
            .and_then(Option::as_deref)
            .unwrap_or(line);
        let mut fields = match self.read(line) {
            Ok(fields) => fields,
            Err(problem) => {
                return self.write(
                    number,
                    line,
                    b"",
                    &mut Fields::default(),
                    Err(problem),
                    results,
                );
            }
        };
        self.note_fields(line, &fields, &mut results.summary.fields);
        let Some(reply) = self.reply(line, &mut fields) else {
            return results.output.extend(self.skipped(number).output);
        };
        let text = reply.as_ref().map_or(&b""[..], String::as_bytes);
        let problem = joined.as_ref().err().or(reply.as_ref().err());
        let judged = problem.map_or_else(
            || self.judge(text, line, &fields, root),
            |problem| Err(problem.clone()),
        );
        self.write(number, line, text, &mut fields, judged, results);
    }

    /// The fields that flags name, each with its flag.
    pub fn named_fields(&self) -> impl Iterator<Item = (&'static str, &str)> {
        let kept = self.keep.iter().map(|key| ("--keep", key.as_str()));
        let (field, against) = (
            self.field.map(|name| ("--field", name)),
            self.against.map(|name| ("--against", name)),
        );
        field.into_iter().chain(against).chain(kept)
    }

    /// Adds to `seen` the places among those of the fields that this row has.
    fn note_fields(&self, line: &[u8], fields: &Fields<'_>, seen: &mut BTreeSet<usize>) {
        for (index, (flag, name)) in self.named_fields().enumerate() {
            let has_field = || match flag {
                "--field" => fields.patch.is_some(),
                "--keep" => fields.kept.contains_key(name),
                _ => Wanted::only(name)
                    .read(line)
                    .is_ok_and(|fields| fields.patch.is_some()),
            };
            if !seen.contains(&index) && has_field() {
                seen.insert(index);
            }
        }
    }

    fn skipped(&self, number: usize) -> Results {
        let row = self
            .select
            .is_none()
            .then(|| format!("{{\"line\":{number},\"skipped\":true}}\n"));
        Results {
            output: row.unwrap_or_default().into(),
            ..Results::default()
        }
    }

    fn write(
        &self,
        number: usize,
        line: &[u8],
        reply: &[u8],
        fields: &mut Fields<'_>,
        judged: Usable<Row>,
        results: &mut Results,
    ) {
        let is_usable = judged.is_ok();
        let row = judged.unwrap_or_else(|problem| Row::of_failure(*problem));
        let id = fields.call_id.as_deref().or(fields.id);
        results.summary.add(number, &row, is_usable);
        if self.keeps_samples {
            results
                .summary
                .offer_sample(number, id.map_or("", RawValue::get), reply, &row);
        }
        let Row {
            mut report,
            against,
            patch_id,
            emitted,
            ..
        } = row;
        let (applies, written) = (report.applies.take(), results.output.len());
        match (self.select, &emitted) {
            (Some(select), _) if (select == Select::Ok) != report.ok => {}
            // git refuses an empty patch.
            (Some(_), Some(text)) if text.is_empty() => {}
            (Some(_), Some(text)) => results
                .output
                .extend(rewrite::with_patch(line, self.field, text)),
            (Some(_), None) => results.output.extend([line, b"\n"].concat()),
            (None, _) => {
                let kept = self
                    .keep
                    .iter()
                    .map(|key| (&key[..], fields.kept.remove(key)))
                    .collect();
                let verdict = Verdict {
                    line: number,
                    id,
                    patch_id,
                    report: &report,
                    feedback: report.to_string(),
                    applies,
                    against,
                    patch: emitted.as_deref().map(Text),
                    kept,
                };
                let _ = serde_json::to_writer(&mut results.output, &verdict);
                results.output.push(b'\n');
            }
        }
        results.patch_id = patch_id.filter(|_| results.output.len() > written);
    }

    fn read<'a>(&self, line: &'a [u8]) -> Usable<Fields<'a>> {
        if line.len() > self.longest_row() {
            let why = "the row is longer than the limits on a patch and a file together";
            return Err(Diagnostic::new(Code::LimitExceeded, why).into());
        }
        Wanted {
            field: self.field,
            keep: self.keep,
            decodes_files: true,
        }
        .read(line)
    }

    /// The text to judge. A row with no patch field may itself be a call or a conversation.
    /// `None` for an entry of a log that edits nothing.
    fn reply(&self, line: &[u8], fields: &mut Fields<'_>) -> Option<Usable<String>> {
        match fields.patch.take() {
            Some(Value::String(text)) => return Some(Ok(text)),
            Some(Value::Null) => return Some(Ok(String::new())),
            Some(other) => return Some(Ok(other.to_string())),
            None => {}
        }
        let whole = || Some(Ok(String::from_utf8_lossy(line).into_owned()));
        if self.field.is_none() {
            if fields.is_conversation {
                return whole();
            } else if let Some(id) = own_call(line, &self.settings.reading) {
                fields.call_id = id.and_then(|id| serde_json::value::to_raw_value(&id).ok());
                return whole();
            } else if fields.is_log_entry {
                return None;
            }
        }
        let why = format!("the row has no field `{}`", self.field.unwrap_or("patch"));
        Some(Err(Diagnostic::new(Code::NoPatch, why)
            .help("name the field with `--field`")
            .into()))
    }

    fn policy_with(&self, constraints: Option<&RawValue>) -> Usable<Policy> {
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

    /// The files that the row brings or names.
    fn own_tree(&self, fields: &Fields<'_>, has_root: bool) -> Usable<Option<Box<dyn Tree>>> {
        if let Some(files) = &fields.files {
            return Ok(Some(Box::new(files.tree("files")?)));
        }
        let Some((repositories, folder)) = self
            .repositories
            .filter(|_| fields.repo.is_some() || !has_root)
        else {
            return Ok(None);
        };
        let text = |key: &str, raw: Option<&RawValue>| {
            let text = raw.and_then(|raw| serde_json::from_str::<String>(raw.get()).ok());
            text.ok_or_else(|| invalid("`--repos` needs this field as text", key))
        };
        let tree = repositories.named(
            folder,
            &text("repo", fields.repo)?,
            &text("base_commit", fields.base_commit)?,
        );
        Ok(Some(Box::new(tree.map_err(|error| {
            Diagnostic::new(Code::IoError, error.to_string())
        })?)))
    }

    fn judge(
        &self,
        reply: &[u8],
        line: &[u8],
        fields: &Fields<'_>,
        root: Option<&dyn Tree>,
    ) -> Usable<Row> {
        let policy = self.policy_with(fields.constraints)?;
        let base = fields
            .base_files
            .as_ref()
            .map(|files| files.tree("base_files"))
            .transpose()?;
        let mut settings = Settings {
            policy: &policy,
            ..self.settings
        };
        settings.planning.base = base.as_ref().map(|base| base as _);
        let own_tree = self.own_tree(fields, root.is_some())?;
        let tree = own_tree.as_deref().or(root);
        let patch = super::input::read(reply, &settings);
        let reference = self
            .against
            .map(|field| reference(line, field))
            .transpose()?;
        // `--format` is what the model was asked for. The reference may be in any.
        let any_format = Settings {
            reading: reply::Settings {
                format: None,
                ..settings.reading
            },
            ..settings
        };
        let reference = reference
            .as_ref()
            .map(|text| super::input::read(text.as_bytes(), &any_format));
        if let Some(problem) = reference
            .iter()
            .flat_map(|reference| &reference.diagnostics)
            .find(|problem| problem.is_error())
        {
            let why = format!("the reference patch cannot be read: {}", problem.message);
            return Err(Diagnostic::new(Code::NoPatch, why)
                .help("correct the reference")
                .into());
        }
        Ok(row::judge(
            &patch,
            reference.as_ref(),
            tree,
            self.emit,
            &settings,
        ))
    }
}
