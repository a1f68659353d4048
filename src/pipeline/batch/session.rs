//! Judges each call of a log.

use super::fields::Fields;
use super::{Judge, Results};
use crate::logs::{Seen, Source};
use crate::pipeline::{input, row};
use crate::tree::Tree;
use bstr::ByteSlice;
use std::cell::RefCell;
use std::collections::BTreeMap;

/// With `is_in_turn`, a call is judged against the result of the calls before it that succeeded, and not against `root`.
pub(crate) fn judge_log(
    judge: &Judge<'_>,
    log: &[u8],
    source: Source,
    root: Option<&dyn Tree>,
    is_in_turn: bool,
) -> Results {
    let lines: Vec<_> = if source.is_one_value() {
        Vec::new()
    } else {
        log.lines().collect()
    };
    // Results come after their calls, and not always in order.
    let by_entry = RefCell::new(BTreeMap::<usize, Results>::new());
    let observer = |Seen {
                        entry,
                        id,
                        patch,
                        files,
                    }: Seen<'_>| {
        let mut fields = Fields {
            call_id: serde_json::value::to_raw_value(id).ok(),
            ..Fields::default()
        };
        let judged = row::judge(
            patch,
            None,
            if is_in_turn { Some(files) } else { root },
            judge.emit,
            &judge.settings,
        );
        let line = lines.get(entry - 1).copied().unwrap_or_default();
        judge.write(
            entry,
            line,
            patch.source(),
            &mut fields,
            Ok(judged),
            by_entry.borrow_mut().entry(entry).or_default(),
        );
    };
    input::replay_watching(
        &mut &log[..],
        source,
        root,
        &judge.settings.trusting_logs(),
        false,
        Some(&observer),
    );
    let (mut by_entry, mut results) = (by_entry.into_inner(), Results::default());
    for (number, _) in (1..)
        .zip(lines)
        .filter(|(_, line)| !line.trim_ascii().is_empty())
    {
        by_entry
            .entry(number)
            .or_insert_with(|| judge.skipped(number));
    }
    for part in by_entry.into_values() {
        results.output.extend(part.output);
        results.summary.merge(part.summary);
    }
    results
}
