//! `hunkit batch`: reads a round of lines while the last is linted on all cores, so memory stays constant.

use super::Exit;
use super::flags::{Limiting, Reading};
use super::io::{self, Trouble};
use crate::Options;
use crate::check::record::{Emit, Judge};
use crate::check::summary::Summary;
use crate::text::decode::utf16_order;
use crate::text::plural;
use rayon::prelude::*;
use std::io::Read;
use std::path::PathBuf;
use std::sync::mpsc::{SyncSender, sync_channel};

const ROUND_BYTES: usize = 2 << 20;
const LINES_PER_TASK: usize = 16;
/// Short bad lines have reports far longer than themselves, so a round's output is written in parts.
const LINES_PER_WRITE: usize = 4096;

#[derive(clap::Args)]
pub(super) struct Args {
    /// JSON Lines; each record has `patch`, and perhaps `id`, `files` and `constraints` [default: standard input]
    input: Option<PathBuf>,
    /// The field that holds the patch [default: `patch`, or `model_patch`]
    #[arg(long, value_name = "NAME")]
    field: Option<String>,
    /// Check records that have no `files` against this folder
    #[arg(short = 'C', value_name = "DIR")]
    root: Option<PathBuf>,
    /// Add the patch, repaired or converted, to each report
    #[arg(long, value_name = "FORM", value_parser = ["fixed", "unified", "v4a", "ops", "blocks", "edits"])]
    emit: Option<String>,
    /// With `--emit fixed`, also make guesses, such as a missing `+`
    #[arg(long, requires = "emit")]
    unsafe_fixes: bool,
    /// When converting, leave out what the format cannot say
    #[arg(long, requires = "emit")]
    lossy: bool,
    /// How many threads to use [default: all cores]
    #[arg(short, long, value_name = "N", value_parser = clap::value_parser!(u16).range(1..=1024))]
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
    reading: Reading,
}

pub(super) fn run(args: &Args) -> Exit {
    let options = Options {
        unsafe_fixes: args.unsafe_fixes,
        lossy: args.lossy,
        ..args.limiting.options(&args.reading)?
    };
    let root = args.root.as_deref().map(io::open_root).transpose()?;
    let emit = args
        .emit
        .as_ref()
        .map(|form| form.parse().map_or(Emit::Fixed, Emit::Converted));
    let judge = Judge {
        settings: options.checking(),
        field: args.field.as_deref(),
        root: root.as_ref(),
        emit,
    };
    let input = io::open(args.input.as_deref())?;
    let size = input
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
    let pool = rayon::ThreadPoolBuilder::new()
        .num_threads(args.jobs.map_or(0, usize::from))
        .build();
    let pool = pool.map_err(Trouble::about("cannot start threads"))?;
    let mut reader = Reader {
        input,
        unfinished: Vec::new(),
        longest: judge.longest_record(),
    };
    let (mut round, mut next) = (Round::default(), Round::default());
    let (mut summary, mut lines_before) = (Summary::default(), 0);
    reader.fill(&mut round)?;
    if utf16_order(round.bytes()).is_some() {
        return Err(Trouble(
            "the input is UTF-16; JSON Lines must be UTF-8".into(),
        ));
    }
    let (sender, outputs) = sync_channel::<Vec<Vec<u8>>>(2);
    let writer = std::thread::spawn(move || {
        for output in outputs {
            if !io::print_while_read(&io::for_terminal(output.concat()))? {
                return Ok(false);
            }
        }
        Ok(true)
    });
    let mut filled = Ok(());
    while round.length > 0 && filled.is_ok() {
        let bytes = round.bytes();
        let judge_round = || judge_round(&judge, bytes, &mut lines_before, &mut summary, &sender);
        let is_read;
        (is_read, filled) = pool.install(|| rayon::join(judge_round, || reader.fill(&mut next)));
        if !is_read {
            break;
        }
        bar.inc(bytes.len() as u64);
        bar.set_message(plural(summary.records, "record"));
        std::mem::swap(&mut round, &mut next);
    }
    drop(sender);
    let written: Result<bool, Trouble> = writer
        .join()
        .unwrap_or_else(|panic| std::panic::resume_unwind(panic));
    if !filled.and(written)? {
        return Ok(0);
    }
    bar.finish_and_clear();
    if let Some(warning) = summary.warning() {
        io::eprint(&format!("hunkit: warning: {warning}\n"));
    }
    if args.summary {
        io::eprint(&summary.to_string());
    }
    Ok(0)
}

/// Returns false once nobody reads the output.
fn judge_round(
    judge: &Judge<'_>,
    bytes: &[u8],
    lines_before: &mut usize,
    summary: &mut Summary,
    writer: &SyncSender<Vec<Vec<u8>>>,
) -> bool {
    let mut lines = bstr::ByteSlice::lines(bytes).map(|line| {
        *lines_before += 1;
        (*lines_before, line)
    });
    loop {
        let part: Vec<_> = lines.by_ref().take(LINES_PER_WRITE).collect();
        if part.is_empty() {
            return true;
        }
        let task = |lines: &[(usize, &[u8])]| {
            let (mut out, mut summary) =
                (Vec::with_capacity(lines.len() * 512), Summary::default());
            lines
                .iter()
                .for_each(|(number, line)| judge.line(*number, line, &mut out, &mut summary));
            (out, summary)
        };
        let (outputs, summaries): (Vec<_>, Vec<_>) =
            part.par_chunks(LINES_PER_TASK).map(task).unzip();
        summaries.into_iter().for_each(|part| summary.merge(part));
        if writer.send(outputs).is_err() {
            return false;
        }
    }
}

/// Whole lines. The buffer is longer than they are, so that it need not be cleared between rounds.
#[derive(Default)]
struct Round {
    buffer: Vec<u8>,
    length: usize,
}

impl Round {
    fn bytes(&self) -> &[u8] {
        &self.buffer[..self.length]
    }
}

struct Reader {
    input: std::fs::File,
    /// The start of a line that the last round could not finish.
    unfinished: Vec<u8>,
    longest: usize,
}

impl Reader {
    /// Returns as soon as there is one whole line, so that a program can send a record and wait for its report.
    fn fill(&mut self, round: &mut Round) -> Result<(), Trouble> {
        let mut length = self.unfinished.len();
        round
            .buffer
            .resize(round.buffer.len().max(length).max(ROUND_BYTES), 0);
        round.buffer[..length].copy_from_slice(&self.unfinished);
        self.unfinished.clear();
        loop {
            // The middle of an overlong line is dropped; what is left is still long enough to be refused.
            length = length.min(self.longest + 2);
            round
                .buffer
                .resize(round.buffer.len().max(length + ROUND_BYTES / 2), 0);
            let fresh = &mut round.buffer[length..][..ROUND_BYTES / 2];
            let count = match self.input.read(fresh) {
                Err(error) if error.kind() == std::io::ErrorKind::Interrupted => continue,
                read => read.map_err(Trouble::about("cannot read the input"))?,
            };
            if let Some(whole) = memchr::memrchr(b'\n', &fresh[..count])
                .map(|at| at + 1)
                .or((count == 0).then_some(0))
            {
                self.unfinished.extend_from_slice(&fresh[whole..count]);
                round.length = length + whole;
                return Ok(());
            }
            length += count;
        }
    }
}
