//! The program under the name `apply_patch`: Codex's arguments, output, exit codes and first line of each error.

use super::io;
use crate::cli::interrupt;
use crate::text::{path, printable};
use crate::tree::{Kind, Tree};
use crate::{Code, Diagnostic, Dialect, DiskTree, FilePatch, Operation, Options, Patch, Report};
use crate::{Refusal, Severity};
use std::ffi::OsString;
use std::io::IsTerminal;

const USAGE: &str = "Usage: apply_patch 'PATCH'\n       echo 'PATCH' | apply_patch";

pub(super) fn run(arguments: &[OsString]) -> u8 {
    apply(arguments).map_or_else(
        |(exit, message)| {
            io::eprint(&(message + "\n"));
            exit
        },
        |()| 0,
    )
}

fn apply(arguments: &[OsString]) -> Result<(), (u8, String)> {
    let repair = std::env::var_os("HUNKIT_REPAIR").is_some_and(|value| value == "1");
    let dialect = match std::env::var("HUNKIT_DIALECT")
        .ok()
        .filter(|name| !name.is_empty())
    {
        Some(name) => name
            .parse()
            .map_err(|error| (2, format!("Error: HUNKIT_DIALECT: {error}.")))?,
        None => Dialect::Safe,
    };
    let options = Options {
        dialect,
        repair,
        ..Options::default()
    };
    if let Some(why) = options.conflict() {
        return Err((2, format!("Error: HUNKIT_REPAIR: {why}.")));
    }
    let text = match arguments {
        [] if std::io::stdin().is_terminal() => return Err((2, USAGE.into())),
        [] => {
            let unreadable =
                |why: &str| (1, format!("Error: Failed to read PATCH from stdin.\n{why}"));
            match io::read_patch(None, &options).map_err(|trouble| unreadable(&trouble.0))? {
                text if text.is_empty() => return Err((2, USAGE.into())),
                text if dialect == Dialect::Codex && std::str::from_utf8(&text).is_err() => {
                    return Err(unreadable("stream did not contain valid UTF-8"));
                }
                text => text,
            }
        }
        [text] => text
            .to_str()
            .ok_or((
                1,
                "Error: apply_patch requires a UTF-8 PATCH argument.".into(),
            ))?
            .into(),
        _ => return Err((2, "Error: apply_patch accepts exactly one argument.".into())),
    };
    let tree = io::open_root(".".as_ref())
        .map_err(|trouble| (1, format!("Error: {}", printable(trouble.0.as_bytes()))))?;
    // Codex takes nothing but an envelope, so its check comes before any search for other formats.
    if dialect == Dialect::Codex
        && text.len() <= options.limits.patch_bytes
        && let Some(problem) = crate::formats::v4a::strict::codex_objection(&text)
    {
        let explanation = crate::stat(&crate::parse(&text, &Options::default()), None, &options);
        let explanation = if explanation.ok {
            problem.help.map(|help| format!("fix: {help}"))
        } else {
            Some(explanation.to_string())
        };
        return Err((
            1,
            problem.message + &explanation.map_or(String::new(), |text| format!("\n{text}")),
        ));
    }
    let patch = crate::parse(&text, &options);
    let refused = |report: &Report| {
        (
            1,
            format!(
                "{}{report}",
                first_line(report, &patch, &tree).map_or(String::new(), |line| line + "\n")
            ),
        )
    };
    let refused = |refusal: Refusal| refused(refusal.report());
    let writer = tree.writer(DiskTree::LOCK_WAIT).map_err(refused)?;
    let plan = writer.plan(&patch, &options).map_err(refused)?;
    interrupt::hold_until_exit();
    writer.write(&plan).map_err(refused)?;
    drop(writer);
    let is_shown = |problem: &&Diagnostic| {
        problem.severity == Severity::Warning
            && (dialect == Dialect::Safe || problem.code == Code::Recovered)
    };
    for problem in plan.report().diagnostics.iter().filter(is_shown) {
        io::eprint(&format!("{problem}\n"));
    }
    io::after_applying(io::print(&summary(&patch, plan.report())));
    Ok(())
}

fn summary(patch: &Patch<'_>, report: &Report) -> Vec<u8> {
    // Codex lists a file even if it is as it was.
    let listed = patch
        .files()
        .iter()
        .zip(&report.files)
        .filter(|(_, stat)| !stat.unchanged || patch.dialect != Dialect::Safe)
        .map(|(file, _)| file);
    let letter = |file: &FilePatch<'_>| match file.operation() {
        Operation::Add => b'A',
        Operation::Delete => b'D',
        _ => b'M',
    };
    let is_terminal = std::io::stdout().is_terminal();
    let mut out = b"Success. Updated the following files:\n".to_vec();
    for wanted in *b"AMD" {
        for file in listed.clone().filter(|file| letter(file) == wanted) {
            out.extend(
                [
                    &[wanted, b' '],
                    if is_terminal {
                        printable(file.path()).into_owned().into_bytes()
                    } else {
                        file.path().to_vec()
                    }
                    .as_slice(),
                    b"\n",
                ]
                .concat(),
            );
        }
    }
    out
}

/// What Codex says in place of the first error, where it has words for it.
fn first_line(report: &Report, patch: &Patch<'_>, tree: &DiskTree) -> Option<String> {
    let problem = report
        .diagnostics
        .iter()
        .find(|problem| problem.is_error())?;
    if problem.code == Code::NoPatch {
        return Some("No files were modified.".into());
    }
    let absolute = |path: &[u8]| {
        let joined = path::join(tree.root.as_os_str().as_encoded_bytes(), path);
        printable(path::normalize(&joined).as_deref().unwrap_or(&joined)).into_owned()
    };
    let subject = absolute(problem.path.as_ref()?.as_bytes());
    let Some(span) = &problem.span else {
        return Some(format!("Failed to write file {subject}"));
    };
    let file = patch
        .files()
        .iter()
        .rfind(|file| file.span.start <= span.start)?;
    let unreadable = |cause: &str| format!("Failed to read file to update {subject}: {cause}");
    let is_destination = file.operation() == Operation::Add
        || file.from().is_some_and(|from| absolute(from) != subject);
    Some(match problem.code {
        Code::ContextNotFound => format!("Failed to find expected lines in {subject}:"),
        Code::AnchorNotFound => format!(
            "Failed to find context '{}' in {subject}",
            printable(anchor(file, problem)?)
        ),
        Code::FileNotFound | Code::NotAFile if file.operation() == Operation::Delete => {
            format!("Failed to delete file {subject}")
        }
        Code::NotAFile if is_destination => format!("Failed to write file {subject}"),
        Code::FileNotFound
            if path::ancestors(file.from().unwrap_or(file.path()))
                .any(|above| matches!(tree.kind(above), Ok(Kind::File))) =>
        {
            unreadable("Not a directory (os error 20)")
        }
        Code::FileNotFound => unreadable("No such file or directory (os error 2)"),
        Code::NotAFile => unreadable(&format!("path `{subject}` is not a file")),
        Code::InvalidEncoding | Code::IoError => {
            unreadable(problem.message.trim_start_matches("cannot read the file: "))
        }
        _ => return None,
    })
}

fn anchor<'a>(file: &'a FilePatch<'_>, problem: &Diagnostic) -> Option<&'a [u8]> {
    file.hunks().get(problem.hunk? - 1)?.anchors().last()
}
