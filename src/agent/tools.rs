//! The tools of a workspace, as each provider wants them declared.

use crate::report::UnknownName;
use serde_json::{Value, json};

/// Whose API a tool is declared for.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[cfg_attr(feature = "cli", derive(clap::ValueEnum))]
#[non_exhaustive]
pub enum Provider {
    /// OpenAI's Responses API
    Openai,
    /// Chat Completions, and servers that copy it
    Chat,
    /// Anthropic's Messages API
    Anthropic,
    /// Gemini's generateContent
    Gemini,
    /// The Model Context Protocol
    Mcp,
}

impl std::str::FromStr for Provider {
    type Err = UnknownName;

    fn from_str(name: &str) -> Result<Self, UnknownName> {
        match name {
            "openai" => Ok(Provider::Openai),
            "chat" => Ok(Provider::Chat),
            "anthropic" => Ok(Provider::Anthropic),
            "gemini" => Ok(Provider::Gemini),
            "mcp" => Ok(Provider::Mcp),
            _ => Err(UnknownName("openai, chat, anthropic, gemini or mcp")),
        }
    }
}

pub(crate) struct Tool {
    pub name: &'static str,
    description: &'static str,
    /// Each field's name, type and description.
    fields: &'static [(&'static str, &'static str, &'static str)],
    /// How many of them, from the first, must be given.
    required: usize,
}

const PATH: (&str, &str, &str) = (
    "file_path",
    "string",
    "The path, relative to the root of the project.",
);

pub(crate) const EDIT: Tool = Tool {
    name: "edit",
    required: 3,
    description: "Replace text in a file. Copy old_string exactly from the file, with enough lines around \
        the change that it occurs only once. An empty old_string creates the file. If an edit is refused, nothing \
        changes, and the answer says how to fix it.",
    fields: &[
        PATH,
        (
            "old_string",
            "string",
            "The text to replace, white space included.",
        ),
        ("new_string", "string", "The text to put in its place."),
        (
            "replace_all",
            "boolean",
            "Whether to replace every occurrence. Usually false.",
        ),
    ],
};

pub(super) const TOOLS: &[Tool] = &[
    Tool {
        name: "view",
        required: 1,
        description: "Show a file's lines with their numbers, or list a folder. The numbers are not part of the file.",
        fields: &[
            PATH,
            ("offset", "integer", "The first line to show, from 1."),
            ("limit", "integer", "How many lines to show. At most 2000."),
        ],
    },
    EDIT,
    Tool {
        name: "write",
        required: 2,
        description: "Create a file, or replace all of one that you have viewed. Give the whole content, with nothing left out.",
        fields: &[
            PATH,
            ("content", "string", "The whole content of the file."),
        ],
    },
    Tool {
        name: "apply_patch",
        required: 1,
        description: "Change, add, move or delete several files at once. All of the patch applies, or none of it.",
        fields: &[(
            "patch",
            "string",
            "A unified diff, a `*** Begin Patch` envelope, or SEARCH/REPLACE blocks under their files' paths.",
        )],
    },
    Tool {
        name: "undo",
        required: 0,
        description: "Take back your last change to the files.",
        fields: &[(
            "file_path",
            "string",
            "Take back only your last change to this file.",
        )],
    },
];

impl Tool {
    /// An entry for the request's `tools`.
    pub fn definition(&self, provider: Provider) -> Value {
        // OpenAI's strict mode wants every field, and so takes null for one that is left out.
        let is_strict = matches!(provider, Provider::Openai | Provider::Chat);
        let is_optional = |name: &str| {
            self.fields[self.required..]
                .iter()
                .any(|field| field.0 == name)
        };
        let property = |&(name, kind, description): &(&str, &str, &str)| {
            let kind = if is_strict && is_optional(name) {
                json!([kind, "null"])
            } else {
                json!(kind)
            };
            (
                name.to_owned(),
                json!({"type": kind, "description": description}),
            )
        };
        let required: Vec<_> = self
            .fields
            .iter()
            .filter(|field| is_strict || !is_optional(field.0))
            .map(|field| field.0)
            .collect();
        let mut schema = json!({"type": "object", "properties": Value::Object(self.fields.iter().map(property).collect()), "required": required});
        if provider != Provider::Gemini {
            schema["additionalProperties"] = false.into();
        }
        let mut tool = json!({"name": self.name, "description": self.description});
        match provider {
            Provider::Anthropic => tool["input_schema"] = schema,
            Provider::Mcp => {
                (tool["inputSchema"], tool["annotations"]) =
                    (schema, json!({"readOnlyHint": self.name == "view"}))
            }
            Provider::Gemini => tool["parameters"] = schema,
            Provider::Openai | Provider::Chat => {
                (tool["parameters"], tool["strict"]) = (schema, true.into())
            }
        }
        match provider {
            Provider::Openai => tool["type"] = "function".into(),
            Provider::Chat => tool = json!({"type": "function", "function": tool}),
            Provider::Gemini => tool = json!({"functionDeclarations": [tool]}),
            Provider::Anthropic | Provider::Mcp => {}
        }
        tool
    }
}
