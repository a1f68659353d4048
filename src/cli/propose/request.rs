//! What `propose` is given, and the prompt and run id that follow from it.

use crate::Policy;
use crate::cli::io::{self, Trouble};
use crate::text::decode::from_utf16;
use crate::text::without_bom;
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use serde_json::json;
use sha2::{Digest, Sha256};
use std::path::{Path, PathBuf};

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct Request {
    pub context_bundle_path: PathBuf,
    #[serde(default)]
    pub constraints: Constraints,
    pub model_id: String,
    pub attempt: u64,
}

/// The fields are in key order, which the run id depends on.
#[derive(Deserialize, Serialize)]
#[serde(deny_unknown_fields, default)]
pub(super) struct Constraints {
    allow_deps_edit: bool,
    allow_tests_edit: bool,
    max_files_changed: usize,
    max_lines_changed: usize,
}

impl Default for Constraints {
    fn default() -> Self {
        Self {
            allow_deps_edit: false,
            allow_tests_edit: false,
            max_files_changed: 1,
            max_lines_changed: 30,
        }
    }
}

impl Constraints {
    pub fn policy(&self) -> Policy {
        let mut policy = Policy::default();
        (policy.max_files_changed, policy.max_lines_changed) =
            (Some(self.max_files_changed), Some(self.max_lines_changed));
        (policy.allow_tests_edit, policy.allow_deps_edit) =
            (self.allow_tests_edit, self.allow_deps_edit);
        policy
    }
}

/// The keys that hunkit does not read, which are passed on to the provider.
type Others = serde_json::Map<String, serde_json::Value>;

#[derive(Deserialize, Serialize)]
pub(super) struct Bundle {
    pub repo_dir: PathBuf,
    pub context_id: String,
    files: Vec<BundleFile>,
    #[serde(flatten)]
    others: Others,
}

#[derive(Deserialize, Serialize)]
struct BundleFile {
    path: String,
    #[serde(default)]
    snippets: Vec<Snippet>,
    diff_hunks: Option<Vec<DiffHunk>>,
    #[serde(flatten)]
    others: Others,
}

#[derive(Deserialize, Serialize)]
struct Snippet {
    kind: String,
    start_line: u64,
    end_line: u64,
    text: String,
    #[serde(flatten)]
    others: Others,
}

#[derive(Deserialize, Serialize)]
struct DiffHunk {
    hunk: String,
    #[serde(flatten)]
    others: Others,
}

pub(super) fn read<T: DeserializeOwned>(path: Option<&Path>, what: &str) -> Result<T, Trouble> {
    let bytes = io::read(path, crate::Limits::default().patch_bytes)?;
    let decoded = from_utf16(&bytes).map_err(Trouble::about(format!("cannot read {what}")))?;
    serde_json::from_slice(without_bom(decoded.as_deref().unwrap_or(&bytes)))
        .map_err(Trouble::about(format!("cannot read {what}")))
}

pub(super) fn sha256(bytes: &[u8]) -> String {
    crate::text::hex(&Sha256::digest(bytes))
}

impl Request {
    pub fn run_id(&self, bundle: &Bundle) -> String {
        let key = json!({"attempt": self.attempt, "constraints": self.constraints, "context_id": bundle.context_id, "model_id": self.model_id});
        sha256(&io::ascii_json(&key.to_string(), |_| true))[..16].into()
    }

    pub fn prompt(&self, bundle: &Bundle) -> String {
        let Constraints {
            allow_deps_edit,
            allow_tests_edit,
            max_files_changed,
            max_lines_changed,
        } = self.constraints;
        let may = |is_allowed| if is_allowed { "You may" } else { "Do not" };
        let mut prompt = format!(
            "Fix the problem shown in the context below with a minimal unified diff.\n\
             Reply with the diff alone: `--- a/PATH` and `+++ b/PATH` headers, with paths relative to the repository,\n\
             and numbered `@@` hunks whose context is copied exactly from the files. Do not edit any file yourself.\n\n\
             Constraints:\n\
             - Change at most {max_files_changed} file(s).\n\
             - Change at most {max_lines_changed} line(s), counting added and removed lines.\n\
             - {} edit tests.\n\
             - {} edit dependency manifests or lock files.\n\n\
             Context:\n",
            may(allow_tests_edit),
            may(allow_deps_edit),
        );
        for file in &bundle.files {
            prompt += &format!("\nFile: {}\n", file.path);
            for Snippet {
                kind,
                start_line,
                end_line,
                text,
                ..
            } in &file.snippets
            {
                prompt += &format!(
                    "[{kind}, lines {start_line}-{end_line}]\n{}\n",
                    text.strip_suffix('\n').unwrap_or(text)
                );
            }
            for DiffHunk { hunk, .. } in file.diff_hunks.iter().flatten() {
                prompt += &format!(
                    "[recent change]\n{}\n",
                    hunk.strip_suffix('\n').unwrap_or(hunk)
                );
            }
        }
        prompt
    }
}
