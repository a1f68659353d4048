//! `hunkit apply`.

use super::flags::{Limiting, Output, Reading, Waiting};
use super::io::{self, Trouble};
use super::merging::Merging;
use super::selecting::Selecting;
use super::undo::UndoFile;
use super::{Exit, render};
use crate::cli::interrupt;
use crate::{Code, DiskTree, Options, Patch, Plan, Refusal, Report};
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
    /// Save the git diff that undoes the change
    #[arg(long, value_name = "FILE", conflicts_with = "dry_run")]
    undo: Option<PathBuf>,
    /// Flush files and folders to the disk
    #[arg(long, hide_short_help = true)]
    fsync: bool,
    /// Print the tool output that answers each call in the input, one JSON object a line
    #[arg(long, conflicts_with = "json")]
    reply: bool,
    #[command(flatten)]
    waiting: Waiting,
    #[command(flatten)]
    output: Output,
    #[command(flatten)]
    limiting: Limiting,
    #[command(flatten)]
    reading: Reading,
    #[command(flatten)]
    selecting: Selecting,
    #[command(flatten)]
    merging: Merging,
}

pub(super) fn run(args: &Args) -> Exit {
    let options = Options {
        only_unanswered: args.reply,
        ..args
            .selecting
            .options(args.limiting.options(&args.reading)?)
    };
    let tree = io::open_root(&args.root)?;
    let reply = io::read_patch(args.patch.as_deref(), &options)?;
    let options = args.merging.options(&args.root, &reply, options)?;
    let patch = crate::parse(&reply, &options);
    if args.reply && patch.origin.calls.is_empty() {
        let why = "`--reply` needs a tool call that edits, with an id to answer it by; nothing was changed";
        return Err(Trouble(why.into()));
    }
    let planned = if args.dry_run {
        crate::plan(&patch, &tree, &options)
    } else {
        args.write(&patch, &tree, &options)?
    };
    match planned {
        Ok(plan) if args.dry_run && !args.reply => {
            let preview = plan.to_unified(options.context);
            args.output
                .finish(args.patch.as_deref(), plan.report(), Some(&preview))
        }
        Ok(plan) if args.dry_run => args.show(plan.report(), &reply),
        Ok(plan) => Ok(io::after_applying(args.show(plan.report(), &reply))),
        Err(refusal) => args.show(refusal.report(), &reply),
    }
}

impl Args {
    fn write(
        &self,
        patch: &Patch<'_>,
        tree: &DiskTree,
        options: &Options,
    ) -> Result<Result<Plan, Refusal>, Trouble> {
        let planned = tree
            .writer(self.waiting.wait)
            .and_then(|writer| Ok((writer.plan(patch, options)?, writer)));
        let (plan, writer) = match planned {
            Ok(both) => both,
            Err(refusal) => return Ok(Err(refusal)),
        };
        interrupt::hold_until_exit();
        let inputs = [self.patch.as_deref(), self.limiting.policy.as_deref()];
        let stage = |file: &PathBuf| {
            let about = format!(
                "cannot save {}, so nothing was changed",
                io::name(Some(file))
            );
            UndoFile::stage(file, &plan, tree, options, inputs, self.fsync)
                .map_err(Trouble::about(about))
        };
        let undo = self.undo.as_ref().map(stage).transpose()?;
        let written = if self.fsync {
            writer.write_synced(&plan)
        } else {
            writer.write(&plan)
        };
        if let Some(undo) = undo.filter(|_| written.is_ok()) {
            io::after_applying(undo.keep());
        }
        Ok(written.map(|()| plan))
    }

    fn show(&self, report: &Report, reply: &[u8]) -> Exit {
        // A refusal shows only its errors, but the user must still learn that the tree was changed before it.
        if !report.ok && !self.output.json {
            for problem in report
                .diagnostics
                .iter()
                .filter(|problem| problem.code == Code::Recovered)
            {
                io::eprint(&format!("{problem}\n"));
            }
        }
        if self.reply {
            let remark = self
                .dry_run
                .then_some("This was a dry run: nothing was changed.");
            report
                .answers(reply, remark)
                .iter()
                .try_for_each(io::print_json)?;
            return Ok(render::exit_code(report));
        }
        if report.ok && !self.output.json {
            io::print(report.listing().as_bytes())?;
        }
        self.output.finish(self.patch.as_deref(), report, None)
    }
}
