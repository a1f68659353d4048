//! The tally behind `batch --summary`.

use crate::report::{Code, Report};
use std::fmt;

const BAR_WIDTH: usize = 30;

pub(crate) struct Summary {
    pub records: usize,
    /// How many lines were no record at all.
    unreadable: usize,
    /// The number and fault of the first of them.
    first_unreadable: Option<(usize, String)>,
    valid: usize,
    with_files: usize,
    applying: usize,
    within_limits: usize,
    ok: usize,
    /// For each code, how many records have it.
    codes: [usize; Code::ALL.len()],
}

impl Default for Summary {
    fn default() -> Self {
        Self {
            records: 0,
            unreadable: 0,
            first_unreadable: None,
            valid: 0,
            with_files: 0,
            applying: 0,
            within_limits: 0,
            ok: 0,
            codes: [0; Code::ALL.len()],
        }
    }
}

impl Summary {
    pub fn add(&mut self, report: &Report, is_valid: bool, applies: Option<bool>) {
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

    pub fn add_unreadable(&mut self, line: usize, why: &str) {
        self.unreadable += 1;
        self.first_unreadable
            .get_or_insert_with(|| (line, why.into()));
    }

    /// What someone who does not read every report must still be told.
    pub fn warning(&self) -> Option<String> {
        if self.records == 0 {
            return Some("the input holds no record".into());
        }
        let (line, why) = self.first_unreadable.as_ref()?;
        let records = crate::text::plural(self.records, "record");
        Some(format!(
            "{} of {records} could not be used; line {line}: {why}",
            self.unreadable
        ))
    }

    pub fn merge(&mut self, other: Summary) {
        self.unreadable += other.unreadable;
        self.first_unreadable = self.first_unreadable.take().or(other.first_unreadable);
        self.records += other.records;
        self.valid += other.valid;
        self.with_files += other.with_files;
        self.applying += other.applying;
        self.within_limits += other.within_limits;
        self.ok += other.ok;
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
        for (name, count, total) in shares {
            match total {
                0 => writeln!(out, "  {name:<16}     -  (nothing to check against)")?,
                _ => writeln!(
                    out,
                    "  {name:<16}{:5.1}%  ({count} of {total})",
                    100.0 * count as f64 / total as f64
                )?,
            }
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
