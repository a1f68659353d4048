//! Turns failures into findings, so that one fault is one finding and none hides another.
//!
//! A failure first loses what each known finding needs. If it then passes, it is explained. If not, it shows another
//! fault, and is shrunk. No step may bring in a shape, or it could slip into a fault that is known.

use super::sample::{Bytes, Sample};
use super::trial::{Outcome, Subject, Trial};
use foldhash::HashMap;
use std::io;

const MOST_TRIALS: usize = 400;
/// Each takes the whole time limit.
const MOST_HANGS: usize = 12;

pub(super) struct Finding {
    pub sample: Sample,
    pub trial: Trial,
    pub cases: usize,
}

impl Finding {
    fn is_in(&self, sample: &Sample) -> bool {
        self.sample.format == sample.format && is_within(&self.sample, sample)
    }
}

fn is_within(part: &Sample, whole: &Sample) -> bool {
    part.shapes
        .iter()
        .all(|shape| whole.shapes.binary_search(shape).is_ok())
}

/// The sample with as little else gone as can be. `None` if no steps take the shape away.
fn without(mut sample: Sample, shape: &str) -> Option<Sample> {
    let count = |sample: &Sample| sample.shapes.iter().filter(|each| **each == shape).count();
    while count(&sample) > 0 {
        let steps = sample
            .simpler()
            .filter(|next| count(next) < count(&sample) && is_within(next, &sample));
        let best = steps.max_by_key(|next| (next.features().len(), next.patch.0.len()));
        sample = best?;
    }
    Some(sample)
}

/// It runs one trial at a time, so a hang that it sees is not from a busy machine.
pub(super) struct Triage<'t> {
    subject: &'t Subject,
    findings: Vec<Finding>,
    outcomes: HashMap<(Bytes, Vec<Bytes>), Outcome>,
}

impl<'t> Triage<'t> {
    pub fn new(subject: &'t Subject) -> Self {
        Self {
            subject,
            findings: Vec::new(),
            outcomes: HashMap::default(),
        }
    }

    fn outcome(&mut self, sample: &Sample) -> io::Result<Outcome> {
        let files = sample
            .before
            .values()
            .filter(|_| !self.subject.is_parser)
            .map(|(_, content)| content.clone());
        let key = (sample.patch.clone(), files.collect());
        if let Some(&known) = self.outcomes.get(&key) {
            return Ok(known);
        }
        let outcome = self.subject.try_on(sample)?.outcome;
        self.outcomes.insert(key, outcome);
        Ok(outcome)
    }

    fn shrink(&mut self, mut sample: Sample, outcome: Outcome) -> io::Result<Sample> {
        let (mut trials, mut hangs) = (0, 0);
        loop {
            let mut smaller = None;
            for next in sample.simpler().filter(|next| is_within(next, &sample)) {
                if trials >= MOST_TRIALS || hangs >= MOST_HANGS {
                    break;
                }
                let found = self.outcome(&next)?;
                (trials, hangs) = (trials + 1, hangs + usize::from(found == Outcome::Hang));
                if found == outcome {
                    smaller = Some(next);
                    break;
                }
            }
            let Some(smaller) = smaller else {
                return Ok(sample);
            };
            sample = smaller;
        }
    }

    /// Takes a case that failed. Returns its outcome, which for a hang is that of a second run.
    pub fn add(&mut self, sample: &Sample, mut outcome: Outcome) -> io::Result<Outcome> {
        let explaining = |findings: &[Finding], outcome| {
            findings
                .iter()
                .position(|known| known.trial.outcome == outcome && known.is_in(sample))
        };
        if outcome == Outcome::Hang && explaining(&self.findings, outcome).is_none() {
            outcome = self.outcome(sample)?;
        }
        if outcome == Outcome::Right {
            return Ok(outcome);
        }
        let mut rest = Some(sample.clone());
        for known in &self.findings {
            if let Some(case) = rest.take_if(|case| known.is_in(case)) {
                let ways = known
                    .sample
                    .features()
                    .into_iter()
                    .filter_map(|shape| without(case.clone(), shape));
                rest = ways.max_by_key(|next| (next.features().len(), next.patch.0.len()));
            }
        }
        // With no way round the known findings, only another outcome shows another fault.
        let rest = rest.or_else(|| {
            explaining(&self.findings, outcome)
                .is_none()
                .then(|| sample.clone())
        });
        if let Some(rest) = rest {
            let left = if rest.patch == sample.patch {
                outcome
            } else {
                self.outcome(&rest)?
            };
            let start = match left {
                Outcome::Right if explaining(&self.findings, outcome).is_some() => None,
                Outcome::Right => Some((sample.clone(), outcome)),
                _ => Some((rest, left)),
            };
            if let Some((start, outcome)) = start {
                let sample = self.shrink(start, outcome)?;
                let trial = Trial {
                    outcome,
                    ..self.subject.try_on(&sample)?
                };
                self.findings.push(Finding {
                    sample,
                    trial,
                    cases: 0,
                });
            }
        }
        let owner =
            explaining(&self.findings, outcome).unwrap_or(self.findings.len().saturating_sub(1));
        self.findings[owner].cases += 1;
        Ok(outcome)
    }

    /// Two findings with one outcome are one fault if the plainer explains the other, or if what they share fails
    /// every time. A parser that misreads all quoted names has one fault, whatever made git quote them.
    /// `passed` has the shapes of each case that was right.
    pub fn finish(mut self, passed: &[Vec<&'static str>]) -> Vec<Finding> {
        /// With fewer, it may be chance that none has some shapes.
        const ENOUGH_PASSED: usize = 20;
        self.findings
            .sort_by_key(|finding| finding.sample.features().len());
        let mut distinct: Vec<Finding> = Vec::new();
        for finding in self.findings {
            let is_same = |known: &&mut Finding| {
                let shared = Vec::from_iter(
                    known
                        .sample
                        .features()
                        .into_iter()
                        .filter(|shape| finding.sample.shapes.contains(shape)),
                );
                let always_fails = passed.len() >= ENOUGH_PASSED
                    && !passed
                        .iter()
                        .any(|shapes| shared.iter().all(|shape| shapes.contains(shape)));
                let is_alike = (known.trial.outcome, known.sample.format)
                    == (finding.trial.outcome, finding.sample.format);
                is_alike && (known.is_in(&finding.sample) || always_fails)
            };
            match distinct.iter_mut().find(is_same) {
                Some(known) => known.cases += finding.cases,
                None => distinct.push(finding),
            }
        }
        // One that showed only once another was taken away has the case that it came from.
        distinct
            .iter_mut()
            .for_each(|finding| finding.cases = finding.cases.max(1));
        distinct
    }
}
