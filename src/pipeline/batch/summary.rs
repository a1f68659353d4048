//! The tally behind `batch --summary`.

use crate::pipeline::compare::Comparison;
use crate::pipeline::row::Row;
use crate::report::Code;
use bstr::ByteSlice;
use std::collections::BTreeMap;
use std::fmt;

const BAR_WIDTH: usize = 30;

const SAMPLES_PER_CODE: usize = 3;

/// A row to show, cut short.
pub(super) struct Sample {
    pub line: usize,
    pub id: String,
    pub text: String,
    pub feedback: String,
}

fn cut(text: &[u8]) -> String {
    const MOST_BYTES: usize = 4000;
    let rest = if text.len() > MOST_BYTES { "\n…" } else { "" };
    text[..text.len().min(MOST_BYTES)]
        .to_str_lossy()
        .into_owned()
        + rest
}

/// Shares and codes of many rows, in constant memory.
pub struct Summary {
    /// By the name of a code. The rows that pass are under `None`.
    pub(super) samples: BTreeMap<Option<&'static str>, Vec<Sample>>,
    /// Those that were judged.
    pub rows: usize,
    /// Those that could not be, and are in no share.
    unusable: usize,
    /// The number and fault of the first of them.
    first_unusable: Option<(usize, String)>,
    /// Which of the fields that flags name some row has, by their place among those.
    pub fields: std::collections::BTreeSet<usize>,
    valid: usize,
    with_files: usize,
    applying: usize,
    within_limits: usize,
    ok: usize,
    /// How many were compared with a reference, and the sum of their similarities.
    compared: (usize, f64),
    /// How many references applied, and how many patches gave the same result.
    same: (usize, usize),
    /// For each code, how many rows have it.
    codes: [usize; Code::ALL.len()],
}

impl Default for Summary {
    fn default() -> Self {
        Self {
            samples: BTreeMap::new(),
            rows: 0,
            unusable: 0,
            first_unusable: None,
            fields: Default::default(),
            valid: 0,
            with_files: 0,
            applying: 0,
            within_limits: 0,
            ok: 0,
            compared: (0, 0.0),
            same: (0, 0),
            codes: [0; Code::ALL.len()],
        }
    }
}

impl Summary {
    /// Counts the row at this line of the input.
    pub fn add(&mut self, line: usize, row: &Row, is_usable: bool) {
        let (report, is_valid, applies, against) =
            (&row.report, row.is_valid, row.report.applies, row.against);
        if let Some(problem) = report
            .diagnostics
            .iter()
            .find(|problem| !is_usable || problem.code.is_environmental())
        {
            return self.add_unusable(line, &problem.message);
        }
        if let Some(Comparison {
            same_result,
            similarity,
            ..
        }) = against
        {
            self.compared = (self.compared.0 + 1, self.compared.1 + similarity);
            self.same = (
                self.same.0 + usize::from(same_result.is_some()),
                self.same.1 + usize::from(same_result == Some(true)),
            );
        }
        self.rows += 1;
        self.valid += usize::from(is_valid);
        self.with_files += usize::from(applies.is_some());
        self.applying += usize::from(applies == Some(true));
        self.within_limits += usize::from(
            is_valid
                && !report
                    .diagnostics
                    .iter()
                    .any(|problem| problem.code.is_from_policy()),
        );
        self.ok += usize::from(report.ok);
        let mut seen = [false; Code::ALL.len()];
        for problem in &report.diagnostics {
            self.codes[problem.code as usize] +=
                usize::from(!std::mem::replace(&mut seen[problem.code as usize], true));
        }
    }

    /// Keeps the row to show on the page, if it is among the first of its kind.
    pub fn offer_sample(&mut self, line: usize, id: &str, reply: &[u8], row: &Row) {
        let codes = row
            .report
            .diagnostics
            .iter()
            .map(|problem| Some(problem.code.name()));
        for kind in codes.chain(row.report.ok.then_some(None)) {
            let samples = self.samples.entry(kind).or_default();
            if samples.len() < SAMPLES_PER_CODE
                && samples.last().is_none_or(|last| last.line != line)
            {
                let own = row
                    .report
                    .diagnostics
                    .iter()
                    .filter(|problem| Some(problem.code.name()) == kind)
                    .take(SAMPLES_PER_CODE);
                let feedback = String::from_iter(own.map(|problem| format!("{problem}\n")));
                let text = row
                    .emitted
                    .as_deref()
                    .filter(|_| kind.is_none())
                    .unwrap_or(reply);
                samples.push(Sample {
                    line,
                    id: cut(id.trim_matches('"').as_bytes()),
                    text: cut(text),
                    feedback: cut(feedback.as_bytes()),
                });
            }
        }
    }

    /// Counts a row that could not be judged.
    pub fn add_unusable(&mut self, line: usize, why: &str) {
        self.unusable += 1;
        self.first_unusable
            .get_or_insert_with(|| (line, why.into()));
    }

    /// Whether there was no row.
    pub fn is_empty(&self) -> bool {
        self.rows + self.unusable == 0
    }

    /// What someone who does not read every report must still be told.
    pub fn warning(&self) -> Option<String> {
        if self.is_empty() {
            return Some("the input holds no row".into());
        }
        let (line, why) = self.first_unusable.as_ref()?;
        let rows = crate::text::plural(self.rows + self.unusable, "row");
        Some(format!(
            "{} of {rows} could not be used; line {line}: {why}",
            self.unusable
        ))
    }

    /// Each share's name, count and total.
    pub(super) fn shares(&self) -> impl Iterator<Item = (&'static str, usize, usize)> {
        let shares = [
            ("valid", self.valid, self.rows),
            ("apply", self.applying, self.with_files),
            ("pass the limits", self.within_limits, self.rows),
            ("ok", self.ok, self.rows),
        ];
        shares.into_iter().chain((self.compared.0 > 0).then_some((
            "same result",
            self.same.1,
            self.same.0,
        )))
    }

    pub(super) fn mean_similarity(&self) -> Option<f64> {
        (self.compared.0 > 0).then(|| self.compared.1 / self.compared.0 as f64)
    }

    /// The commonest first.
    pub(super) fn codes_by_count(&self) -> Vec<(&'static Code, usize)> {
        let mut codes: Vec<_> = Code::ALL
            .iter()
            .zip(self.codes)
            .filter(|(_, count)| *count > 0)
            .collect();
        codes.sort_by_key(|(_, count)| std::cmp::Reverse(*count));
        codes
    }

    /// Adds the rows that follow these.
    pub fn merge(&mut self, other: Summary) {
        for (kind, later) in other.samples {
            let samples = self.samples.entry(kind).or_default();
            samples.extend(later.into_iter().take(SAMPLES_PER_CODE - samples.len()));
        }
        self.unusable += other.unusable;
        self.first_unusable = self.first_unusable.take().or(other.first_unusable);
        self.rows += other.rows;
        self.fields.extend(other.fields);
        self.valid += other.valid;
        self.with_files += other.with_files;
        self.applying += other.applying;
        self.within_limits += other.within_limits;
        self.ok += other.ok;
        self.compared = (
            self.compared.0 + other.compared.0,
            self.compared.1 + other.compared.1,
        );
        self.same = (self.same.0 + other.same.0, self.same.1 + other.same.1);
        self.codes
            .iter_mut()
            .zip(other.codes)
            .for_each(|(sum, count)| *sum += count);
    }
}

impl fmt::Display for Summary {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        writeln!(out, "{}", crate::text::plural(self.rows, "row"))?;
        if self.unusable > 0 {
            writeln!(out, "  and {} that could not be judged", self.unusable)?;
        }
        for (name, count, total) in self.shares() {
            match total {
                0 => writeln!(out, "  {name:<16}     -  (nothing to check against)")?,
                _ => writeln!(
                    out,
                    "  {name:<16}{:5.1}%  ({count} of {total})",
                    100.0 * count as f64 / total as f64
                )?,
            }
        }
        if let Some(mean) = self.mean_similarity() {
            writeln!(out, "  mean similarity  {mean:.3}")?;
        }
        let codes = self.codes_by_count();
        for (code, count) in &codes {
            writeln!(
                out,
                "  {:<27}{count:>8} {}",
                code.name(),
                "█".repeat((count * BAR_WIDTH).div_ceil(codes[0].1))
            )?;
        }
        Ok(())
    }
}
