//! `hunkit fuzz replay`.

use super::Program;
use crate::cli::Exit;
use crate::cli::io::{self, Trouble};
use crate::testing::layout::read_case;
use crate::testing::trial::Outcome;
use std::path::PathBuf;

#[derive(clap::Args)]
pub(in crate::cli) struct Args {
    /// A folder of findings, or one finding
    #[arg(value_name = "DIR")]
    folder: PathBuf,
    #[command(flatten)]
    program: Program,
}

pub(super) fn run(args: &Args) -> Exit {
    let entries = std::fs::read_dir(&args.folder)
        .and_then(|entries| entries.map(|entry| Ok(entry?.path())).collect());
    let mut folders: Vec<PathBuf> = entries.map_err(Trouble::about(args.folder.display()))?;
    folders.push(args.folder.clone());
    folders.retain(|folder| folder.join("case.json").is_file());
    folders.sort();
    if folders.is_empty() {
        return Err(Trouble(format!(
            "{} holds no finding",
            io::name(Some(&args.folder))
        )));
    }
    let cases: Vec<_> = folders
        .iter()
        .map(|folder| read_case(folder).map_err(Trouble::about(folder.display())))
        .collect::<Result<_, _>>()?;
    let outcomes: Vec<_> = args.program.with(|subject| {
        let outcome = |(sample, is_for_parser): &(_, bool)| {
            subject.is_parser = args.program.parser || *is_for_parser;
            match subject.try_on(sample)?.outcome {
                // It may only have been slow to start.
                Outcome::Hang => Ok(subject.try_on(sample)?.outcome),
                outcome => Ok(outcome),
            }
        };
        cases.iter().map(outcome).collect()
    })?;
    for (folder, outcome) in folders.iter().zip(&outcomes) {
        io::print(format!("{:<16}{}\n", outcome.name(), io::name(Some(folder))).as_bytes())?;
    }
    Ok(u8::from(
        outcomes.iter().any(|outcome| *outcome != Outcome::Right),
    ))
}
