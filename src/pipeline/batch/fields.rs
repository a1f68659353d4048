//! The fields of one row.

use crate::report::{Code, Diagnostic};
use crate::tree::MemoryTree;
use serde::Deserialize;
use serde::de::{DeserializeSeed, Deserializer, Error, MapAccess, Visitor};
use serde_json::Value;
use serde_json::de::{SliceRead, StrRead};
use serde_json::value::RawValue;
use std::borrow::Cow;
use std::collections::BTreeMap;

#[derive(Default)]
pub(super) struct Fields<'a> {
    pub id: Option<&'a RawValue>,
    /// If the row is itself a call.
    pub call_id: Option<Box<RawValue>>,
    pub patch: Option<Value>,
    pub files: Option<Files<'a>>,
    pub base_files: Option<Files<'a>>,
    pub constraints: Option<&'a RawValue>,
    pub repo: Option<&'a RawValue>,
    pub base_commit: Option<&'a RawValue>,
    pub kept: BTreeMap<String, &'a RawValue>,
    pub is_conversation: bool,
    /// Whether it has the marks of an entry in an agent's log.
    pub is_log_entry: bool,
}

/// A row's own files.
pub(super) enum Files<'a> {
    Decoded(MemoryTree),
    Raw(&'a RawValue),
}

/// A path that maps to `null` has no file.
type Documents = BTreeMap<String, Option<String>>;

fn tree_of(documents: Documents) -> MemoryTree {
    documents
        .into_iter()
        .filter_map(|(path, text)| Some((path, text?)))
        .collect()
}

impl Files<'_> {
    /// `key` names the field, for the message.
    pub fn tree(&self, key: &str) -> Result<MemoryTree, Box<Diagnostic>> {
        match self {
            Files::Decoded(tree) => Ok(tree.clone()),
            Files::Raw(json) => serde_json::from_str(json.get())
                .map(tree_of)
                .map_err(|error| invalid(&format!("`{key}` must map paths to text"), error)),
        }
    }
}

pub(super) fn invalid(what: &str, error: impl std::fmt::Display) -> Box<Diagnostic> {
    Diagnostic::new(
        Code::InvalidJson,
        format!(
            "{what}: {}",
            crate::text::shown(error.to_string().as_bytes())
        ),
    )
    .into()
}

/// Which fields to take from a row, besides the usual ones.
#[derive(Clone, Copy)]
pub(super) struct Wanted<'w> {
    pub field: Option<&'w str>,
    pub keep: &'w [String],
    /// Whether `files` is decoded as it is met. It is most of a row, so that spares a second pass.
    pub decodes_files: bool,
}

impl<'w> Wanted<'w> {
    /// For a look at one field, which is given as the `patch`.
    pub fn only(field: &'w str) -> Self {
        Self {
            field: Some(field),
            keep: &[],
            decodes_files: false,
        }
    }

    fn read_from<'a>(self, input: impl serde_json::de::Read<'a>) -> serde_json::Result<Fields<'a>> {
        let mut json = serde_json::Deserializer::new(input);
        let fields = self.deserialize(&mut json)?;
        json.end().map(|()| fields)
    }

    pub fn read(self, line: &[u8]) -> Result<Fields<'_>, Box<Diagnostic>> {
        if let Ok(text) = simdutf8::basic::from_utf8(line)
            && let Ok(fields) = self.read_from(StrRead::new(text))
        {
            return Ok(fields);
        }
        // A row whose fault lies in its files alone must still give its id, and get a message about them.
        let sparing_files = Self {
            decodes_files: false,
            ..self
        };
        sparing_files
            .read_from(SliceRead::new(line))
            .map_err(|error| {
                let has_lone_cr = line.contains(&b'\r');
                let what = if has_lone_cr {
                    "lines must end in LF or CRLF, not in CR alone"
                } else {
                    "the line is not one JSON object in UTF-8"
                };
                invalid(what, error)
            })
    }

    /// If the patch is under `key`, the JSON pointer to it from there.
    fn pointer_within(&self, key: &str, has_model_patch: bool) -> Option<&str> {
        let Some(field) = self.field else {
            // In SWE-bench's files `patch` is the reference answer, so `model_patch` wins.
            return (key == "model_patch" || (key == "patch" && !has_model_patch)).then_some("");
        };
        if field == key {
            return Some("");
        }
        let rest = field
            .strip_prefix('/')?
            .strip_prefix(&key.replace('~', "~0").replace('/', "~1"))?;
        (rest.is_empty() || rest.starts_with('/')).then_some(rest)
    }
}

impl<'a> DeserializeSeed<'a> for Wanted<'_> {
    type Value = Fields<'a>;

    fn deserialize<D: Deserializer<'a>>(self, deserializer: D) -> Result<Fields<'a>, D::Error> {
        deserializer.deserialize_map(self)
    }
}

impl<'a> Visitor<'a> for Wanted<'_> {
    type Value = Fields<'a>;

    fn expecting(&self, out: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        out.write_str("a JSON object")
    }

    fn visit_map<M: MapAccess<'a>>(self, mut map: M) -> Result<Fields<'a>, M::Error> {
        #[derive(Deserialize)]
        struct Key<'k>(#[serde(borrow)] Cow<'k, str>);

        let (mut fields, mut has_model_patch) = (Fields::default(), false);
        while let Some(Key(key)) = map.next_key()? {
            let pointer = self.pointer_within(&key, has_model_patch);
            let is_kept = self.keep.iter().any(|kept| *kept == key);
            has_model_patch |= key == "model_patch";
            // The patch is most of a row, so it is read only once unless it must be copied too.
            if pointer == Some("") && !is_kept {
                fields.patch = Some(map.next_value()?);
                continue;
            }
            if key == "files" && self.decodes_files && pointer.is_none() && !is_kept {
                let documents: Option<Documents> = map.next_value()?;
                fields.files = documents.map(tree_of).map(Files::Decoded);
                continue;
            }
            let raw: &RawValue = map.next_value()?;
            if is_kept {
                fields.kept.insert(key.to_string(), raw);
            }
            let present = (raw.get() != "null").then_some(raw);
            match (&*key, pointer) {
                (_, Some(pointer)) => {
                    let mut value: Value =
                        serde_json::from_str(raw.get()).map_err(M::Error::custom)?;
                    fields.patch = value.pointer_mut(pointer).map(Value::take);
                }
                ("id", _) => fields.id = Some(raw),
                ("instance_id" | "custom_id", _) => fields.id = fields.id.or(Some(raw)),
                ("files", _) => fields.files = present.map(Files::Raw),
                ("base_files", _) => fields.base_files = present.map(Files::Raw),
                ("constraints", _) => fields.constraints = present,
                ("repo", _) => fields.repo = present,
                ("base_commit", _) => fields.base_commit = present,
                ("messages" | "conversations", _) => fields.is_conversation = true,
                ("type" | "record_type" | "instructions", _) => fields.is_log_entry = true,
                _ => {}
            }
        }
        Ok(fields)
    }
}
