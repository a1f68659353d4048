//! A tool call and its arguments, whichever shape it came in.

use super::raw::{self, Object, Read};
use crate::report::Diagnostic;
use crate::report::call::Sender;
use bstr::ByteSlice;
use serde_json::value::RawValue;

pub(crate) enum Field {
    Text(Vec<u8>),
    /// Anything but a string.
    Json(Box<RawValue>),
}

pub(crate) enum Arguments {
    Text(Vec<u8>),
    Fields(Vec<(String, Field)>),
    Unreadable(Box<Diagnostic>),
}

pub(crate) struct ToolCall {
    pub name: String,
    /// Empty if it has none.
    pub id: String,
    pub arguments: Arguments,
    pub sender: Option<Sender>,
    /// What its paths are relative to. Empty for the root.
    pub folder: Vec<u8>,
    pub is_cut: bool,
    pub is_marked_complete: bool,
}

impl ToolCall {
    pub fn named(name: impl AsRef<[u8]>, arguments: Arguments) -> Self {
        let name = name.as_ref().to_str_lossy().into_owned();
        Self {
            name,
            id: String::new(),
            arguments,
            sender: None,
            folder: Vec::new(),
            is_cut: false,
            is_marked_complete: false,
        }
    }

    /// What its result is filed under. Gemini may give only the name.
    pub fn key(&self) -> &str {
        if self.id.is_empty() {
            &self.name
        } else {
            &self.id
        }
    }

    /// The name in lower case, without a namespace such as `functions.` or `mcp__files__`, or Kimi's `:0`.
    pub fn tool(&self) -> String {
        let is_name = |part: &&str| !part.bytes().all(|byte| byte.is_ascii_digit());
        let name = self
            .name
            .rsplit(['.', ':', '/'])
            .find(is_name)
            .unwrap_or_default();
        // Gemini CLI and opencode put a server's name before its tool's with one `_`.
        let name = name.rsplit("__").next().unwrap_or_default();
        name.rsplit("hunkit_")
            .next()
            .unwrap_or_default()
            .to_lowercase()
    }
}

impl Field {
    pub fn from_json(value: &RawValue) -> Read<Self> {
        Ok(match value.get().starts_with('"') {
            true => Field::Text(raw::text(value)?.into_bytes()),
            false => Field::Json(value.to_owned()),
        })
    }

    /// A string, or the JSON of any other value. Tags give every value as text.
    pub fn bytes(&self) -> &[u8] {
        match self {
            Field::Text(text) => text,
            Field::Json(value) => value.get().as_bytes(),
        }
    }

    /// The string, or each string of the list.
    pub fn texts(&self) -> Vec<Vec<u8>> {
        let Field::Json(list) = self else {
            return vec![self.bytes().into()];
        };
        let mut texts = Vec::new();
        let _ = raw::each(list, &mut |item| {
            texts.extend(
                raw::string(item)
                    .filter(|text| !text.is_empty())
                    .map(String::into_bytes),
            );
            Ok(())
        });
        texts
    }
}

impl Arguments {
    pub fn of_texts<'k>(fields: impl IntoIterator<Item = (&'k str, impl Into<Vec<u8>>)>) -> Self {
        let field = |(key, text): (&str, _)| (key.into(), Field::Text(Into::into(text)));
        Arguments::Fields(fields.into_iter().map(field).collect())
    }

    pub fn one(key: &str, value: &RawValue) -> Self {
        Field::from_json(value).map_or_else(Arguments::Unreadable, |field| {
            Arguments::Fields(vec![(key.into(), field)])
        })
    }

    pub fn from_json(value: &RawValue) -> Self {
        let fields = || {
            Object::of(value)?
                .0
                .into_iter()
                .map(|(key, value)| Ok((key.into(), Field::from_json(value)?)))
                .collect::<Read<_>>()
        };
        match value.get().as_bytes()[0] {
            b'{' => fields().map_or_else(Arguments::Unreadable, Arguments::Fields),
            b'"' => raw::text(value).map_or_else(Arguments::Unreadable, |text| {
                Self::from_text(text.as_bytes())
            }),
            _ => Self::one("input", value),
        }
    }

    /// Arguments often come as JSON inside a string.
    pub fn from_text(text: &[u8]) -> Self {
        if !raw::looks_like_json(text) {
            return Arguments::Text(text.to_vec());
        }
        serde_json::from_slice(text).map_or_else(
            |error| Arguments::Unreadable(raw::unreadable(&error)),
            Self::from_json,
        )
    }

    pub fn fields(&self) -> impl DoubleEndedIterator<Item = (&str, &Field)> + Clone {
        let fields = match self {
            Arguments::Fields(fields) => &fields[..],
            Arguments::Text(_) | Arguments::Unreadable(_) => &[],
        };
        fields.iter().map(|(key, field)| (key.as_str(), field))
    }

    pub fn under<'k>(
        &'k self,
        keys: &'k [&str],
    ) -> impl DoubleEndedIterator<Item = (&'k str, &'k Field)> {
        self.fields().filter(|(key, _)| keys.contains(key))
    }

    pub fn has(&self, keys: &[&str]) -> bool {
        self.under(keys).next().is_some()
    }

    /// The last string under one of `keys`.
    pub fn text(&self, keys: &[&str]) -> Option<&[u8]> {
        let is_wanted =
            |(key, field): &(&str, &Field)| keys.contains(key) && matches!(field, Field::Text(_));
        self.fields()
            .rfind(is_wanted)
            .map(|(_, field)| field.bytes())
    }
}
