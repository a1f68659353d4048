//! Plans a patch that was just written, to see that it says what was meant.

use super::{Settings, unrepresentable};
use crate::patch::Dialect;
use crate::plan::{self, Outcome};
use crate::reply;
use crate::report::{Code, Diagnostic, Format, Grading};
use crate::text::{lacks_final_newline, without_bom};
use crate::tree::{File, MemoryTree, Replacement};
use bstr::ByteSlice;
use foldhash::{HashMap, HashSet};

/// Reports what `text` loses of `replacements`, apart from the paths that were `left_out`.
/// Returns what each path holds afterwards, if the text applies.
pub(super) fn check(
    text: &[u8],
    replacements: &[Replacement],
    left_out: &HashSet<&[u8]>,
    (to, reader): (Format, Dialect),
    settings: &Settings<'_>,
    problems: &mut Vec<Diagnostic>,
) -> Option<Vec<Option<File>>> {
    let after = match run(text, replacements, reader, settings) {
        Ok(after) => after,
        Err(why) => {
            problems.push(Diagnostic::new(
                Code::Unrepresentable,
                format!("the rewritten patch does not apply: {why}"),
            ));
            return None;
        }
    };
    for (each, got) in replacements
        .iter()
        .zip(&after)
        .filter(|(each, _)| !left_out.contains(&*each.path))
    {
        let lost = difference(each.after.as_ref(), got.as_ref()).into_iter();
        problems.extend(lost.map(|what| unrepresentable(&each.path, what, to, settings)));
    }
    Some(after)
}

/// What each replacement's path holds after a patch, or the first reason for refusing the patch.
pub(super) type Trial = Result<Vec<Option<File>>, String>;

pub(super) fn run(
    text: &[u8],
    paths: &[Replacement],
    dialect: Dialect,
    settings: &Settings<'_>,
) -> Trial {
    if text.is_empty() {
        return Ok(paths.iter().map(|each| each.before.clone()).collect());
    }
    let before = paths
        .iter()
        .filter_map(|each| Some((each.path.clone(), each.before.clone()?)));
    let before = &MemoryTree {
        files: before.collect(),
    };
    let limits = settings.limits;
    let patch = reply::read(
        text,
        &reply::Settings {
            dialect,
            limits,
            ..Default::default()
        },
    );
    let assessed = plan::assess(
        &patch,
        Some(before),
        &plan::Settings {
            limits,
            skips_outlines: true,
            ..Default::default()
        },
    );
    let grading = Grading {
        ignore: settings.ignore,
        ..Grading::default()
    };
    let is_sure = !assessed
        .diagnostics
        .iter()
        .any(|problem| grading.is_open_doubt(problem));
    let Some(Outcome {
        replacements: made, ..
    }) = assessed.outcome.filter(|_| is_sure)
    else {
        let report = patch.report(assessed.stats, assessed.diagnostics, grading);
        return Err(report
            .to_string()
            .lines()
            .next()
            .unwrap_or_default()
            .to_owned());
    };
    if made
        .iter()
        .map(|each| &each.path)
        .eq(paths.iter().map(|each| &each.path))
    {
        return Ok(made.into_iter().map(|each| each.after).collect());
    }
    let changed: HashMap<_, _> = made.iter().map(|each| (&*each.path, &each.after)).collect();
    Ok(paths
        .iter()
        .map(|each| {
            changed
                .get(&*each.path)
                .copied()
                .unwrap_or(&each.before)
                .clone()
        })
        .collect())
}

/// What `got` lacks of `wanted`.
pub(super) fn difference(wanted: Option<&File>, got: Option<&File>) -> Vec<&'static str> {
    let Some((wanted, got)) = wanted.zip(got) else {
        return if wanted.is_some() == got.is_some() {
            Vec::new()
        } else {
            vec!["this change"]
        };
    };
    if wanted.is_same(got) {
        return Vec::new();
    }
    let mode = (wanted.mode != got.mode).then_some("a file mode");
    content_difference(&wanted.content, &got.content)
        .into_iter()
        .chain(mode)
        .collect()
}

fn content_difference(wanted: &[u8], got: &[u8]) -> Option<&'static str> {
    if wanted == got {
        None
    } else if without_bom(wanted) == without_bom(got) {
        Some("the removal of a byte order mark")
    } else if lacks_final_newline(wanted) != lacks_final_newline(got) {
        Some("a change of final newline")
    } else if wanted.lines().eq(got.lines()) {
        Some("a change of line endings")
    } else {
        Some("this change")
    }
}
