//! Cases for measuring repair: one edit in a file of similar functions, written with a mistake or set as a trap.

use super::{Case, Count, Mistake, replacements};
use crate::patch::{Format, Operation};
use crate::testing::random::Random;

const PATH: &str = "module.py";
const NOUNS: &[&str] = &[
    "order", "item", "price", "user", "token", "entry", "route", "batch", "limit", "score",
];
const VERBS: &[&str] = &[
    "load", "check", "merge", "render", "count", "parse", "store", "clean",
];
/// Lines that every function may have, and that so say little about place.
const COMMON: &[&str] = &[
    "result = []",
    "log.debug(result)",
    "count += 1",
    "self.flush()",
];

/// The mistakes, which leave no doubt about the edit, and then the traps, which do.
const MISTAKES: [Mistake; 20] = [
    Mistake::Padded,
    Mistake::BlanksLost,
    Mistake::EdgeInvented,
    Mistake::Misquoted,
    Mistake::Skipped,
    Mistake::Fused,
    Mistake::Shifted,
    Mistake::Unspaced,
    Mistake::AnchorMisquoted,
    Mistake::SpacesForTabs,
    Mistake::FirstLineFlush,
    Mistake::LineNumbers,
    Mistake::Escaped,
    Mistake::NoBreakSpace,
    Mistake::Retry,
    Mistake::Stale,
    Mistake::PlusLost,
    Mistake::ChangeUnmarked,
    Mistake::TargetGone,
    Mistake::LineWedged,
];

/// A prefix, which is empty if it was lost, and the text.
type Row = (&'static str, String);

fn pick(random: &mut Random, words: &[&'static str]) -> &'static str {
    words[random.below(words.len())]
}

fn statement(random: &mut Random) -> String {
    let (verb, noun, other) = (
        pick(random, VERBS),
        pick(random, NOUNS),
        pick(random, NOUNS),
    );
    format!(
        "        {noun}_{} = self.{verb}({other}, {})",
        random.below(90),
        random.below(900)
    )
}

/// Each function has twelve lines. The lines numbered 2, 5 and 7 are its own; the others a duplicate may share.
fn functions(random: &mut Random) -> Vec<Vec<String>> {
    let mut all: Vec<Vec<String>> = Vec::new();
    for number in 0..4 + random.below(5) {
        let mut lines: Vec<_> = match all.last().filter(|_| random.below(2) == 0) {
            Some(earlier) => earlier.clone(),
            None => (0..12).map(|_| statement(random)).collect(),
        };
        lines[0] = format!(
            "    def {}_{number}(self, {}):",
            pick(random, VERBS),
            pick(random, NOUNS)
        );
        lines[1] = format!("        {}", pick(random, COMMON));
        for own in [2, 5, 7] {
            lines[own] = statement(random);
        }
        (lines[4], lines[10], lines[11]) =
            (String::new(), "        return result".into(), String::new());
        all.push(lines);
    }
    all
}

/// Three lines of context around the replacement of line 6 by two.
fn hunk(function: &[String], tag: usize) -> Vec<Row> {
    let context = |lines: &[String]| {
        lines
            .iter()
            .map(|line| (" ", line.clone()))
            .collect::<Vec<_>>()
    };
    let added = ["first", "second"]
        .map(|which| ("+", format!("        {which}_new_{tag} = compute({tag})")));
    [
        context(&function[3..6]),
        vec![("-", function[6].clone())],
        added.into(),
        context(&function[7..10]),
    ]
    .concat()
}

fn joined(functions: &[Vec<String>]) -> String {
    format!("class Store:\n{}\n", functions.concat().join("\n"))
}

pub(super) fn case(random: &mut Random, format: Format) -> Case {
    let has_prefixes = matches!(format, Format::V4a | Format::Unified);
    let is_possible = |mistake: &&Mistake| match mistake {
        Mistake::Unspaced => has_prefixes,
        Mistake::AnchorMisquoted => format == Format::V4a,
        // There, the first line may begin at its first word, so that is no mistake.
        Mistake::FirstLineFlush => format != Format::Edits,
        // The other formats match a line with either space even without repair.
        Mistake::NoBreakSpace => format == Format::Edits,
        _ => true,
    };
    let possible: Vec<_> = MISTAKES.iter().filter(is_possible).collect();
    let mistake = *possible[random.below(possible.len())];
    let mut before = functions(random);
    let target = random.below(before.len() - 1);
    match mistake {
        Mistake::Escaped | Mistake::NoBreakSpace => before[target][6] += "  # \"at noon\"",
        Mistake::LineWedged => before[target].insert(7, statement(random)),
        _ => {}
    }
    let (mut after, mut rows) = (before.clone(), Vec::new());
    for edited in target..=target + usize::from(mistake == Mistake::Fused) {
        let own = hunk(&before[edited], edited);
        after[edited].splice(
            3..10,
            own.iter()
                .filter(|row| row.0 != "-")
                .map(|row| row.1.clone()),
        );
        rows.extend(own);
    }
    let mut anchor = String::new();
    let reworded = |line: &str| line.replacen("self.", "this.", 1);
    match mistake {
        Mistake::Padded => rows.extend([(" ", String::new()), (" ", String::new())]),
        Mistake::BlanksLost => rows.retain(|row| !row.1.is_empty()),
        Mistake::EdgeInvented => rows[0].1 = "        assert is_ready(state)".into(),
        Mistake::Misquoted => rows[7].1 = reworded(&rows[7].1),
        Mistake::Skipped => rows.insert(0, (" ", before[target][0].clone())),
        Mistake::Shifted => rows
            .iter_mut()
            .for_each(|row| row.1 = row.1.get(4..).unwrap_or_default().into()),
        Mistake::Unspaced => rows.iter_mut().for_each(|row| row.0 = row.0.trim()),
        Mistake::AnchorMisquoted => anchor = before[target][0].replace("(self, ", "(self, *args, "),
        Mistake::PlusLost => rows[4].0 = " ",
        Mistake::SpacesForTabs => before
            .iter_mut()
            .chain(&mut after)
            .flatten()
            .for_each(|line| *line = line.replace("    ", "\t")),
        Mistake::FirstLineFlush => rows[0].1 = rows[0].1.trim_start().into(),
        Mistake::LineNumbers => {
            let mut number = 12 * target + 4;
            for (prefix, text) in &mut rows {
                number += usize::from(*prefix != "+");
                *text = format!("{number:>6}→{text}");
            }
        }
        Mistake::Escaped => rows[3].1 = rows[3].1.replace('"', "\\\""),
        Mistake::NoBreakSpace => {
            before[target][6] = before[target][6].replace("at noon", "at\u{A0}noon")
        }
        Mistake::ChangeUnmarked => {
            [0, 4]
                .into_iter()
                .for_each(|row| rows[row].1 = rows[row].1.replacen('(', "(deadline, ", 1));
            after = before.clone();
        }
        Mistake::TargetGone => {
            before[target].drain(3..10);
            after = before.clone();
        }
        Mistake::LineWedged => {
            rows.swap(4, 6);
            rows[4].0 = "-";
            before[target].insert(7, "        audit(step)".into());
            after = before.clone();
        }
        Mistake::Retry => before = after.clone(),
        Mistake::Stale => {
            before[target][6] = reworded(&before[target][6]);
            after = before.clone();
        }
        _ => {}
    }
    let count = |prefix| rows.iter().filter(|row| row.0 == prefix).count();
    let (added, removed) = (count("+"), count("-"));
    let body: String = rows
        .iter()
        .map(|(prefix, text)| format!("{prefix}{text}\n"))
        .collect();
    let side = |other| {
        rows.iter()
            .filter(|row| row.0 != other)
            .map(|row| row.1.clone())
            .collect()
    };
    let patch = match format {
        Format::V4a | Format::Ops => format!(
            "*** Begin Patch\n*** Update File: {PATH}\n{}\n{body}*** End Patch\n",
            format!("@@ {anchor}").trim_end()
        ),
        Format::Unified => {
            let (start, old, new) = (12 * target + 5, rows.len() - added, rows.len() - removed);
            format!(
                "diff --git a/{PATH} b/{PATH}\n--- a/{PATH}\n+++ b/{PATH}\n@@ -{start},{old} +{start},{new} @@\n{body}"
            )
        }
        Format::Blocks | Format::Edits => {
            replacements::write(format, &[(PATH.into(), side("+"), side("-"))])
        }
    };
    Case {
        format,
        before: [(PATH.into(), joined(&before))].into(),
        after: [(PATH.into(), joined(&after))].into(),
        patch,
        mistake: Some(mistake),
        must_refuse: true,
        can_apply: true,
        modes_before: Default::default(),
        modes_after: Default::default(),
        features: vec![mistake.name()],
        shapes: vec![mistake.name()],
        counts: vec![Count::of_lines(
            Operation::Update,
            PATH.into(),
            added,
            removed,
        )],
        scenario: None,
    }
}
