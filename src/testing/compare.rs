//! Runs an applier on a series of cases, and shrinks what it gets wrong.

use super::generate::Case;
use super::layout::{write_case, write_files};
use super::random::Random;
use super::trial::{Applier, Outcome, Trial};
use crate::report::Format;
use crate::text::printable;
use indicatif::ProgressBar;
use rayon::prelude::*;
use serde::Serialize;
use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::time::Instant;

const MOST_SHRINKING_TRIALS: usize = 400;

/// Which cases to make. The formats take turns.
pub(crate) struct Series {
    pub seed: u64,
    pub count: u32,
    pub formats: Vec<Format>,
    pub mistakes: bool,
}

impl Series {
    pub fn case(&self, index: u32) -> Case {
        let seed = Random(Random(self.seed).next() ^ u64::from(index)).next();
        Case::from_seed(
            seed,
            self.formats[index as usize % self.formats.len()],
            self.mistakes,
        )
    }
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
pub(crate) struct Scorecard {
    cases: u32,
    formats: Vec<Format>,
    outcomes: BTreeMap<Outcome, usize>,
    findings: Vec<Finding>,
}

/// Saves the minimal case of each finding under `out`.
pub(crate) fn compare(
    mut series: Series,
    applier: &Applier,
    out: &Path,
    bar: &ProgressBar,
) -> std::io::Result<Scorecard> {
    series.formats = understood_formats(&series.formats, applier)?;
    let trial = |index| {
        let case = series.case(index);
        bar.inc(1);
        applier
            .try_on(&case)
            .map(|trial| (trial.outcome, case.features.len(), index))
    };
    let mut results = (0..series.count)
        .into_par_iter()
        .map(trial)
        .collect::<Result<Vec<_>, _>>()?;
    // Plain cases come first, so that each finding is founded on one with few features to mislead.
    results.sort();
    let outcomes = Outcome::ALL
        .into_iter()
        .map(|outcome| {
            (
                outcome,
                results.iter().filter(|result| result.0 == outcome).count(),
            )
        })
        .collect();
    let mut findings: Vec<Finding> = Vec::new();
    for &(outcome, _, index) in results.iter().filter(|result| result.0 != Outcome::Right) {
        let explains = |finding: &Finding, case: &Case| {
            (finding.outcome, finding.format) == (outcome, case.format)
                && finding
                    .features
                    .iter()
                    .all(|feature| case.features.contains(feature))
        };
        let case = series.case(index);
        if let Some(finding) = findings.iter_mut().find(|finding| explains(finding, &case)) {
            finding.cases += 1;
            continue;
        }
        bar.set_message(format!("shrinking finding {}", findings.len() + 1));
        let (case, trial) = shrink(applier, case, outcome)?;
        let minimal_case = save(out, outcome, &case, &trial)?;
        findings.push(Finding {
            outcome,
            format: case.format,
            features: case.features,
            cases: 1,
            minimal_case,
        });
    }
    bar.finish_and_clear();
    Ok(Scorecard {
        cases: series.count,
        formats: series.formats,
        outcomes,
        findings,
    })
}

/// Drops a format in which the applier cannot make even the plainest edit.
fn understood_formats(formats: &[Format], applier: &Applier) -> std::io::Result<Vec<Format>> {
    let mut understood = Vec::new();
    for &format in formats {
        let plainest = (0..)
            .map(|seed| Case::from_seed(seed, format, false))
            .find(|case| case.features.is_empty());
        if let Some(case) = plainest
            && applier.try_on(&case)?.outcome == Outcome::Right
        {
            understood.push(format);
        }
    }
    Ok(if understood.is_empty() {
        formats.to_vec()
    } else {
        understood
    })
}

fn shrink(applier: &Applier, mut case: Case, outcome: Outcome) -> std::io::Result<(Case, Trial)> {
    let (mut trial, mut trials, start) = (applier.try_on(&case)?, 0, Instant::now());
    'smaller: loop {
        for simpler in case.simpler() {
            trials += 1;
            // Every trial of a hang takes the whole time limit.
            if trials > MOST_SHRINKING_TRIALS
                || start.elapsed() > applier.time_limit.saturating_mul(12)
            {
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
        if case.features.is_empty() {
            "plain".into()
        } else {
            case.features.join("-")
        }
    );
    let numbered = (1..).map(|number| {
        out.join(if number == 1 {
            name.clone()
        } else {
            format!("{name}-{number}")
        })
    });
    let folder = numbered
        .into_iter()
        .find(|folder| !folder.exists())
        .unwrap_or_default();
    std::fs::create_dir_all(out)?;
    write_case(&folder, case)?;
    write_files(&folder.join("actual"), &trial.files)?;
    std::fs::write(folder.join("output.txt"), &trial.output)?;
    Ok(folder)
}

impl Scorecard {
    pub fn has_findings(&self) -> bool {
        !self.findings.is_empty()
    }

    pub fn table(&self) -> String {
        let formats: Vec<_> = self
            .formats
            .iter()
            .map(|format| {
                if *format == Format::V4a {
                    "V4A"
                } else {
                    "unified"
                }
            })
            .collect();
        let mut table = format!("{} cases ({})\n", self.cases, formats.join(" and "));
        for (outcome, count) in &self.outcomes {
            table += &format!("  {:<16}{count:>6}\n", outcome.name());
        }
        table += if self.findings.is_empty() {
            "\nNo findings.\n"
        } else {
            "\nFindings, each with a minimal case:\n"
        };
        for finding in &self.findings {
            let features = if finding.features.is_empty() {
                "a plain edit".into()
            } else {
                finding.features.join(", ")
            };
            table += &format!(
                "  {:<16}{:>6}  {features}: {}\n",
                finding.outcome.name(),
                finding.cases,
                printable(finding.minimal_case.as_os_str().as_encoded_bytes())
            );
        }
        table
    }
}
