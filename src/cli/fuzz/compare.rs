//! `hunkit fuzz compare`.

use super::Cases;
use super::generate::{write_case, write_files};
use super::trial::{Applier, Outcome, Trial};
use crate::Format;
use crate::cli::io::{self, Trouble};
use crate::cli::{Exit, child};
use crate::generate::Case;
use rayon::prelude::*;
use serde::Serialize;
use std::collections::BTreeMap;
use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::time::Instant;

const MOST_SHRINKING_TRIALS: usize = 400;

#[derive(clap::Args)]
pub(in crate::cli) struct Args {
    #[command(flatten)]
    cases: Cases,
    /// Where to put the minimal case of each finding
    #[arg(long, value_name = "DIR", default_value = "hunkit-findings")]
    out: PathBuf,
    /// Seconds after which a run counts as a hang
    #[arg(long, value_name = "SECONDS", default_value_t = 5.0)]
    timeout: f64,
    /// Print the scorecard as JSON
    #[arg(long)]
    json: bool,
    /// The applier: it gets the patch on standard input, in a scratch folder that holds the files
    #[arg(last = true, required = true)]
    command: Vec<OsString>,
}

/// Failures with the same outcome, whose cases all have the features of one minimal case.
#[derive(Serialize)]
struct Finding {
    outcome: Outcome,
    format: Format,
    features: Vec<&'static str>,
    cases: usize,
    minimal_case: PathBuf,
}

#[derive(Serialize)]
struct Scorecard {
    cases: u32,
    formats: Vec<Format>,
    outcomes: BTreeMap<Outcome, usize>,
    findings: Vec<Finding>,
}

pub(super) fn run(args: &Args) -> Exit {
    let program = Path::new(&args.command[0]);
    // The applier runs in another folder, so a relative path to it would break.
    let located = std::path::absolute(program).ok().filter(|_| program.components().count() > 1);
    let time_limit = child::seconds(args.timeout).map_err(Trouble::about("--timeout"))?;
    let applier = Applier {
        program: located.unwrap_or(program.into()).into(),
        arguments: args.command[1..].to_vec(),
        time_limit,
    };
    let card = compare(args, &applier).map_err(Trouble::about(format!("cannot compare `{}`", program.display())))?;
    if args.json {
        io::print_json(&card)?
    } else {
        io::print(card.table().as_bytes())?
    }
    Ok(u8::from(!card.findings.is_empty()))
}

fn compare(args: &Args, applier: &Applier) -> std::io::Result<Scorecard> {
    let formats = understood_formats(args, applier)?;
    let bar = io::progress_bar(Some(args.cases.count.into()), "{wide_bar} {pos}/{len} {msg}");
    let trial = |index| {
        let case = args.cases.case(index, &formats);
        bar.inc(1);
        applier.try_on(&case).map(|trial| (trial.outcome, case.features.len(), index))
    };
    let mut results = (0..args.cases.count).into_par_iter().map(trial).collect::<Result<Vec<_>, _>>()?;
    // Plain cases come first, so that each finding is founded on one with few features to mislead.
    results.sort();
    let outcomes = Outcome::ALL
        .into_iter()
        .map(|outcome| (outcome, results.iter().filter(|result| result.0 == outcome).count()))
        .collect();
    let mut findings: Vec<Finding> = Vec::new();
    for &(outcome, _, index) in results.iter().filter(|result| result.0 != Outcome::Right) {
        let explains = |finding: &Finding, case: &Case| {
            (finding.outcome, finding.format) == (outcome, case.format)
                && finding.features.iter().all(|feature| case.features.contains(feature))
        };
        let case = args.cases.case(index, &formats);
        if let Some(finding) = findings.iter_mut().find(|finding| explains(finding, &case)) {
            finding.cases += 1;
            continue;
        }
        bar.set_message(format!("shrinking finding {}", findings.len() + 1));
        let (case, trial) = shrink(applier, case, outcome)?;
        let minimal_case = save(&args.out, outcome, &case, &trial)?;
        findings.push(Finding { outcome, format: case.format, features: case.features, cases: 1, minimal_case });
    }
    bar.finish_and_clear();
    Ok(Scorecard { cases: args.cases.count, formats, outcomes, findings })
}

/// Unless a format was named, drops one in which the applier cannot make even the plainest edit.
fn understood_formats(args: &Args, applier: &Applier) -> std::io::Result<Vec<Format>> {
    let mut understood = Vec::new();
    for format in args.cases.formats().into_iter().filter(|_| args.cases.format.is_none()) {
        let plainest = (0..).map(|seed| Case::from_seed(seed, format, false)).find(|case| case.features.is_empty());
        if let Some(case) = plainest
            && applier.try_on(&case)?.outcome == Outcome::Right
        {
            understood.push(format);
        }
    }
    Ok(if understood.is_empty() { args.cases.formats() } else { understood })
}

fn shrink(applier: &Applier, mut case: Case, outcome: Outcome) -> std::io::Result<(Case, Trial)> {
    let (mut trial, mut trials, start) = (applier.try_on(&case)?, 0, Instant::now());
    'smaller: loop {
        for simpler in case.simpler() {
            trials += 1;
            // Every trial of a hang takes the whole time limit.
            if trials > MOST_SHRINKING_TRIALS || start.elapsed() > applier.time_limit.saturating_mul(12) {
                break;
            }
            let next = applier.try_on(&simpler)?;
            if next.outcome == outcome {
                (case, trial) = (simpler, next);
                continue 'smaller;
            }
        }
        return Ok((case, trial));
    }
}

/// An earlier run's findings are kept: a name that is taken gets a number.
fn save(out: &Path, outcome: Outcome, case: &Case, trial: &Trial) -> std::io::Result<PathBuf> {
    let name = format!(
        "{}-{}",
        outcome.name().replace(' ', "_"),
        if case.features.is_empty() { "plain".into() } else { case.features.join("-") }
    );
    let numbered = (1..).map(|number| out.join(if number == 1 { name.clone() } else { format!("{name}-{number}") }));
    let folder = numbered.into_iter().find(|folder| !folder.exists()).unwrap_or_default();
    std::fs::create_dir_all(out)?;
    write_case(&folder, case)?;
    write_files(&folder.join("actual"), &trial.files)?;
    std::fs::write(folder.join("output.txt"), &trial.output)?;
    Ok(folder)
}

impl Scorecard {
    fn table(&self) -> String {
        let formats: Vec<_> =
            self.formats.iter().map(|format| if *format == Format::V4a { "V4A" } else { "unified" }).collect();
        let mut table = format!("{} cases ({})\n", self.cases, formats.join(" and "));
        for (outcome, count) in &self.outcomes {
            table += &format!("  {:<16}{count:>6}\n", outcome.name());
        }
        table += if self.findings.is_empty() { "\nNo findings.\n" } else { "\nFindings, each with a minimal case:\n" };
        for finding in &self.findings {
            let features =
                if finding.features.is_empty() { "a plain edit".into() } else { finding.features.join(", ") };
            table += &format!(
                "  {:<16}{:>6}  {features}: {}\n",
                finding.outcome.name(),
                finding.cases,
                io::name(Some(&finding.minimal_case))
            );
        }
        table
    }
}
