//! `hunkit convert`.

use super::flags::{Output, Reading, Writing};
use super::merging::Merging;
use super::selecting::Selecting;
use super::{Exit, io};
use crate::logs::Source;
use crate::pipeline::{self, series};
use crate::{Repositories, Tree};
use std::io::{BufReader, Read};
use std::path::PathBuf;

/// Enough of the input to tell a log by.
const LOG_HEAD: u64 = 1 << 20;

#[derive(clap::Args)]
pub(super) struct Args {
    /// The reply that holds the patch [default: standard input]
    patch: Option<PathBuf>,
    /// The format to write; `json` is the syntax tree
    #[arg(long, value_parser = ["unified", "v4a", "ops", "blocks", "edits", "json"])]
    to: String,
    /// The root folder
    #[arg(short = 'C', value_name = "DIR", default_value = ".")]
    root: PathBuf,
    /// Read the files from this git commit [default for a Codex log: its own, if that exists]
    #[arg(long, value_name = "REV")]
    rev: Option<String>,
    /// With `--to unified`, write a mailbox with one patch for each tool call
    #[arg(long)]
    series: bool,

    /// Do not read the files. A log has its own copies; for a patch, line numbers are estimates
    #[arg(long, conflicts_with_all = ["root", "rev", "Merging"])]
    no_files: bool,
    #[command(flatten)]
    writing: Writing,
    #[command(flatten)]
    output: Output,
    #[command(flatten)]
    reading: Reading,
    #[command(flatten)]
    selecting: Selecting,
    #[command(flatten)]
    merging: Merging,
}

pub(super) fn run(args: &Args) -> Exit {
    let options = crate::Options {
        log: true,
        ..args
            .selecting
            .options(args.writing.options(args.reading.options()?))
    };
    if args.series && args.to != "unified" {
        return Err(io::Trouble(
            "`--series` writes a mailbox, so it needs `--to unified`".into(),
        ));
    }
    let (input, settings) = (args.patch.as_deref(), options.settings());
    let unreadable = || io::Trouble::about(format!("cannot read {}", io::name(input)));
    let (mut file, mut text) = (
        super::subagents::with(io::open(input)?, input).map_err(unreadable())?,
        Vec::new(),
    );
    Read::by_ref(&mut file)
        .take(LOG_HEAD)
        .read_to_end(&mut text)
        .map_err(unreadable())?;
    let source = Source::of(&text);
    let own_commit = (!args.no_files && args.rev.is_none())
        .then(|| Repositories::default().of_log(&args.root, &text));
    let tree = match own_commit.flatten() {
        Some(tree) => Some(Box::new(tree) as _),
        _ => io::open_files((!args.no_files).then_some(&args.root), args.rev.as_deref())?,
    };
    let tree = tree.as_deref().map(|tree| tree as &dyn Tree);
    let patch = if let Some(source) = source {
        // A log may be far larger than the files that it edits, so it is never held whole.
        let replayed = pipeline::input::replay(
            &mut BufReader::new(text.as_slice().chain(file)),
            source,
            tree,
            &settings,
            args.series,
        );
        if args.series {
            return args
                .output
                .finish_rewrite(input, series::of_log(replayed, tree, &settings));
        }
        replayed.patch
    } else {
        file.take(settings.reading.limits.patch_bytes as u64 + 1)
            .read_to_end(&mut text)
            .map_err(unreadable())?;
        crate::parse(&text, &options)
    };
    let options = args.merging.options(&args.root, &text, options.clone())?;
    let rewrite = match args.to.parse() {
        _ if args.series => crate::series(&patch, tree, &options),
        Ok(format) => crate::convert(&patch, tree, format, &options),
        Err(_) => {
            let patch = pipeline::input::prepared(&patch, tree, &settings);
            let mut json = serde_json::to_vec_pretty(&patch)
                .map_err(io::Trouble::about("cannot write JSON"))?;
            json.push(b'\n');
            return args
                .output
                .finish(input, &crate::stat(&patch, None, &options), Some(&json));
        }
    };
    args.output.finish_rewrite(input, rewrite)
}
