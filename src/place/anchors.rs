//! Turns a hunk's anchors into the parts of the file to search, in the `safe` dialect.

use super::{Matcher, Placed};
use crate::patch::Hunk;
use crate::text::without_bom;

/// A part of the file to search.
#[derive(Clone, Copy, Default)]
pub(super) struct Scope {
    pub start: usize,
    /// Whether `start` was reached by anchors, which then settle between matches.
    pub is_anchored: bool,
    /// The line of the last anchor, if this hunk looked it up.
    pub anchor: Option<usize>,
    /// Where the search for that anchor began.
    pub from: usize,
    /// The line of the first anchor.
    pub outermost: usize,
    /// Whether the previous hunk had the same anchor, which might be meant again.
    pub is_repeat: bool,
    /// Whether the scope lies above the cursor, where a match must be the only one.
    pub is_above: bool,
}

impl<'p> Matcher<'_, 'p> {
    pub(super) fn find_anchor(&mut self, anchor: &[u8], from: usize) -> Option<usize> {
        let anchor = without_bom(anchor);
        let whole = self.climb(
            self.settings.rules.anchor_ladder,
            &[anchor],
            from..self.len(),
        );
        whole
            .map(|(line, _)| line)
            .or_else(|| self.finder.line_starting_with(anchor, from))
    }

    /// Fails with the anchor that is missing, and where the search for it began.
    fn follow<'a>(
        &mut self,
        anchors: &[&'a [u8]],
        start: usize,
    ) -> Result<Scope, (&'a [u8], usize)> {
        let mut scope = Scope {
            is_anchored: true,
            ..Scope::default()
        };
        for anchor in anchors {
            let from = scope.anchor.map_or(start, |line| line + 1);
            let line = self.find_anchor(anchor, from).ok_or((*anchor, from))?;
            let outermost = if scope.anchor.is_none() {
                line
            } else {
                scope.outermost
            };
            scope = Scope {
                start: line,
                anchor: Some(line),
                from,
                outermost,
                ..scope
            };
        }
        Ok(scope)
    }

    /// Where to look, best first. Never empty.
    pub(super) fn scopes(&mut self, hunk: &'p Hunk<'_>) -> Placed<Vec<Scope>> {
        let cursor = self.cursor;
        let anchors: Vec<_> = hunk.anchors().collect();
        let mut scopes = Vec::with_capacity(3);
        if anchors.is_empty() {
            if !hunk.heading().is_empty() && (hunk.stated().is_none() || !hunk.is_exact()) {
                scopes.extend(self.follow(&[hunk.heading()], cursor));
            }
            scopes.push(Scope {
                start: cursor,
                ..Scope::default()
            });
            scopes.extend((cursor > 0).then_some(Scope {
                is_above: true,
                ..Scope::default()
            }));
            return Ok(scopes);
        }
        let is_same = |a: &&[u8], b: &&[u8]| a.trim_ascii() == b.trim_ascii();
        let shared = anchors
            .iter()
            .zip(&self.earlier_anchors)
            .take_while(|(a, b)| is_same(a, b))
            .count();
        let is_repeat = shared == anchors.len()
            || matches!((&anchors[..], self.earlier_anchors.last()), ([only], Some(last)) if is_same(only, last));
        let mut missing = self
            .follow(&anchors, cursor)
            .map(|scope| scopes.push(Scope { is_repeat, ..scope }))
            .err();
        if is_repeat {
            scopes.push(Scope {
                start: cursor,
                is_anchored: true,
                ..Scope::default()
            });
        } else if shared > 0 {
            scopes.extend(self.follow(&anchors[shared..], cursor));
        }
        if cursor > 0 {
            missing = match self.follow(&anchors, 0) {
                Ok(scope) if scope.start < cursor => {
                    let is_unique = self.find_anchor(anchors[0], scope.outermost + 1).is_none();
                    scopes.push(Scope {
                        is_anchored: is_unique,
                        is_above: true,
                        ..scope
                    });
                    None
                }
                found => found.err().or(missing),
            };
        }
        self.earlier_anchors = anchors;
        match missing.filter(|_| scopes.is_empty()) {
            Some((anchor, from)) => Err(self.missing_anchor(anchor, from).into()),
            None => Ok(scopes),
        }
    }
}
