//! `hunkit recover`.

use super::flags::{Output, Waiting};
use super::{Exit, io};
use std::path::PathBuf;

#[derive(clap::Args)]
pub(super) struct Args {
    /// The root folder
    #[arg(short = 'C', value_name = "DIR", default_value = ".")]
    root: PathBuf,
    #[command(flatten)]
    waiting: Waiting,
    #[command(flatten)]
    output: Output,
}

pub(super) fn run(args: &Args) -> Exit {
    let tree = io::open_root(&args.root)?;
    let report = match tree.writer(args.waiting.wait) {
        Ok(writer) => writer.recover(),
        Err(refusal) => refusal.into_report(),
    };
    if report.diagnostics.is_empty() && !args.output.json {
        io::print(b"nothing to recover\n")?;
    }
    args.output.finish(None, &report, None)
}
