//! `hunkit propose`: asks a provider for a diff, validates it, and stores the run.

mod provider;
mod request;

use super::Exit;
use super::io::{self, Trouble};
use crate::{Code, DiskTree, Format, Options, Report, Severity};
use provider::Provider;
use request::{Bundle, Request, sha256};
use serde_json::json;
use std::path::Path;

#[derive(clap::Args)]
pub(super) struct Args {
    /// A program and its arguments: it gets the prompt on standard input and prints the reply [default: $TEACHER_PROVIDER]
    #[arg(long, value_name = "COMMAND")]
    provider_command: Option<String>,
    /// Convert a V4A reply instead of refusing it
    #[arg(long)]
    accept_v4a: bool,
}

pub(super) fn run(args: &Args) -> Exit {
    let request: Request = request::read(None, "the request")?;
    let bundle: Bundle = request::read(Some(&request.context_bundle_path), "the context bundle")?;
    let provider = Provider::from_environment(args.provider_command.as_deref())?;
    let tree = io::open_root(&bundle.repo_dir)?;
    let prompt = request.prompt(&bundle);
    let reply = provider.ask(&prompt, &request, &bundle)?;
    let Validation {
        errors,
        diff,
        report,
    } = validate(&reply, &tree, &request, args.accept_v4a);
    let run_id = request.run_id(&bundle);
    let notes = report
        .diagnostics
        .iter()
        .filter(|problem| !problem.is_error())
        .map(|problem| format!("{}: {}", problem.code, problem.message));
    let was_crlf = memchr::memmem::find(&reply, b"\r\n@@")
        .map(|_| "crlf: the reply had CRLF line endings".into());
    let was_converted = report
        .format
        .filter(|format| *format != Format::Unified && errors.is_empty())
        .map(|_| "converted: the reply was V4A".into());
    let meta = json!({
        "version": 1,
        "run_id": run_id,
        "context_id": bundle.context_id,
        "model_id": request.model_id,
        "attempt": request.attempt,
        "constraints": request.constraints,
        "provider": provider.name,
        "provider_meta": provider.meta,
        "prompt_hash": sha256(prompt.as_bytes()),
        "normalization_notes": notes.chain(was_crlf).chain(was_converted).collect::<Vec<String>>(),
        "validation_errors": errors,
        "report": report,
    });
    let folder = Path::new(".pf_manifest/teacher").join(run_id);
    let artifacts = [
        ("raw.txt", reply),
        ("patch.diff", diff),
        ("meta.json", format!("{meta:#}\n").into_bytes()),
    ];
    store(&tree, &folder, &artifacts).map_err(Trouble::about(format!(
        "cannot store the run in {}",
        tree.root.join(&folder).display()
    )))?;
    let patch_text_path = tree.root.join(folder).join("patch.diff");
    let response = json!({
        "patch_text_path": patch_text_path.to_string_lossy(),
        "is_valid_diff": errors.is_empty(),
        "validation_errors": errors,
        "attempt": request.attempt,
    });
    io::print_json(&response).map(|()| 0)
}

fn store(tree: &DiskTree, folder: &Path, artifacts: &[(&str, Vec<u8>)]) -> std::io::Result<()> {
    tree.dir.create_dir_all(folder)?;
    let folder = tree.dir.open_dir(folder)?;
    // Renaming never writes through a link, and never leaves half a file.
    let temporary = format!(".{}.tmp", std::process::id());
    artifacts.iter().try_for_each(|(name, content)| {
        folder
            .write(&temporary, content)
            .and_then(|()| folder.rename(&temporary, &folder, name))
    })
}

struct Validation {
    errors: Vec<String>,
    /// Empty unless the reply is valid.
    diff: Vec<u8>,
    report: Report,
}

/// The first stage to fail gives the only error, except that every broken limit is listed.
fn validate(reply: &[u8], tree: &DiskTree, request: &Request, accepts_v4a: bool) -> Validation {
    let options = Options {
        policy: request.constraints.policy(),
        ..Options::default()
    };
    let patch = crate::parse(reply, &options);
    let planned = crate::plan(&patch, tree, &options);
    let unlimited = planned
        .is_err()
        .then(|| crate::plan(&patch, tree, &Options::default()));
    let applies = unlimited
        .as_ref()
        .unwrap_or(&planned)
        .as_ref()
        .is_ok_and(|plan| !plan.changes().is_empty());
    let (diff, report) = match planned {
        Ok(plan) => (plan.to_unified(options.context), plan.report),
        Err(refusal) => (Vec::new(), refusal.into_report()),
    };
    let has = |code| {
        report
            .diagnostics
            .iter()
            .any(|problem| problem.code == code)
    };
    let is_unified = patch.format() == Some(Format::Unified);
    let parse_error = patch.diagnostics().iter().find(|problem| {
        problem.severity == Severity::Error && problem.code != Code::InvalidHunkHeader
    });
    let is_numberless = is_unified
        && patch
            .files()
            .iter()
            .flat_map(|file| file.hunks())
            .any(|hunk| hunk.stated().is_none());
    let errors = if patch.files().is_empty() || !(is_unified || accepts_v4a) {
        vec![Code::NotUnifiedDiff.to_string()]
    } else if let Some(problem) = parse_error {
        vec![format!("diff_parse_error:{}", problem.code)]
    } else if is_numberless || has(Code::InvalidHunkHeader) {
        vec![Code::InvalidHunkHeader.to_string()]
    } else if !applies {
        vec!["diff_applycheck_failed".into()]
    } else {
        let limits = [
            Code::MaxFilesChangedExceeded,
            Code::MaxLinesChangedExceeded,
            Code::TestsEditNotAllowed,
            Code::DepsEditNotAllowed,
        ];
        let is_broken = |&code: &Code| {
            has(code) || (code == Code::MaxLinesChangedExceeded && has(Code::LineCountUnknown))
        };
        limits
            .into_iter()
            .filter(is_broken)
            .map(|code| code.to_string())
            .collect()
    };
    Validation {
        diff: if errors.is_empty() { diff } else { Vec::new() },
        errors,
        report,
    }
}
