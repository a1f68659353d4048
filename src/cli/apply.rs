//! `hunkit apply`.

use super::flags::{Limiting, Output, Reading};
use super::io::{self, Trouble};
use super::selecting::Selecting;
use super::{Exit, render};
use crate::testing::interrupt;
use crate::{Refusal, Report};
use std::path::PathBuf;

#[derive(clap::Args)]
pub(super) struct Args {
    /// The reply that holds the patch [default: standard input]
    patch: Option<PathBuf>,
    /// The root folder
    #[arg(short = 'C', value_name = "DIR", default_value = ".")]
    root: PathBuf,
    /// Change nothing, and print the diff that would result
    #[arg(long)]
    dry_run: bool,
    /// Flush files and folders to the disk
    #[arg(long)]
    fsync: bool,
    /// Print the tool output that answers each call in the input, one JSON object a line
    #[arg(long, conflicts_with = "json")]
    reply: bool,
    #[command(flatten)]
    output: Output,
    #[command(flatten)]
    limiting: Limiting,
    #[command(flatten)]
    reading: Reading,
    #[command(flatten)]
    selecting: Selecting,
}

pub(super) fn run(args: &Args) -> Exit {
    let options = args.limiting.options(&args.reading)?;
    let input = args.patch.as_deref();
    let (tree, reply) = (io::open_root(&args.root)?, io::read_patch(input, &options)?);
    let mut patch = crate::parse(&reply, &options);
    args.selecting.apply(&mut patch);
    let planned = crate::plan(&patch, &tree, &options);
    let report = planned
        .as_ref()
        .map_or_else(Refusal::report, |plan| plan.report());
    if args.reply && patch.calls.is_empty() {
        return Err(Trouble("`--reply` needs a tool call that edits, with an id to answer it by; nothing was changed".into()));
    }
    let finish = |report: &Report| {
        if args.reply {
            let remark = args
                .dry_run
                .then_some("This was a dry run: nothing was changed.");
            report
                .answers(&reply, remark)
                .iter()
                .try_for_each(io::print_json)?;
            return Ok(render::exit_code(report));
        }
        if report.ok && !args.output.json {
            io::print(report.listing().as_bytes())?;
        }
        args.output.finish(input, report, None)
    };
    match &planned {
        Ok(_) if args.dry_run && args.reply => finish(report),
        Ok(plan) if args.dry_run => {
            args.output
                .finish(input, report, Some(&plan.to_unified(options.context)))
        }
        Ok(plan) => {
            match interrupt::deferring(|| {
                if args.fsync {
                    tree.write_synced(plan)
                } else {
                    tree.write(plan)
                }
            }) {
                Ok(()) => finish(report),
                Err(refusal) => finish(refusal.report()),
            }
        }
        Err(_) => finish(report),
    }
}
