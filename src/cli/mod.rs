//! The command line: one file a subcommand. Not part of the library's API.

mod apply;
mod apply_patch;
mod batch;
mod bench;
mod convert;
mod diff;
mod flags;
mod fuzz;
mod hook;
mod interrupt;
mod io;
mod lint;
#[cfg(feature = "mcp")]
mod mcp;
mod merging;
mod propose;
mod recover;
mod render;
mod selecting;
mod shown;
mod stat;
mod subagents;
mod undo;

use crate::Provider;
use crate::agent::tools::EDIT;
use clap::{CommandFactory, Parser, Subcommand, ValueEnum};
use io::Trouble;
use std::ffi::OsString;
use std::path::Path;

/// An exit code: 0 for done or clean, 1 when the patch is at fault. Trouble is exit 2.
type Exit = Result<u8, Trouble>;

/// Parse, lint, convert and safely apply the patches that language models write.
#[derive(Parser)]
#[command(name = "hunkit", bin_name = "hunkit", version, after_help = AFTER_HELP)]
struct Cli {
    #[command(subcommand)]
    command: Command,
}

const AFTER_HELP: &str = "\
Example:
  hunkit convert --to unified reply.md | git apply

Exit 0: done, or clean. Exit 1: the patch is at fault. Exit 2: usage, or trouble outside the patch.";

#[derive(Subcommand)]
#[command(defer = true)]
enum Command {
    /// Apply all of a patch, or none of it
    #[command(after_help = "Example:\n  hunkit apply -C project --dry-run reply.md")]
    Apply(apply::Args),
    /// Undo or finish a write that was killed
    #[command(after_help = "Example:\n  hunkit recover -C project")]
    Recover(recover::Args),
    /// Rewrite a patch in another format
    #[command(
        after_help = "Example:\n  hunkit convert --to unified -C project reply.md > change.diff"
    )]
    Convert(convert::Args),
    /// Report every problem with a patch, or repair it
    #[command(
        after_help = "Example:\n  hunkit lint -C project --max-lines 30 --deny-tests reply.md"
    )]
    Lint(lint::Args),
    /// Count a patch's files and lines
    #[command(after_help = "Example:\n  git diff | hunkit stat --numstat")]
    Stat(stat::Args),
    /// Make a patch from two files or two folders
    #[command(
        after_help = "Example:\n  hunkit diff src/app.py rewritten.py | hunkit lint --max-lines 30"
    )]
    Diff(diff::Args),
    /// Lint JSON Lines of patches, one report a line
    #[command(
        after_help = "Example:\n  hunkit batch --summary --max-files 1 predictions.jsonl > reports.jsonl"
    )]
    Batch(batch::Args),
    /// Guard an agent: block or report each change that breaks a limit or damages a file
    #[command(after_help = "Example:\n  hunkit hook install claude --deny-tests")]
    Hook(hook::Args),
    /// Serve tools to view and edit a folder, over the Model Context Protocol
    #[cfg(feature = "mcp")]
    #[command(after_help = "Example:\n  hunkit mcp -C project --deny .env")]
    Mcp(mcp::Args),
    /// Ask a model provider for a diff, and validate it
    #[command(
        after_help = "Example:\n  TEACHER_PROVIDER=my_module:generate hunkit propose < request.json"
    )]
    Propose(propose::Args),
    /// Make test cases for patch appliers, and compare one against them
    #[command(
        subcommand,
        after_help = "Example:\n  hunkit fuzz compare --format unified -- git apply"
    )]
    Fuzz(fuzz::Command),
    /// Measure parsing speed on your patches, or on built-in ones
    #[command(after_help = "Example:\n  git log -p > history.diff && hunkit bench history.diff")]
    Bench(bench::Args),
    /// Print the definition of an edit tool whose calls `apply --reply` answers
    #[command(after_help = "Example:\n  hunkit tool --provider anthropic")]
    Tool {
        /// Whose API it is for
        #[arg(long)]
        provider: Provider,
    },
    /// Print the grammar of V4A, or of SEARCH/REPLACE blocks
    #[command(after_help = "Example:\n  hunkit grammar lark > v4a.lark")]
    Grammar {
        /// `lark` is for constrained decoding; `pest` and `blocks` are what the parser runs
        #[arg(default_value = "lark")]
        syntax: Syntax,
    },
    /// Print a shell's completion script
    #[command(after_help = "Example:\n  source <(hunkit completions bash)")]
    Completions {
        /// The shell
        shell: clap_complete::Shell,
    },
}

#[derive(Clone, Copy, ValueEnum)]
enum Syntax {
    Lark,
    Pest,
    Blocks,
}

impl Syntax {
    fn grammar(self) -> &'static str {
        match self {
            Syntax::Lark => include_str!("../../grammars/v4a.lark"),
            Syntax::Pest => include_str!("../../grammars/v4a.pest"),
            Syntax::Blocks => include_str!("../../grammars/blocks.pest"),
        }
    }
}

/// Runs the command with these arguments, the program's name first, and returns its exit code.
pub fn run(arguments: Vec<OsString>) -> u8 {
    let name = arguments
        .first()
        .and_then(|name| Path::new(name).file_stem());
    if name.is_some_and(|name| name == "apply_patch" || name == "applypatch") {
        return apply_patch::run(&arguments[1..]);
    }
    let wants_json = arguments
        .iter()
        .take_while(|argument| *argument != "--")
        .any(|argument| argument == "--json");
    let cli = match Cli::try_parse_from(&arguments) {
        Ok(cli) => cli,
        Err(error) => {
            let _ = error.print();
            return error.exit_code() as u8;
        }
    };
    let exit = match cli.command {
        Command::Apply(args) => apply::run(&args),
        Command::Recover(args) => recover::run(&args),
        Command::Convert(args) => convert::run(&args),
        Command::Lint(args) => lint::run(&args),
        Command::Stat(args) => stat::run(&args),
        Command::Diff(args) => diff::run(&args),
        Command::Batch(args) => batch::run(&args),
        Command::Hook(args) => hook::run(&args, &arguments),
        #[cfg(feature = "mcp")]
        Command::Mcp(args) => mcp::run(&args),
        Command::Propose(args) => propose::run(&args),
        Command::Fuzz(command) => fuzz::run(&command),
        Command::Bench(args) => bench::run(&args),
        Command::Tool { provider } => {
            io::print(format!("{:#}\n", EDIT.definition(provider)).as_bytes()).map(|()| 0)
        }
        Command::Grammar { syntax } => io::print(syntax.grammar().as_bytes()).map(|()| 0),
        Command::Completions { shell } => {
            let mut script = Vec::new();
            clap_complete::generate(shell, &mut Cli::command(), "hunkit", &mut script);
            io::print(&script).map(|()| 0)
        }
    };
    exit.unwrap_or_else(|trouble| trouble.report(wants_json))
}
