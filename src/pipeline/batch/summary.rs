//! The tally behind `batch --summary`.

use crate::pipeline::compare::Comparison;
use crate::report::{Code, Report};
use std::fmt;

const BAR_WIDTH: usize = 30;

pub(crate) struct Summary {
    /// Those that were judged.
    pub records: usize,
    /// Those that could not be, and are in no share.
    unusable: usize,
    /// The number and fault of the first of them.
    first_unusable: Option<(usize, String)>,
    /// Which of the fields that flags name some record has, by their place among those.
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
    /// For each code, how many records have it.
    codes: [usize; Code::ALL.len()],
}

impl Default for Summary {
    fn default() -> Self {
        Self {
            records: 0,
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
    pub fn add(
        &mut self,
        report: &Report,
        is_valid: bool,
        applies: Option<bool>,
        against: Option<Comparison>,
    ) {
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
        self.records += 1;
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

    pub fn add_unusable(&mut self, line: usize, why: &str) {
        self.unusable += 1;
        self.first_unusable
            .get_or_insert_with(|| (line, why.into()));
    }

    pub fn is_empty(&self) -> bool {
        self.records + self.unusable == 0
    }

    /// What someone who does not read every report must still be told.
    pub fn warning(&self) -> Option<String> {
        if self.is_empty() {
            return Some("the input holds no record".into());
        }
        let (line, why) = self.first_unusable.as_ref()?;
        let records = crate::text::plural(self.records + self.unusable, "record");
        Some(format!(
            "{} of {records} could not be used; line {line}: {why}",
            self.unusable
        ))
    }

    pub fn merge(&mut self, other: Summary) {
        self.unusable += other.unusable;
        self.first_unusable = self.first_unusable.take().or(other.first_unusable);
        self.records += other.records;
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
        let shares = [
            ("valid", self.valid, self.records),
            ("apply", self.applying, self.with_files),
            ("pass the limits", self.within_limits, self.records),
            ("ok", self.ok, self.records),
        ];
        writeln!(out, "{}", crate::text::plural(self.records, "record"))?;
        if self.unusable > 0 {
            writeln!(out, "  and {} that could not be judged", self.unusable)?;
        }
        let same = (self.compared.0 > 0).then_some(("same result", self.same.1, self.same.0));
        for (name, count, total) in shares.into_iter().chain(same) {
            match total {
                0 => writeln!(out, "  {name:<16}     -  (nothing to check against)")?,
                _ => writeln!(
                    out,
                    "  {name:<16}{:5.1}%  ({count} of {total})",
                    100.0 * count as f64 / total as f64
                )?,
            }
        }
        if self.compared.0 > 0 {
            writeln!(
                out,
                "  mean similarity  {:.3}",
                self.compared.1 / self.compared.0 as f64
            )?;
        }
        let mut codes: Vec<_> = Code::ALL
            .iter()
            .zip(self.codes)
            .filter(|(_, count)| *count > 0)
            .collect();
        codes.sort_by_key(|(_, count)| std::cmp::Reverse(*count));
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
