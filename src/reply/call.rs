//! A tool call and its arguments, whichever shape it came in.

use super::json;
use super::transcript::Outcome;
use crate::report::Diagnostic;
use crate::report::call::Sender;
use bstr::ByteSlice;
use serde::Deserialize;
use serde::de::{self, Deserializer as _, IgnoredAny};
use serde_json::value::RawValue;

/// No tool has more, and each costs memory.
const MOST_ARGUMENTS: usize = 1000;

pub(super) enum Field {
    Text(Vec<u8>),
    /// Anything but a string.
    Json(Box<RawValue>),
}

pub(super) enum Arguments {
    Text(Vec<u8>),
    Fields(Vec<(String, Field)>),
    Unreadable(Box<Diagnostic>),
}

pub(super) struct ToolCall {
    pub name: String,
    pub id: String,
    pub arguments: Arguments,
    pub sender: Option<Sender>,
    /// The session's working folder, where that is not its root.
    pub folder: Option<String>,
    pub is_cut: bool,
    pub is_marked_complete: bool,
    pub outcome: Option<Outcome>,
}

impl ToolCall {
    pub fn named(name: &[u8], arguments: Arguments) -> Self {
        let name = name.to_str_lossy().into_owned();
        Self {
            name,
            id: String::new(),
            arguments,
            sender: None,
            folder: None,
            is_cut: false,
            is_marked_complete: false,
            outcome: None,
        }
    }

    /// What its result is filed under. Gemini may give only the name.
    pub fn key(&self) -> String {
        if matches!(self.id.as_str(), "" | "null") {
            self.name.clone()
        } else {
            self.id.clone()
        }
    }

    /// The name in lower case, without a namespace such as `functions.` or `mcp__files__`.
    pub fn tool(&self) -> String {
        let name = self.name.rsplit(['.', ':', '/']).next().unwrap_or_default();
        name.rsplit("__").next().unwrap_or_default().to_lowercase()
    }
}

impl Field {
    fn from_json(raw: &RawValue) -> Self {
        json::string(raw).map_or_else(
            || Field::Json(raw.to_owned()),
            |text| Field::Text(text.into_bytes()),
        )
    }

    /// The string, or each string of the list.
    pub fn texts(&self) -> Vec<Vec<u8>> {
        let mut texts = Vec::new();
        match self {
            Field::Text(text) => texts.push(text.clone()),
            Field::Json(raw) => json::each(raw, &mut |item| {
                texts.extend(
                    json::string(item)
                        .filter(|text| !text.is_empty())
                        .map(String::into_bytes),
                )
            }),
        }
        texts
    }
}

struct FieldsVisitor;

impl<'j> de::Visitor<'j> for FieldsVisitor {
    type Value = Vec<(String, Field)>;

    fn expecting(&self, out: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        out.write_str("an object of arguments")
    }

    fn visit_map<M: de::MapAccess<'j>>(self, mut map: M) -> Result<Self::Value, M::Error> {
        let mut fields = Vec::new();
        while let Some((key, raw)) = map.next_entry::<String, &RawValue>()? {
            if fields.len() == MOST_ARGUMENTS {
                return Err(de::Error::custom(format!(
                    "a call has more than {MOST_ARGUMENTS} arguments"
                )));
            }
            if raw.get().starts_with('"') {
                // A lone surrogate is valid JSON, but no text.
                let text: String = serde_json::from_str(raw.get()).map_err(de::Error::custom)?;
                fields.push((key, Field::Text(text.into_bytes())));
            } else if raw.get() != "null" {
                fields.push((key, Field::Json(raw.to_owned())));
            }
        }
        Ok(fields)
    }
}

impl Arguments {
    pub fn from_json(raw: &RawValue) -> Self {
        if !raw.get().starts_with('"') {
            return Self::from_text(raw.get().as_bytes());
        }
        match serde_json::from_str::<String>(raw.get()) {
            Ok(text) => Self::from_text(text.as_bytes()),
            Err(error) => Arguments::Unreadable(json::unreadable(&error)),
        }
    }

    /// Arguments often come as JSON inside a string.
    pub fn from_text(text: &[u8]) -> Self {
        if !json::looks_like_json(text) {
            return Arguments::Text(text.to_vec());
        }
        let whole = serde_json::from_slice::<&RawValue>(text);
        let arguments = whole.and_then(|raw| {
            if !raw.get().starts_with('{') {
                return Ok(vec![("input".into(), Field::from_json(raw))]);
            }
            serde_json::Deserializer::from_str(raw.get()).deserialize_map(FieldsVisitor)
        });
        arguments.map_or_else(
            |error| Arguments::Unreadable(json::unreadable(&error)),
            Arguments::Fields,
        )
    }

    pub fn of_operation(raw: &RawValue) -> Self {
        Arguments::Fields(vec![("operation".into(), Field::Json(raw.to_owned()))])
    }

    pub fn of_command(raw: &RawValue) -> Self {
        Arguments::Fields(vec![("command".into(), Field::Json(raw.to_owned()))])
    }

    /// Whether an object of no known shape has a key under which a patch tool takes its patch.
    pub fn may_hold_edit(raw: &RawValue) -> bool {
        #[derive(Deserialize)]
        #[serde(field_identifier, rename_all = "snake_case")]
        enum Key {
            #[serde(
                alias = "operations",
                alias = "input",
                alias = "patch",
                alias = "patches",
                alias = "diff"
            )]
            #[serde(
                alias = "command",
                alias = "commands",
                alias = "cmd",
                alias = "arguments",
                alias = "action"
            )]
            Operation,
            #[serde(other)]
            Other,
        }
        struct HasKey;

        impl<'j> de::Visitor<'j> for HasKey {
            type Value = bool;

            fn expecting(&self, out: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
                out.write_str("an object")
            }

            fn visit_map<M: de::MapAccess<'j>>(self, mut map: M) -> Result<bool, M::Error> {
                let mut has_key = false;
                while let Some((key, IgnoredAny)) = map.next_entry()? {
                    has_key |= matches!(key, Key::Operation);
                }
                Ok(has_key)
            }
        }
        serde_json::Deserializer::from_str(raw.get())
            .deserialize_map(HasKey)
            .unwrap_or(false)
    }

    pub fn fields(&self) -> &[(String, Field)] {
        match self {
            Arguments::Fields(fields) => fields,
            Arguments::Text(_) | Arguments::Unreadable(_) => &[],
        }
    }

    pub fn under<'k>(&'k self, keys: &'k [&str]) -> impl Iterator<Item = (&'k str, &'k Field)> {
        self.fields()
            .iter()
            .map(|(key, field)| (key.as_str(), field))
            .filter(|(key, _)| keys.contains(key))
    }

    pub fn text(&self, keys: &[&str]) -> Option<Vec<u8>> {
        self.under(keys)
            .find_map(|(_, field)| field.texts().into_iter().next())
    }
}
