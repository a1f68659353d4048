//! A tool for a model to edit with, as each provider wants it declared.

use serde_json::{Value, json};

const NAME: &str = "edit";
const DESCRIPTION: &str = "Replace text in a file. Copy old_string exactly from the file, with enough lines around \
    the change that it occurs only once. An empty old_string creates the file. If an edit is refused, nothing \
    changes, and the answer says how to fix it.";

#[derive(Clone, Copy, clap::ValueEnum)]
pub(crate) enum Provider {
    /// The Responses API
    Openai,
    /// Chat Completions, and servers that copy it
    Chat,
    Anthropic,
    Gemini,
}

/// An entry for the request's `tools`.
pub(crate) fn definition(provider: Provider) -> Value {
    let field = |kind: &str, description: &str| json!({"type": kind, "description": description});
    let mut schema = json!({
        "type": "object",
        "properties": {
            "file_path": field("string", "The path, relative to the root of the project."),
            "old_string": field("string", "The text to replace, white space included."),
            "new_string": field("string", "The text to put in its place."),
            "replace_all": field("boolean", "Whether to replace every occurrence. Usually false."),
        },
        "required": ["file_path", "old_string", "new_string", "replace_all"],
    });
    if !matches!(provider, Provider::Gemini) {
        schema["additionalProperties"] = false.into();
    }
    match provider {
        Provider::Openai => {
            json!({"type": "function", "name": NAME, "description": DESCRIPTION, "parameters": schema, "strict": true})
        }
        Provider::Chat => {
            json!({"type": "function", "function": {"name": NAME, "description": DESCRIPTION, "parameters": schema, "strict": true}})
        }
        Provider::Anthropic => {
            json!({"name": NAME, "description": DESCRIPTION, "input_schema": schema})
        }
        Provider::Gemini => {
            json!({"functionDeclarations": [{"name": NAME, "description": DESCRIPTION, "parameters": schema}]})
        }
    }
}
