//! Flags that several subcommands share. A doc comment on a group would replace the subcommand's own in `--help`.

use super::io::{self, Trouble};
use crate::check::policy::PolicyFile;
use crate::{Code, Dialect, Format, Options, Policy};
use clap::builder::{PossibleValuesParser, TypedValueParser};
use clap::{Args, ValueEnum};
use std::path::PathBuf;
use std::time::Duration;

pub(super) fn format(names: &'static [&'static str]) -> impl TypedValueParser<Value = Format> {
    PossibleValuesParser::new(names).try_map(|name| name.parse::<Format>())
}

pub(super) const FORMATS: &[&str] = &["unified", "v4a", "ops", "blocks", "edits"];

fn code(name: &str) -> Result<Code, String> {
    Code::from_name(name).ok_or_else(|| {
        let closest = Code::ALL
            .iter()
            .min_by_key(|code| strsim::levenshtein(code.name(), name));
        format!(
            "no such code; the closest is `{}`",
            closest.map_or("", |code| code.name())
        )
    })
}

pub(super) fn codes(name: &str) -> Result<Vec<Code>, String> {
    if name == "all" {
        Ok(Code::ALL.to_vec())
    } else {
        code(name).map(|code| vec![code])
    }
}

fn ignorable_code(name: &str) -> Result<Code, String> {
    Some(code(name)?)
        .filter(|code| code.can_be_ignored())
        .ok_or("only a doubt, a warning or a note can be ignored".into())
}

// How a patch is read and placed.
#[derive(Args)]
#[command(next_help_heading = "Reading")]
pub(super) struct Reading {
    /// The only format to accept
    #[arg(long, default_value = "auto", value_parser = ["auto", "v4a", "unified", "ops", "blocks", "edits"], hide_short_help = true)]
    format: String,
    /// The rules for V4A and operations
    #[arg(long, default_value = "safe", value_parser = PossibleValuesParser::new(["safe", "codex", "agents"]).try_map(|name| name.parse::<Dialect>()), hide_short_help = true)]
    dialect: Dialect,
    /// Strip N leading folders from a unified diff's paths [default: 1 if they have prefixes]
    #[arg(short = 'p', value_name = "N", hide_short_help = true)]
    strip: Option<usize>,
    /// Undo the patch
    #[arg(short = 'R', long, hide_short_help = true)]
    reverse: bool,
    /// Take only the last patch of a reply, or the last assistant turn of a conversation
    #[arg(long, hide_short_help = true)]
    last: bool,
    /// The input is an agent's log: raise no doubt about an edit that its tool made
    #[arg(long, hide_short_help = true)]
    log: bool,
    /// Read calls to this tool of your own as edits
    #[arg(long = "edit-tool", value_name = "NAME", hide_short_help = true)]
    edit_tools: Vec<String>,
    /// Correct the mistakes whose meaning the file shows
    #[arg(long)]
    repair: bool,
    /// The encoding of the files, such as shift_jis; UTF-16 with a BOM needs no flag
    #[arg(long, value_name = "NAME", hide_short_help = true)]
    encoding: Option<crate::Encoding>,
    /// Map absolute paths under this folder into the root
    #[arg(long, value_name = "DIR", hide_short_help = true)]
    virtual_root: Option<String>,
    /// Let an add or a move replace a file that has content
    #[arg(long, hide_short_help = true)]
    overwrite: bool,
    /// Trust line numbers for insertions that have no context
    #[arg(long, hide_short_help = true)]
    unidiff_zero: bool,
    /// Take empty input for a patch that changes nothing
    #[arg(long, hide_short_help = true)]
    allow_empty: bool,
    /// Also check the syntax of these files, by a command that reads one on standard input
    #[arg(long = "check", value_name = "GLOB=COMMAND", hide_short_help = true)]
    checkers: Vec<crate::Checker>,
    /// Parse a file only to settle a doubt: no syntax warnings, `effect` or `symbols`
    #[arg(long, hide_short_help = true)]
    no_syntax: bool,
    /// Treat warnings as errors
    #[arg(long, hide_short_help = true)]
    strict: bool,
    /// Accept this kind of doubt, or leave out this warning or note
    #[arg(long, value_name = "CODE", value_delimiter = ',', value_parser = ignorable_code)]
    ignore: Vec<Code>,
    /// Treat this warning or note as an error
    #[arg(long = "error", value_name = "CODE", value_delimiter = ',', value_parser = code, hide_short_help = true)]
    raise: Vec<Code>,
    #[command(flatten)]
    sizes: Sizes,
}

#[derive(Args)]
#[command(next_help_heading = "Sizes")]
pub(super) struct Sizes {
    /// Refuse a larger patch [default: 256 MiB]
    #[arg(long, value_name = "N", hide_short_help = true)]
    max_patch_bytes: Option<usize>,
    /// Refuse a larger file [default: 256 MiB]
    #[arg(long, value_name = "N", hide_short_help = true)]
    max_file_bytes: Option<usize>,
    /// Refuse binary patches that inflate to more [default: 256 MiB]
    #[arg(long, value_name = "N", hide_short_help = true)]
    max_binary_bytes: Option<usize>,
    /// Refuse a patch whose files, before and after, are larger together [default: 1 GiB]
    #[arg(long, value_name = "N", hide_short_help = true)]
    max_plan_bytes: Option<usize>,
    /// Refuse JSON nested deeper [default: 64]
    #[arg(long, value_name = "N", hide_short_help = true)]
    max_json_depth: Option<usize>,
}

impl Sizes {
    pub fn options(&self) -> Options {
        let mut options = Options::default();
        let limits = &mut options.limits;
        limits.patch_bytes = self.max_patch_bytes.unwrap_or(limits.patch_bytes);
        limits.file_bytes = self.max_file_bytes.unwrap_or(limits.file_bytes);
        limits.binary_bytes = self.max_binary_bytes.unwrap_or(limits.binary_bytes);
        limits.plan_bytes = self.max_plan_bytes.unwrap_or(limits.plan_bytes);
        limits.json_depth = self.max_json_depth.unwrap_or(limits.json_depth);
        options
    }
}

impl Reading {
    pub fn options(&self) -> Result<Options, Trouble> {
        let options = Options {
            format: self.format.parse().ok(),
            dialect: self.dialect,
            strip: self.strip,
            reverse: self.reverse,
            last: self.last,
            log: self.log,
            edit_tools: self.edit_tools.clone(),
            repair: self.repair,
            allow_empty: self.allow_empty,
            checkers: self.checkers.clone(),
            encoding: self.encoding,
            virtual_root: self.virtual_root.clone(),
            overwrite: self.overwrite,
            unidiff_zero: self.unidiff_zero,
            strict: self.strict,
            syntax: !self.no_syntax,
            ignore: self.ignore.clone(),
            raise: self.raise.clone(),
            ..self.sizes.options()
        };
        options
            .conflict()
            .map_or(Ok(options), |why| Err(Trouble(why.into())))
    }
}

// How long to wait for another writer.
#[derive(Args)]
pub(super) struct Waiting {
    /// Seconds to wait for another writer in the same folder
    #[arg(long, value_name = "SECONDS", default_value = "30", value_parser = seconds, hide_short_help = true)]
    pub wait: Duration,
}

fn seconds(text: &str) -> Result<Duration, &'static str> {
    let seconds = text
        .parse()
        .ok()
        .and_then(|number| Duration::try_from_secs_f64(number).ok());
    seconds.ok_or("expected a number of seconds")
}

// How a patch is written.
#[derive(Args)]
pub(super) struct Writing {
    /// Leave out what the format cannot say, with a warning, rather than fail
    #[arg(long)]
    lossy: bool,
    /// Lines of context
    #[arg(short = 'U', value_name = "N", default_value_t = 3)]
    context: usize,
}

impl Writing {
    pub fn options(&self, others: Options) -> Options {
        Options {
            lossy: self.lossy,
            context: self.context,
            ..others
        }
    }
}

// What a patch may change.
#[derive(Args)]
#[command(next_help_heading = "Limits")]
pub(super) struct Limiting {
    /// Refuse a patch that changes more files
    #[arg(long, value_name = "N")]
    max_files: Option<usize>,
    /// Refuse a patch with more `+` and `-` lines
    #[arg(long, value_name = "N")]
    max_lines: Option<usize>,
    /// Refuse changes to tests
    #[arg(long)]
    deny_tests: bool,
    /// Refuse changes to manifests and lock files
    #[arg(long)]
    deny_deps: bool,
    /// Refuse paths that match none of these
    #[arg(long, value_name = "GLOB")]
    allow: Vec<String>,
    /// Refuse paths that match this
    #[arg(long, value_name = "GLOB")]
    deny: Vec<String>,
    /// Refuse added lines that match this
    #[arg(long, value_name = "REGEX", hide_short_help = true)]
    forbid: Vec<String>,
    /// Read limits from a JSON file; flags override its numbers and add to its lists
    #[arg(long, value_name = "FILE")]
    pub policy: Option<PathBuf>,
}

impl Limiting {
    pub fn options(&self, reading: &Reading) -> Result<Options, Trouble> {
        let from_file = match &self.policy {
            Some(path) => Policy::from_json(&io::read(Some(path), 16 << 20)?)
                .map_err(Trouble::about(path.display()))?,
            None => Policy::default(),
        };
        let flags = PolicyFile {
            max_files_changed: self.max_files,
            max_lines_changed: self.max_lines,
            allow_tests_edit: self.deny_tests.then_some(false),
            allow_deps_edit: self.deny_deps.then_some(false),
            allow: self.allow.clone(),
            deny: self.deny.clone(),
            forbid: self.forbid.clone(),
            ..PolicyFile::default()
        };
        Ok(Options {
            policy: from_file
                .with(&flags)
                .map_err(|error| Trouble(error.to_string()))?,
            ..reading.options()?
        })
    }
}

#[derive(Clone, Copy, PartialEq, ValueEnum)]
pub(super) enum Messages {
    /// The patch's line, underlined, as a compiler shows it
    Annotated,
    /// Short text, fit to send to a model
    Plain,
    /// GitHub Actions annotations, on standard output
    Github,
}

// How results and diagnostics are shown.
#[derive(Args)]
#[command(next_help_heading = "Output")]
pub(super) struct Output {
    /// Print one JSON report, on success and failure alike
    #[arg(long)]
    pub json: bool,
    /// How to show diagnostics [default: annotated for lint or on a terminal, else plain]
    #[arg(
        long,
        value_name = "STYLE",
        conflicts_with = "json",
        hide_short_help = true
    )]
    pub messages: Option<Messages>,
}
