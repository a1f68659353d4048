//! Judges each call of a log against the result of the calls before it.

use super::{Judge, Results};
use crate::reply::session::Session;
use crate::tree::{Layered, Tree};
use bstr::ByteSlice;

/// A call's result is carried on if its patch applies, unless the log shows that the call failed or was rejected.
pub(crate) fn judge_session(judge: &Judge<'_>, log: &[u8], root: &dyn Tree) -> Results {
    let session = Session::read(log, &judge.settings.reading);
    let (mut state, mut results) = (Layered::new(root), Results::default());
    for (index, line) in log.lines().enumerate() {
        let mut judge = *judge;
        judge.settings.reading.session = session.folders_at(index);
        let outcome = judge.line(index + 1, line, Some(&state), &mut results);
        if let Some(outcome) = outcome.filter(|_| !session.has_failed(index)) {
            state.add(&outcome.replacements);
        }
    }
    results
}
