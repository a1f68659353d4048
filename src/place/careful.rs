//! The `safe` dialect's judgement: which match the author meant, and when nobody can tell.

use super::anchors::Scope;
use super::finder::Direction;
use super::rules::{Rung, fold};
use super::shape::Shape;
use super::{Found, Matcher, Placed, overlap};
use crate::patch::{Hunk, LineKind};
use crate::report::{Code, Diagnostic, Severity};
use crate::text::{plural, trim_start};
use std::ops::Range;

const STRICT_RUNGS: &[Rung] = &[Rung::Exact, Rung::Trailing];
const MOST_CANDIDATES: usize = 8;

impl<'p> Matcher<'_, 'p> {
    pub(super) fn place_carefully(
        &mut self,
        hunk: &'p Hunk<'_>,
        shape: Shape<'p>,
    ) -> Placed<Found<'p>> {
        let scopes = self.scopes(hunk)?;
        if shape.old.is_empty() {
            return self.insertion(hunk, shape, scopes[0]);
        }
        let may_shorten = !hunk.is_exact() || shape.ends_in_empty_context();
        let shorter = may_shorten.then(|| shape.shortened()).flatten();
        // Under an anchor, `+` lines and then an empty line with no prefix are an insertion and a separator.
        let is_separated = hunk.body().ends_with(b"\n\n") || hunk.body().ends_with(b"\n\r\n");
        if let Some(shorter) = shorter
            .as_ref()
            .filter(|shorter| shorter.old.is_empty() && is_separated && scopes[0].is_anchored)
        {
            return self.insertion(hunk, shorter.clone(), scopes[0]);
        }
        let found = match self.search_everywhere(hunk, &shape, shorter.as_ref(), &scopes) {
            Ok(Some((at, rung, false))) => Found { at, rung, shape },
            Ok(Some((at, rung, true))) => Found {
                at,
                rung,
                shape: shorter.unwrap_or(shape),
            },
            Ok(None) => match shorter.filter(|shorter| shorter.old.is_empty()) {
                Some(shorter) => return self.insertion(hunk, shorter, scopes[0]),
                None => {
                    let problem = self.missing_context(hunk, &shape, scopes[0].start);
                    return Err(self.unless_applied(&shape, problem).into());
                }
            },
            Err(problem) if problem.code == Code::IndentMismatch => {
                return Err(self.unless_applied(&shape, *problem).into());
            }
            Err(problem) => return Err(problem),
        };
        self.remark_on(hunk, &found);
        Ok(found)
    }

    /// The match, and whether it is of the shorter shape.
    fn search_everywhere(
        &mut self,
        hunk: &Hunk<'_>,
        shape: &Shape<'_>,
        shorter: Option<&Shape<'_>>,
        scopes: &[Scope],
    ) -> Placed<Option<(usize, Rung, bool)>> {
        let ladder = self.settings.rules.ladder;
        let shorter = shorter.filter(|shorter| !shorter.old.is_empty());
        // A line hint cannot overrule an anchor.
        let floor = if hunk.anchor_count() == 0 {
            0
        } else {
            scopes.iter().map(|scope| scope.start).min().unwrap_or(0)
        };
        if let Some((at, rung)) = self
            .at_stated_line(hunk, shape)?
            .filter(|(at, _)| *at >= floor)
        {
            return Ok(Some((at, rung, false)));
        }
        // Line numbers order a unified diff, so there an exact match anywhere beats a loose one below the cursor.
        let exact_pass = scopes
            .iter()
            .filter(|_| hunk.is_exact())
            .map(|scope| (scope, shape, &ladder[..1]));
        let shapes = || std::iter::once(shape).chain(shorter);
        let full_pass = scopes
            .iter()
            .flat_map(|scope| shapes().map(move |shape| (scope, shape, ladder)));
        let mut refusal = None;
        for (&scope, tried, ladder) in exact_pass.chain(full_pass) {
            let is_shorter = !std::ptr::eq(tried, shape);
            if is_shorter
                && let Ok(Some((at, rung))) = self.at_stated_line(hunk, tried)
                && at >= floor
            {
                return Ok(Some((at, rung, true)));
            }
            let ladder = if refusal.is_some() {
                &ladder[..1]
            } else {
                ladder
            };
            match self.search_scope(hunk, tried, scope, ladder) {
                Ok(Some((at, rung))) => {
                    if let Some(shorter) = shorter
                        .filter(|_| !is_shorter && shape.ends_in_empty_context() && !scope.is_above)
                    {
                        self.check_separator(hunk, shorter, scope, at, rung);
                    }
                    return Ok(Some((at, rung, is_shorter)));
                }
                Ok(None) => {}
                Err(problem) if problem.code == Code::AlreadyApplied => return Err(problem),
                Err(problem) => drop(refusal.get_or_insert(problem)),
            }
        }
        refusal.map_or(Ok(None), Err)
    }

    pub(super) fn stated_line(hunk: &Hunk<'_>) -> Option<usize> {
        hunk.stated()
            .filter(|_| !hunk.end_of_file)
            .map(|stated| stated.old_start.saturating_sub(1))
    }

    fn strict_match_at(&self, block: &[&[u8]], at: usize) -> Option<Rung> {
        STRICT_RUNGS
            .iter()
            .copied()
            .find(|&rung| self.finder.matches_at(block, rung, at))
    }

    /// Tries the places that the hunk names outright: its stated line, and the end if it has `\ No newline`.
    fn at_stated_line(
        &mut self,
        hunk: &Hunk<'_>,
        shape: &Shape<'_>,
    ) -> Placed<Option<(usize, Rung)>> {
        if let Some(at) = Self::stated_line(hunk) {
            if let Some(rung) = self.strict_match_at(&shape.old, at) {
                return Ok(Some((at, rung)));
            }
            if shape.has(LineKind::Added) && self.strict_match_at(&shape.new_text(), at).is_some() {
                return Err(already_applied(at).into());
            }
        }
        let last = self
            .len()
            .checked_sub(shape.old.len())
            .filter(|_| shape.markers() != (false, false));
        Ok(last.and_then(|at| Some((at, self.strict_match_at(&shape.old, at)?))))
    }

    pub(super) fn matches(
        &mut self,
        block: &[&[u8]],
        rung: Rung,
        mut starts: Range<usize>,
    ) -> Vec<usize> {
        let next = || {
            self.finder
                .first(block, rung, starts.clone())
                .inspect(|at| starts.start = at + 1)
        };
        std::iter::from_fn(next).take(MOST_CANDIDATES).collect()
    }

    fn search_scope(
        &mut self,
        hunk: &Hunk<'_>,
        shape: &Shape<'_>,
        scope: Scope,
        ladder: &[Rung],
    ) -> Placed<Option<(usize, Rung)>> {
        let mut starts = scope.start..if scope.is_above && scope.anchor.is_none() {
            self.cursor
        } else {
            self.len()
        };
        if hunk.end_of_file {
            starts.start = starts.start.max(self.len().saturating_sub(shape.old.len()));
        }
        let Some((first, rung)) = self.climb(ladder, &shape.old, starts.clone()) else {
            return Ok(None);
        };
        let at = if scope.is_above {
            self.choose_above(shape, scope, first..starts.end, rung)?
        } else if scope.is_anchored {
            // Below the anchor is the usual reading; on it, the fallback.
            let at = first
                + usize::from(
                    scope.anchor == Some(first)
                        && self.finder.matches_at(&shape.old, rung, first + 1),
                );
            self.doubt_anchor(hunk, shape, scope, at, rung);
            at
        } else {
            self.choose(hunk, shape, first, rung)?
        };
        if shape.has(LineKind::Added) {
            if let Some(anchor) = scope.anchor {
                let new = shape.new_text();
                if let Some(applied) = self.finder.first(
                    &new,
                    Rung::Exact,
                    anchor..(at + 1).saturating_sub(new.len()),
                ) {
                    return Err(already_applied(applied).into());
                }
            }
            if !STRICT_RUNGS.contains(&rung)
                && let Some(offset) = self.other_indentation(shape, at)
            {
                return Err(self.indent_mismatch(hunk, shape, at, offset).into());
            }
        }
        if scope.is_above
            && at < self.cursor
            && !(hunk.is_exact() && at + shape.old.len() > self.cursor)
        {
            let why = format!(
                "the hunk matches at line {}, above the end of the hunk before it",
                at + 1
            );
            self.remarks.push(
                Diagnostic::new(Code::OutOfOrder, why).help("put hunks in the order of the file"),
            );
        }
        Ok(Some((at, rung)))
    }

    fn choose_above(
        &mut self,
        shape: &Shape<'_>,
        scope: Scope,
        starts: Range<usize>,
        rung: Rung,
    ) -> Placed<usize> {
        let all = self.matches(&shape.old, rung, starts.clone());
        let free: Vec<_> = all
            .iter()
            .copied()
            .filter(|&at| !self.clashes(shape, at))
            .collect();
        match free[..] {
            [] => Err(overlap(starts.start).into()),
            [at] if all.len() < MOST_CANDIDATES => Ok(at),
            [at, ..] if scope.is_anchored => Ok(at),
            _ => Err(ambiguous("the hunk is out of order, and matches", &all, None).into()),
        }
    }

    fn choose(
        &mut self,
        hunk: &Hunk<'_>,
        shape: &Shape<'_>,
        first: usize,
        rung: Rung,
    ) -> Placed<usize> {
        let (block, end) = (&shape.old[..], self.len());
        if self.finder.first(block, rung, first + 1..end).is_none() {
            return Ok(first);
        }
        let stated = Self::stated_line(hunk);
        if let Some(at) = stated.filter(|&at| self.finder.matches_at(block, rung, at)) {
            return Ok(at);
        }
        let all = self.matches(block, rung, first..end);
        if rung != Rung::Exact {
            return Err(
                ambiguous("the hunk matches nowhere exactly, and loosely", &all, None).into(),
            );
        }
        let at = stated.filter(|_| hunk.is_exact()).map_or(first, |stated| {
            let below = self.finder.first(block, rung, stated.max(first)..end);
            let above = self.finder.find(block, rung, first..stated, Direction::Up);
            below
                .into_iter()
                .chain(above)
                .min_by_key(|at| at.abs_diff(stated))
                .unwrap_or(first)
        });
        self.remarks
            .push(ambiguous("the hunk matches", &all, Some(at)));
        Ok(at)
    }

    /// The first old line whose indentation is not the file's.
    fn other_indentation(&self, shape: &Shape<'_>, at: usize) -> Option<usize> {
        let indent = |line: &[u8]| fold(&line[..line.len() - trim_start(line).len()], false);
        let differs = |(text, line): (&&[u8], usize)| {
            !trim_start(text).is_empty() && indent(text) != indent(self.finder.file.text(line))
        };
        shape.old.iter().zip(at..).position(differs)
    }

    fn unless_applied(&mut self, shape: &Shape<'_>, problem: Diagnostic) -> Diagnostic {
        let new = shape.new_text();
        if new.iter().all(|line| line.trim_ascii().is_empty()) || new == shape.old {
            return problem;
        }
        let Some((at, _)) = self.climb(STRICT_RUNGS, &new, 0..self.len()) else {
            return problem;
        };
        let mut applied = Diagnostic {
            nearest: problem.nearest.clone(),
            ..already_applied(at)
        };
        if !shape.has(LineKind::Added) {
            // Context on one side alone is always there, so it proves nothing while the lines to remove are too.
            let is_one_sided = [shape.lines.first(), shape.lines.last()]
                .iter()
                .flatten()
                .any(|line| line.kind == LineKind::Removed);
            let removed: Vec<_> = shape
                .without(LineKind::Context)
                .map(|line| line.text)
                .collect();
            if is_one_sided && self.climb(STRICT_RUNGS, &removed, 0..self.len()).is_some() {
                return problem;
            }
            applied.message = format!(
                "the file has this hunk's context without its `-` lines, at line {}",
                at + 1
            );
        }
        applied
    }

    /// A hunk with no old lines.
    fn insertion(&mut self, hunk: &Hunk<'_>, shape: Shape<'p>, scope: Scope) -> Placed<Found<'p>> {
        let end = self.len();
        let unchecked = |place: String| {
            let problem = Diagnostic::new(
                Code::UnanchoredInsertion,
                format!("the hunk has only `+` lines, and went {place}"),
            );
            problem.help("add the unchanged lines above and below it")
        };
        let at = match hunk.stated() {
            _ if hunk.end_of_file || end == 0 || shape.lines.is_empty() => end,
            Some(stated) if hunk.anchor_count() == 0 => {
                let at = stated
                    .old_start
                    .saturating_sub(usize::from(stated.old_count > 0));
                if stated.old_start == 0 && !self.settings.unidiff_zero {
                    let problem = Diagnostic::new(
                        Code::FileExists,
                        "`@@ -0,0` describes a new file, but this one has content",
                    );
                    return Err(problem.help("edit the file with context and `-` lines; to insert at the top, add its first line as context").into());
                } else if at > end {
                    let why = format!(
                        "the hunk inserts after line {at}, but the file has {}",
                        plural(end, "line")
                    );
                    return Err(Diagnostic::new(Code::ContextNotFound, why)
                        .help("add the unchanged lines above and below it")
                        .into());
                } else if !self.settings.unidiff_zero {
                    self.remarks.push(unchecked(format!("after line {at}")));
                }
                at
            }
            _ if scope.is_anchored => scope.anchor.map_or(scope.start, |line| line + 1),
            _ if self.is_only_hunk && scope.anchor.is_none() => {
                self.remarks
                    .push(unchecked("to the end of the file".into()));
                end
            }
            _ => {
                let problem = Diagnostic::new(
                    Code::AmbiguousMatch,
                    "the hunk has only `+` lines and nothing says where they go",
                );
                let help = "add the unchanged lines above and below it, or an `@@` anchor, or `*** End of File`";
                return Err(problem.with_severity(Severity::Error).help(help).into());
            }
        };
        let found = Found {
            at,
            rung: Rung::Exact,
            shape,
        };
        self.check_repeat(&found);
        Ok(found)
    }
}

fn already_applied(at: usize) -> Diagnostic {
    let problem = Diagnostic::new(
        Code::AlreadyApplied,
        format!(
            "the file already has this hunk's result, at line {}",
            at + 1
        ),
    );
    problem.help(
        "if the change is in place, leave the hunk out; if not, copy its context and `-` lines again from the file",
    )
}

/// A warning if one of `matches` was `chosen`, and an error if none could be.
pub(super) fn ambiguous(lead: &str, matches: &[usize], chosen: Option<usize>) -> Diagnostic {
    let candidates: Vec<_> = matches.iter().map(|at| at + 1).collect();
    let list = candidates
        .iter()
        .map(usize::to_string)
        .collect::<Vec<_>>()
        .join(", ");
    let more = if matches.len() == MOST_CANDIDATES {
        " and perhaps more"
    } else {
        ""
    };
    let outcome = chosen.map_or(String::new(), |at| format!("; line {} was used", at + 1));
    let problem = Diagnostic::new(
        Code::AmbiguousMatch,
        format!("{lead} at lines {list}{more}{outcome}"),
    );
    let help = "copy the lines exactly, and add context, or an `@@` anchor, that only the intended place has";
    Diagnostic {
        candidates,
        ..problem.help(help).with_severity(if chosen.is_some() {
            Severity::Warning
        } else {
            Severity::Error
        })
    }
}
