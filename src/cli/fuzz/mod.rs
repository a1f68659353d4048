//! `hunkit fuzz`.

mod compare;
mod generate;

use super::Exit;
use crate::Format;
use crate::testing::compare::Series;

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
        }
    }
}

pub(super) fn run(command: &Command) -> Exit {
    match command {
        Command::Generate(args) => generate::run(args),
        Command::Compare(args) => compare::run(args),
    }
}
