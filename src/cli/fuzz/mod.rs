//! `hunkit fuzz`.

mod compare;
mod generate;
mod replay;

use super::Exit;
use super::io::Trouble;
use crate::Format;
use crate::testing::commands;
use crate::testing::compare::Series;
use crate::testing::trial::Subject;
use std::ffi::OsString;

#[derive(clap::Subcommand)]
#[command(defer = true)]
pub(super) enum Command {
    /// Write reproducible test cases: files before, a patch, and files after
    #[command(
        after_help = "Example:\n  hunkit fuzz generate --out cases --seed 1 --count 100 --mistakes"
    )]
    Generate(generate::Args),
    /// Run an applier or a parser on generated cases, and shrink what it gets wrong
    #[command(
        after_help = "Example:\n  hunkit fuzz compare --format unified --mistakes -- patch -p1 -f --no-backup-if-mismatch -r -"
    )]
    Compare(compare::Args),
    /// Run an applier or a parser on saved findings
    #[command(after_help = "Example:\n  hunkit fuzz replay hunkit-findings -- ./my-parser")]
    Replay(replay::Args),
}

// Which cases to make.
#[derive(clap::Args)]
struct Cases {
    /// The same seed gives the same cases
    #[arg(long, value_name = "N", default_value_t = 0)]
    seed: u64,
    /// How many cases
    #[arg(long, value_name = "N", default_value_t = 200)]
    count: u32,
    /// The format of the patches [default: V4A and unified in turn; for `compare`, those of them that the command can do at all]
    #[arg(long, value_parser = super::flags::format(&["v4a", "unified", "blocks", "edits"]))]
    format: Option<Format>,
    /// Put one of the mistakes that models make into about two cases in three
    #[arg(long)]
    mistakes: bool,
    /// Leave out the cases that have this shape, such as `binary` or `mail`
    #[arg(long, value_name = "SHAPE", value_delimiter = ',', hide_possible_values = true, value_parser = clap::builder::PossibleValuesParser::new(crate::generate::shapes()))]
    skip: Vec<String>,
}

// The program under test.
#[derive(clap::Args)]
struct Program {
    /// Seconds after which a run counts as a hang
    #[arg(long, value_name = "SECONDS", default_value_t = 5.0)]
    timeout: f64,
    /// The command is a parser, and prints what `git apply --numstat` prints
    #[arg(long)]
    parser: bool,
    /// The command stays running, and answers a line of JSON for each case
    #[arg(long)]
    worker: bool,
    /// The applier or parser: it gets the patch on standard input, in a scratch folder that holds an applier's files
    #[arg(last = true, required = true)]
    command: Vec<OsString>,
}

impl Program {
    /// Runs `work`, and leaves no process behind.
    fn with<T>(&self, work: impl FnOnce(&mut Subject) -> std::io::Result<T>) -> Result<T, Trouble> {
        let time_limit = commands::seconds(self.timeout).map_err(Trouble::about("--timeout"))?;
        let subject = || Subject {
            command: commands::anchored(&self.command),
            is_parser: self.parser,
            time_limit,
            workers: self.worker.then(Default::default),
        };
        let about = format!("cannot compare `{}`", self.command[0].display());
        super::interrupt::deferring(|| crate::child::leaving_none(|| work(&mut subject())))
            .map_err(Trouble::about(about))
    }
}

impl Cases {
    fn series(&self) -> Series {
        let formats = self
            .format
            .map_or(vec![Format::V4a, Format::Unified], |format| vec![format]);
        Series {
            seed: self.seed,
            count: self.count,
            formats,
            mistakes: self.mistakes,
            skipped: crate::generate::shapes()
                .into_iter()
                .filter(|shape| self.skip.iter().any(|skipped| skipped == shape))
                .collect(),
            history: None,
        }
    }
}

pub(super) fn run(command: &Command) -> Exit {
    match command {
        Command::Generate(args) => generate::run(args),
        Command::Compare(args) => compare::run(args),
        Command::Replay(args) => replay::run(args),
    }
}
