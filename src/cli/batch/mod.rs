//! `hunkit batch`: reads a round of lines while the last is linted on all cores, so memory stays constant.

mod input;
mod join;
mod rounds;

use super::Exit;
use super::flags::{Limiting, Reading};
use super::io::{self, Trouble};
use super::selecting::Selecting;
use crate::pipeline::batch::{self, Judge, Results, Select, Summary};
use crate::pipeline::patch_id::PatchId;
use crate::text::plural;
use crate::{Options, Repositories, Tree};
use input::Input;
use rayon::prelude::*;
use rounds::{Reader, Round};
use std::io::Read;
use std::path::PathBuf;
use std::sync::mpsc::{SyncSender, sync_channel};

/// A round ends when its last task does, so it is cut into many. Each costs a summary, so short lines share one.
const TASKS_PER_ROUND: usize = 64;
const MOST_LINES_PER_TASK: usize = 16;
/// Short bad lines have reports far longer than themselves, so a round's output is written in parts.
const LINES_PER_WRITE: usize = 4096;

#[derive(clap::Args)]
pub(super) struct Args {
    /// JSON Lines, or a JSON list or dict, perhaps gzipped; each row has `patch` or `messages` [default: standard input]
    input: Option<PathBuf>,
    /// The field that holds the patch, or a JSON pointer such as /choices/0/text [default: `patch`, or `model_patch`]
    #[arg(long, value_name = "NAME")]
    field: Option<String>,
    /// Compare each patch with the reference patch in this field
    #[arg(long, value_name = "FIELD", conflicts_with = "session")]
    against: Option<String>,
    /// Check rows that have no `files` against this folder
    #[arg(short = 'C', value_name = "DIR")]
    root: Option<PathBuf>,
    /// Read that folder's files from a git commit
    #[arg(long, value_name = "REV")]
    rev: Option<String>,
    /// Check each row against its `repo` at its `base_commit`, found as DIR/owner/name or DIR/owner__name
    #[arg(long, value_name = "DIR")]
    repos: Option<PathBuf>,
    /// The input is one session's log: judge each call against the result of those before it
    #[arg(long, conflicts_with = "repos", hide_short_help = true)]
    session: bool,
    /// Copy this field of each row into its report
    #[arg(
        long,
        value_name = "FIELD",
        value_delimiter = ',',
        hide_short_help = true
    )]
    keep: Vec<String>,
    /// Write the input's rows that pass, or those that fail, in place of reports
    #[arg(long, value_name = "ROWS", conflicts_with = "keep")]
    select: Option<Select>,
    /// Fill each row's missing fields from the row of this file that has the same id
    #[arg(long, value_name = "FILE", conflicts_with = "session")]
    join: Option<PathBuf>,
    /// Write only the first row of each `patch_id`
    #[arg(long, conflicts_with = "session")]
    unique: bool,
    /// Also write a page with shares, codes and sample rows
    #[arg(long, value_name = "FILE")]
    html: Option<PathBuf>,
    /// Add the patch, repaired or converted, to each report; with `--select`, put it in the row
    #[arg(long, value_name = "FORM", value_parser = ["fixed", "unified", "v4a", "ops", "blocks", "edits"])]
    emit: Option<String>,
    /// With `--emit fixed`, also make guesses, such as a missing `+`
    #[arg(long, requires = "emit", hide_short_help = true)]
    unsafe_fixes: bool,
    /// When converting, leave out what the format cannot say
    #[arg(long, requires = "emit", hide_short_help = true)]
    lossy: bool,
    /// How many threads to use [default: all cores]
    #[arg(short, long, value_name = "N", value_parser = clap::value_parser!(u16).range(1..=1024), hide_short_help = true)]
    jobs: Option<u16>,
    /// Finish with shares and a chart of codes, on standard error
    #[arg(long)]
    summary: bool,
    /// Reports are always JSON; the flag is taken for uniformity
    #[arg(long, hide = true)]
    json: bool,
    #[command(flatten)]
    limiting: Limiting,
    #[command(flatten)]
    selecting: Selecting,
    #[command(flatten)]
    reading: Reading,
}

type Root<'r> = Option<&'r (dyn Tree + Sync)>;

pub(super) fn run(args: &Args) -> Exit {
    let mut options = Options {
        unsafe_fixes: args.unsafe_fixes,
        lossy: args.lossy,
        ..args
            .selecting
            .options(args.limiting.options(&args.reading)?)
    };
    // A row that is written has no report to carry the warning.
    options
        .raise
        .extend(args.select.map(|_| crate::Code::UnfitForGit));
    let longest = options.limits.patch_bytes + options.limits.file_bytes;
    let join = args
        .join
        .as_deref()
        .map(|path| join::Join::read(path, longest))
        .transpose()?;
    let fill = join.as_ref().map(|join| |line: &[u8]| join.fill(line));
    let root = args
        .root
        .as_deref()
        .or(args.session.then_some(".".as_ref()));
    let root = io::open_files(root, args.rev.as_deref())?;
    args.repos.as_deref().map(io::open_root).transpose()?;
    let (repositories, keep) = (Repositories::default(), args.kept_fields()?);
    let judge = Judge {
        settings: options.settings(),
        // SWE-bench has the reference in `patch`, which must not be compared with itself.
        field: args
            .field
            .as_deref()
            .or((args.against.as_deref() == Some("patch")).then_some("model_patch")),
        against: args.against.as_deref(),
        keep: &keep,
        repositories: args.repos.as_deref().map(|folder| (&repositories, folder)),
        emit: args.emit.as_ref().and_then(|form| form.parse().ok()),
        select: args.select,
        keeps_samples: args.html.is_some(),
        join: fill.as_ref().map(|fill| fill as _),
    };
    args.check_page()?;
    let file = io::open(args.input.as_deref())?;
    let size = file
        .metadata()
        .ok()
        .filter(|metadata| metadata.is_file())
        .map(|metadata| metadata.len());
    let bar = io::progress_bar(
        size,
        if size.is_some() {
            "{wide_bar} {msg}, {eta} left"
        } else {
            "{spinner} {msg}"
        },
    );
    let summary = match input::open(
        super::subagents::with(bar.wrap_read(file), args.input.as_deref())
            .map_err(input::unreadable)?,
        judge.field,
    )? {
        (_, Some(_)) if args.unique || join.is_some() => {
            return Err(Trouble(
                "`--join` and `--unique` need rows, and the input is an agent's log".into(),
            ));
        }
        (log, Some(source)) => whole_log(
            &judge,
            log,
            source,
            root.as_deref().map(|root| root as _),
            args.session,
        )?,
        _ if args.session => {
            return Err(Trouble(
                "`--session` needs the log of an agent that hunkit knows".into(),
            ));
        }
        (lines, None) => in_rounds(&judge, lines, root.as_deref(), args, &bar)?,
    };
    bar.finish_and_clear();
    let Some(summary) = summary else { return Ok(0) };
    let mut fields = judge.named_fields().enumerate();
    if let Some((_, (flag, name))) =
        fields.find(|(index, _)| !summary.fields.contains(index) && !summary.is_empty())
    {
        return Err(Trouble(format!(
            "no row has the field `{name}`, which `{flag}` names"
        )));
    }
    if let Some(warning) = summary.warning() {
        io::eprint(&format!("hunkit: warning: {warning}\n"));
    }
    if let Some(path) = &args.html {
        std::fs::write(path, summary.page()).map_err(Trouble::about(path.display()))?;
    }
    if args.summary {
        io::eprint(&summary.to_string());
    }
    Ok(0)
}

impl Args {
    /// The page is written last, so a bad path is found out first.
    fn check_page(&self) -> Result<(), Trouble> {
        let Some(page) = &self.html else {
            return Ok(());
        };
        let mut inputs = [&self.input, &self.join, &self.limiting.policy]
            .into_iter()
            .flatten();
        if inputs.any(|input| same_file::is_same_file(input, page).unwrap_or(false)) {
            return Err(Trouble("`--html` names one of the inputs".into()));
        }
        let opened = std::fs::File::options()
            .append(true)
            .create(true)
            .open(page);
        opened.map(drop).map_err(Trouble::about(page.display()))
    }
    fn kept_fields(&self) -> Result<Vec<String>, Trouble> {
        let is_taken = |key: &&String| {
            batch::OWN_KEYS.contains(&key.as_str()) || (*key == "patch" && self.emit.is_some())
        };
        if let Some(key) = self.keep.iter().find(is_taken) {
            return Err(Trouble(format!(
                "cannot keep `{key}`: the report has a field of that name"
            )));
        }
        // Every report has its row's id.
        let fields: std::collections::BTreeSet<_> = self
            .keep
            .iter()
            .filter(|key| *key != "id")
            .cloned()
            .collect();
        Ok(fields.into_iter().collect())
    }
}

/// As [`in_rounds`]. A later line may say that a call failed, so the log is read whole.
fn whole_log(
    judge: &Judge<'_>,
    lines: Input,
    source: crate::logs::Source,
    root: Option<&dyn Tree>,
    is_in_turn: bool,
) -> Result<Option<Summary>, Trouble> {
    let (limit, mut log) = (judge.settings.reading.limits.patch_bytes, Vec::new());
    lines
        .take(limit as u64 + 1)
        .read_to_end(&mut log)
        .map_err(input::unreadable)?;
    if log.len() > limit {
        return Err(Trouble(format!(
            "the session is larger than the limit of {limit} bytes; raise `--max-patch-bytes`"
        )));
    }
    let Results {
        output, summary, ..
    } = batch::judge_log(judge, &log, source, root, is_in_turn);
    Ok(io::print_while_read(&io::for_terminal(output))?.then_some(summary))
}

/// `None` if the output stopped being read.
fn in_rounds(
    judge: &Judge<'_>,
    lines: Input,
    root: Root<'_>,
    args: &Args,
    bar: &indicatif::ProgressBar,
) -> Result<Option<Summary>, Trouble> {
    let pool = rayon::ThreadPoolBuilder::new()
        .num_threads(args.jobs.map_or(0, usize::from))
        .stack_size(crate::outline::ROOMY_STACK)
        .build();
    let pool = pool.map_err(Trouble::about("cannot start threads"))?;
    let mut reader = Reader::new(lines, judge.longest_row());
    let (mut round, mut next) = (Round::default(), Round::default());
    reader.fill(&mut round)?;
    let (sender, outputs) = sync_channel::<Vec<Vec<u8>>>(2);
    let writer = std::thread::spawn(move || {
        for output in outputs {
            if !io::print_while_read(&io::for_terminal(output.concat()))? {
                return Ok(false);
            }
        }
        Ok(true)
    });
    let mut judging = Judging {
        judge,
        root,
        lines_before: 0,
        summary: Summary::default(),
        seen: args.unique.then(Default::default),
        writer: sender,
    };
    let mut filled = Ok(());
    while !round.bytes().is_empty() && filled.is_ok() {
        let is_read;
        (is_read, filled) = pool
            .install(|| rayon::join(|| judging.round(round.bytes()), || reader.fill(&mut next)));
        if !is_read {
            break;
        }
        bar.set_message(plural(judging.summary.rows, "row"));
        std::mem::swap(&mut round, &mut next);
    }
    drop(judging.writer);
    let written: Result<bool, Trouble> = writer
        .join()
        .unwrap_or_else(|panic| std::panic::resume_unwind(panic));
    Ok(filled.and(written)?.then_some(judging.summary))
}

struct Judging<'j> {
    judge: &'j Judge<'j>,
    root: Root<'j>,
    lines_before: usize,
    summary: Summary,
    /// With `--unique`, the ids of the rows that were written.
    seen: Option<foldhash::HashSet<PatchId>>,
    writer: SyncSender<Vec<Vec<u8>>>,
}

impl Judging<'_> {
    /// Returns false once nobody reads the output.
    fn round(&mut self, bytes: &[u8]) -> bool {
        let (judge, root) = (self.judge, self.root);
        let task = |lines: &[(usize, &[u8])]| {
            let mut results = Results {
                output: Vec::with_capacity(lines.len() * 512),
                ..Results::default()
            };
            for &(number, line) in lines {
                judge.line(
                    number,
                    line,
                    root.map(|root| root as &dyn Tree),
                    &mut results,
                );
            }
            results
        };
        let mut lines = bstr::ByteSlice::lines(bytes);
        loop {
            let part: Vec<_> = (self.lines_before + 1..)
                .zip(lines.by_ref().take(LINES_PER_WRITE))
                .collect();
            if part.is_empty() {
                return true;
            }
            self.lines_before += part.len();
            // To be left out, a row needs results of its own.
            let size = if self.seen.is_some() {
                1
            } else {
                (part.len() / TASKS_PER_ROUND).clamp(1, MOST_LINES_PER_TASK)
            };
            let mut outputs = Vec::new();
            for results in part.par_chunks(size).map(task).collect::<Vec<_>>() {
                if self
                    .seen
                    .as_mut()
                    .zip(results.patch_id)
                    .is_none_or(|(seen, id)| seen.insert(id))
                {
                    outputs.push(results.output);
                    self.summary.merge(results.summary);
                }
            }
            if self.writer.send(outputs).is_err() {
                return false;
            }
        }
    }
}
