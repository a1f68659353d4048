//! Runs an applier on a series of cases, and shrinks what it gets wrong.

use super::findings::{self, Triage};
use super::generate::{Case, Mistake};
use super::history::History;
use super::layout::{write_case, write_files};
use super::random::Random;
use super::sample::Sample;
use super::trial::{Outcome, Subject};
use super::{answers, bug_report};
use crate::report::Format;
use crate::text::printable;
use indicatif::ProgressBar;
use rayon::prelude::*;
use serde::Serialize;
use std::collections::BTreeMap;
use std::io;
use std::path::{Path, PathBuf};
use std::time::Instant;

/// Which cases to make. The formats take turns.
pub(crate) struct Series {
    pub seed: u64,
    pub count: u32,
    pub formats: Vec<Format>,
    pub mistakes: bool,
    pub skipped: Vec<&'static str>,
    /// If given, the cases are its commits.
    pub history: Option<History>,
}

impl Series {
    pub fn case(&self, index: u32) -> Case {
        let seed = Random(Random(self.seed).next() ^ u64::from(index)).next();
        Case::drawn(
            seed,
            self.formats[index as usize % self.formats.len()],
            self.mistakes,
            &self.skipped,
        )
    }

    fn sample(&self, index: u32, subject: &Subject) -> io::Result<Option<Sample>> {
        match &self.history {
            Some(history) => history.sample(index as usize, !subject.is_parser, &self.skipped),
            None => Ok(Some(self.case(index).into())),
        }
    }
}

/// One fault.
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
    /// How many cases have a mistake that leaves no doubt, and how many of those were accepted with the result that was meant.
    slips: usize,
    mended: usize,
    findings: Vec<Finding>,
}

/// Saves the minimal case of each finding under `out`.
pub(crate) fn compare(
    mut series: Series,
    subject: &mut Subject,
    out: &Path,
    bar: &ProgressBar,
) -> io::Result<Scorecard> {
    series.formats = understood_formats(&series.formats, subject)?;
    let subject = &*subject;
    let trial = |index| {
        let Some(sample) = series.sample(index, subject)? else {
            return Ok(None);
        };
        let trial = subject.try_on(&sample)?;
        bar.inc(1);
        let was_mended = sample
            .mistake
            .is_some_and(Mistake::is_slip)
            .then_some(trial.was_accepted);
        Ok(Some((
            sample.features().len(),
            index,
            trial.outcome,
            was_mended,
            sample.features(),
        )))
    };
    let results = (0..series.count)
        .into_par_iter()
        .map(trial)
        .collect::<io::Result<Vec<_>>>()?;
    // Plain cases come first, so that each finding is founded on one with few shapes to mislead.
    let mut results: Vec<_> = results.into_iter().flatten().collect();
    results.sort();
    let mut triage = Triage::new(subject);
    let failures: Vec<_> = results
        .iter_mut()
        .filter(|result| result.2 != Outcome::Right)
        .collect();
    bar.set_message("shrinking failures");
    bar.set_length(failures.len() as u64);
    bar.reset();
    for (_, index, outcome, ..) in failures {
        if let Some(sample) = series.sample(*index, subject)? {
            *outcome = triage.add(&sample, *outcome)?;
        }
        bar.inc(1);
    }
    bar.finish_and_clear();
    let passed = Vec::from_iter(
        results
            .iter()
            .filter(|result| result.2 == Outcome::Right)
            .map(|result| result.4.clone()),
    );
    Ok(Scorecard {
        cases: results.len() as u32,
        formats: series.formats,
        outcomes: Outcome::ALL
            .map(|outcome| {
                (
                    outcome,
                    results.iter().filter(|result| result.2 == outcome).count(),
                )
            })
            .into(),
        slips: results.iter().filter(|result| result.3.is_some()).count(),
        mended: results
            .iter()
            .filter(|result| (result.2, result.3) == (Outcome::Right, Some(true)))
            .count(),
        findings: triage
            .finish(&passed)
            .iter()
            .map(|finding| save(out, finding, subject))
            .collect::<io::Result<_>>()?,
    })
}

/// The formats in which the program can do the plainest case. With none, every other result would mislead.
fn understood_formats(formats: &[Format], subject: &mut Subject) -> io::Result<Vec<Format>> {
    let (mut understood, mut failures) = (Vec::new(), String::new());
    for &format in formats {
        let plainest = Case::plainest(format).into();
        let mut trial = subject.try_on(&plainest)?;
        if trial.outcome == Outcome::Hang {
            let began = Instant::now();
            trial = subject.try_within(&plainest, subject.patience())?;
            // A program that is always slow to start gets that time on top.
            if trial.outcome == Outcome::Right && began.elapsed() > subject.time_limit / 2 {
                subject.time_limit += began.elapsed();
            }
        }
        understood.extend((trial.outcome == Outcome::Right).then_some(format));
        let last_words = &trial.output[trial.output.len().saturating_sub(2000)..];
        failures += &format!(
            "\n{}: {}\n{}",
            format.phrase(),
            trial.outcome.name(),
            String::from_utf8_lossy(last_words.trim_ascii())
        );
        if subject.is_parser {
            failures += &format!(
                "\nexpected:\n{}",
                String::from_utf8_lossy(answers::numstat_of(&plainest).trim_ascii())
            );
        }
    }
    if understood.is_empty() {
        let hint = if subject.is_parser {
            ""
        } else {
            "; if it only parses, pass `--parser`"
        };
        return Err(io::Error::other(format!(
            "it cannot do the plainest case in a scratch folder{hint}{}",
            failures.trim_end()
        )));
    }
    Ok(understood)
}

/// An earlier run's findings are kept: a name that is taken gets a number.
fn save(out: &Path, finding: &findings::Finding, subject: &Subject) -> io::Result<Finding> {
    let findings::Finding {
        sample,
        trial,
        cases,
    } = finding;
    let features = sample.features();
    let shapes = if features.is_empty() {
        "plainest".into()
    } else {
        features[..features.len().min(8)].join("-")
    };
    let name = format!("{}-{shapes}", trial.outcome.name().replace(' ', "_"));
    let mut numbered = (1..).map(|number| {
        out.join(if number == 1 {
            name.clone()
        } else {
            format!("{name}-{number}")
        })
    });
    let folder = numbered.find(|folder| !folder.exists()).unwrap_or_default();
    std::fs::create_dir_all(out)?;
    write_case(&folder, sample, Some(subject.is_parser))?;
    if !subject.is_parser {
        write_files(&folder.join("actual"), &trial.files)?;
    }
    std::fs::write(folder.join("output.txt"), &trial.output)?;
    std::fs::write(folder.join("report.md"), bug_report::of(finding, subject))?;
    Ok(Finding {
        outcome: trial.outcome,
        format: sample.format,
        features,
        cases: *cases,
        minimal_case: folder,
    })
}

impl Scorecard {
    pub fn has_findings(&self) -> bool {
        !self.findings.is_empty()
    }

    pub fn table(&self) -> String {
        let formats: Vec<_> = self
            .formats
            .iter()
            .map(|format| match format {
                Format::V4a | Format::Ops => "V4A",
                Format::Unified => "unified",
                Format::Blocks => "blocks",
                Format::Edits => "edits",
            })
            .collect();
        let mut table = format!("{} cases ({})\n", self.cases, formats.join(" and "));
        for (outcome, count) in &self.outcomes {
            table += &format!("  {:<16}{count:>6}\n", outcome.name());
        }
        if self.slips > 0 {
            table += &format!("{} of {} mistakes were repaired\n", self.mended, self.slips);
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
