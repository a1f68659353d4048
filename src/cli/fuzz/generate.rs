//! `hunkit fuzz generate`.

use super::Cases;
use crate::cli::Exit;
use crate::cli::io::{self, Trouble};
use crate::testing::layout::write_case;
use crate::text::plural;
use serde_json::json;
use std::fs;
use std::io::{BufWriter, Write};
use std::path::PathBuf;

#[derive(Clone, Copy, PartialEq, clap::ValueEnum)]
enum Layout {
    /// A folder a case, with `before`, `patch`, `after` and `case.json`
    Folders,
    /// One file, `cases.jsonl`
    Jsonl,
    /// One patch a file, as a libFuzzer corpus
    Corpus,
}

#[derive(clap::Args)]
pub(in crate::cli) struct Args {
    /// The folder to write to; nothing in it is overwritten
    #[arg(long, value_name = "DIR")]
    out: PathBuf,
    /// How to lay the cases out
    #[arg(long, default_value = "folders")]
    layout: Layout,
    #[command(flatten)]
    cases: Cases,
}

pub(super) fn run(args: &Args) -> Exit {
    write(args).map_err(Trouble::about(format!(
        "cannot write cases to {}",
        args.out.display()
    )))?;
    io::print(
        format!(
            "wrote {} to {}\n",
            plural(args.cases.count as usize, "case"),
            io::name(Some(&args.out))
        )
        .as_bytes(),
    )
    .map(|()| 0)
}

fn write(args: &Args) -> std::io::Result<()> {
    fs::create_dir_all(&args.out)?;
    let mut cases = args.cases.series();
    // A case in JSON is text.
    cases.skipped.push("not_utf8");
    let mut cases = (0..cases.count).map(|index| {
        (
            format!("case-{}-{index:05}", args.cases.seed),
            cases.case(index),
        )
    });
    match args.layout {
        Layout::Folders => {
            cases.try_for_each(|(name, case)| write_case(&args.out.join(name), &case.into(), None))
        }
        Layout::Corpus => cases.try_for_each(|(name, case)| {
            fs::File::create_new(args.out.join(name))?.write_all(case.patch.as_bytes())
        }),
        Layout::Jsonl => {
            let mut out = BufWriter::new(fs::File::create_new(args.out.join("cases.jsonl"))?);
            for (name, case) in cases {
                let mut record = json!(case);
                record["id"] = name.into();
                record["expected"] = json!(case.expected());
                writeln!(out, "{record}")?;
            }
            out.flush()
        }
    }
}
