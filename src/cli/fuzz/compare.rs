//! `hunkit fuzz compare`.

use super::{Cases, Program};
use crate::Format;
use crate::cli::Exit;
use crate::cli::io::{self, Trouble};
use crate::testing::compare::compare;
use crate::testing::generate::ONLY_FOR_PARSERS;
use crate::testing::history::History;
use std::path::PathBuf;

/// Windows has no such files.
const ONLY_ON_UNIX: [&str; 7] = [
    "link",
    "executable",
    "mode_change",
    "quote_in_name",
    "backslash_in_name",
    "control_in_name",
    "words_in_name",
];

#[derive(clap::Args)]
pub(in crate::cli) struct Args {
    #[command(flatten)]
    cases: Cases,
    /// Take the cases from this repository's newest commits
    #[arg(long, value_name = "REPO", conflicts_with_all = ["mistakes", "seed"])]
    from_git: Option<PathBuf>,
    /// Where to put the minimal case of each finding
    #[arg(long, value_name = "DIR", default_value = "hunkit-findings")]
    out: PathBuf,
    /// How many cases to run at once [default: all cores]
    #[arg(short, long, value_name = "N", value_parser = clap::value_parser!(u16).range(1..=1024))]
    jobs: Option<u16>,
    /// Print the scorecard as JSON
    #[arg(long)]
    json: bool,
    #[command(flatten)]
    program: Program,
}

pub(super) fn run(args: &Args) -> Exit {
    if args.program.parser && matches!(args.cases.format, Some(Format::Blocks | Format::Edits)) {
        return Err(Trouble(
            "blocks and edits do not mark their lines, so `--parser` has no counts to hold".into(),
        ));
    }
    let mut series = args.cases.series();
    if !args.program.parser {
        series.skipped.extend(
            ONLY_FOR_PARSERS
                .iter()
                .chain(ONLY_ON_UNIX.iter().filter(|_| cfg!(windows))),
        );
    }
    if let Some(folder) = &args.from_git {
        let history =
            History::open(folder, series.count).map_err(Trouble::about(folder.display()))?;
        if history.commits.is_empty() || !series.formats.contains(&Format::Unified) {
            return Err(Trouble(
                "`--from-git` needs a repository with commits, and gives only unified diffs".into(),
            ));
        }
        (series.count, series.formats, series.history) = (
            history.commits.len() as u32,
            vec![Format::Unified],
            Some(history),
        );
    }
    let pool = rayon::ThreadPoolBuilder::new()
        .num_threads(args.jobs.map_or(0, usize::from))
        .build();
    let pool = pool.map_err(Trouble::about("cannot start threads"))?;
    let bar = io::progress_bar(Some(series.count.into()), "{wide_bar} {pos}/{len} {msg}");
    let card = args
        .program
        .with(|subject| pool.install(|| compare(series, subject, &args.out, &bar)))?;
    if args.json {
        io::print_json(&card)?
    } else {
        io::print(card.table().as_bytes())?
    }
    Ok(u8::from(card.has_findings()))
}
