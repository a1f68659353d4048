//! Replays one section of a call, as the agent's own tool did it.

use super::agents::Agent;
use super::copies;
use super::event::Recorded;
use super::replay::Replay;
use super::tabs;
use crate::patch::{Dialect, FilePatch, Form, Format, Hunk, LineKind, Operation, Patch};
use crate::plan;
use crate::reply::{self, raw::Read};
use crate::report::{Code, Diagnostic, Evidence};
use bstr::ByteSlice;

impl Replay<'_> {
    /// Replays one section. With `is_history`, it is known to have been applied.
    pub fn section(
        &mut self,
        call: &Patch<'static>,
        file: &FilePatch<'static>,
        recorded: Option<&Recorded>,
        is_history: bool,
    ) -> Read {
        let source = file.from().unwrap_or(file.path()).to_vec();
        let overwrites = file.operation == Operation::Add || file.overwrites();
        let is_partial = |file: &crate::tree::File| {
            !self.files.has_tree && copies::has_unseen_lines(file.content())
        };
        let is_whole =
            self.files.is_known(&source) && !self.files.first(&source).is_some_and(is_partial);
        if let Some(recorded) =
            recorded.filter(|recorded| recorded.existed && overwrites && !is_whole)
        {
            // What the file held shows only in the hunks that the tool recorded.
            let undone = self.recorded_diff(recorded, file).and_then(|diff| {
                self.before(&diff, &source, Some(recorded.after.clone()?.into()))?
            });
            let Some(copy) = undone.and_then(|copy| String::from_utf8(copy).ok()) else {
                self.lose_track(
                    Some(&source),
                    "a call overwrote the file, and the log does not show what it held",
                );
                return Ok(());
            };
            self.take_copy(&source, Some(&copy))?;
        } else if !self.files.is_known(&source)
            && !self.unplaced.contains_key(&source)
            && overwrites
        {
            // Nothing says that the file was there before.
            self.files.learn(&source, None, None);
        }
        // A diff says how a file changed, and nothing of the rest of it.
        let has_diff =
            recorded.is_some_and(|recorded| recorded.diff.is_some() || recorded.before.is_some());
        let follows_record =
            has_diff && (overwrites || self.evidence.get(&source) != Some(&Evidence::Replayed));
        let evidence = if follows_record {
            Evidence::Recorded
        } else {
            Evidence::Replayed
        };
        self.evidence.insert(file.path().into(), evidence);
        if overwrites && self.files.has_tree {
            self.settle(&source, evidence);
        }
        if self.files.is_known(&source) && is_history {
            self.note_doubts(file, call.format);
        }
        if let Some(after) = recorded
            .and_then(|recorded| recorded.after.as_ref())
            .filter(|_| self.files.is_known(&source))
        {
            let ours = self.files.read(&source)?.filter(|ours| !ours.is_link());
            self.failures.remove(&source);
            self.evidence.insert(source.clone(), Evidence::Recorded);
            if ours.is_some() || self.files.read(&source)?.is_none() {
                let content = ours.map_or_else(
                    || after.clone().into(),
                    |ours| copies::unmasked(ours.content(), after.as_bytes()),
                );
                return self.overwrite(&source, content);
            }
        }
        let mut own = Patch::of_file(file.clone(), call.format, call.dialect);
        let is_needless = |recorded: &Recorded| {
            recorded.hides_tabs && (self.files.has_tree || recorded.before.is_some())
        };
        let diff = recorded
            .filter(|recorded| !is_needless(recorded))
            .and_then(|recorded| self.recorded_diff(recorded, file));
        if !self.files.has_tree
            && !self.unplaced.contains_key(&source)
            && let Some(diff) = &diff
        {
            self.fill_in(&source, diff)?;
        }
        let is_shown = self.files.read(&source)?.is_none_or(|file| {
            self.files.has_tree || diff.is_some() || !copies::has_unseen_lines(file.content())
        });
        if !self.files.is_known(&source) {
            own.source = call.source.clone();
            self.unplaced.entry(source).or_default().push(own);
            return Ok(());
        }
        self.delete_whole_lines(&mut own.files[0], recorded)?;
        // A tool that found its place loosely is followed by its own diff, or else by repair.
        let loosely = Patch {
            dialect: Dialect::Safe,
            ..own.clone()
        };
        let mut attempts = vec![(&own, false)];
        if is_history {
            attempts.extend(
                diff.iter()
                    .map(|diff| (diff, false))
                    .chain([(&loosely, true)]),
            );
            attempts.rotate_left(usize::from(!is_whole && diff.is_some()));
        }
        let mut failure = None;
        for (patch, repair) in attempts.into_iter().filter(|_| is_shown) {
            let planning = plan::Settings {
                overwrite: is_history || self.settings.planning.overwrite,
                repair,
                ..self.settings.planning
            };
            let mut assessed = plan::assess(patch, Some(&self.files.now), &planning);
            assessed
                .diagnostics
                .retain(|problem| problem.is_error() || (problem.doubt && !is_history));
            match assessed.outcome.filter(|_| assessed.diagnostics.is_empty()) {
                Some(outcome) => {
                    self.failures
                        .retain(|path, _| !overwrites || *path != source);
                    // The tool's own diff may say more than the call did.
                    if let Some(after) = outcome
                        .replacements
                        .first()
                        .and_then(|each| each.after.as_ref())
                        .filter(|_| diff.is_some() && !self.settings.is_trusted)
                    {
                        self.note_doubts(
                            &FilePatch::of_text(&source, Form::Overwrite, after.content()),
                            Some(Format::Edits),
                        );
                    }
                    self.files.replace(&outcome.replacements);
                    return Ok(());
                }
                None => failure = failure.or(assessed.diagnostics.into_iter().next()),
            }
        }
        Err(failure
            .unwrap_or_else(|| {
                Diagnostic::new(
                    Code::ContextNotFound,
                    "the log does not show the lines that the call changed",
                )
            })
            .into())
    }

    /// The diff that the tool recorded, as the same section.
    pub fn recorded_diff(
        &self,
        recorded: &Recorded,
        file: &FilePatch<'static>,
    ) -> Option<Patch<'static>> {
        let diff = recorded
            .diff
            .as_ref()
            .filter(|_| matches!(file.operation, Operation::Update | Operation::Move))?;
        let hunks = if self.agent == Agent::Opencode {
            copies::indented_again(diff, file)?
        } else if recorded.hides_tabs {
            let own = Vec::from_iter(file.hunks.iter().flat_map(|hunk| {
                [LineKind::Added, LineKind::Removed].map(|other| hunk.text_without(other))
            }));
            let now = self.files.read(file.path()).ok()?;
            let mut known = Vec::from_iter(own.iter().map(|text| &text[..]));
            // A file that has both is judged by the call alone.
            tabs::restored(diff, &known).or_else(|| {
                known.extend(now.as_ref().map(|now| now.content()));
                tabs::restored(diff, &known)
            })?
        } else {
            diff.split("\n\nMoved to: ").next()?.into()
        };
        let text = format!("--- f\n+++ f\n{hunks}");
        let mut patch = reply::read(text.as_bytes(), &reply::Settings::default()).into_owned();
        let hunks = patch.files.pop().filter(|_| patch.is_valid())?.hunks;
        Some(Patch::of_file(
            FilePatch {
                hunks,
                ..file.clone()
            },
            Some(Format::Unified),
            Dialect::Safe,
        ))
    }

    fn fill_in(&mut self, path: &[u8], diff: &Patch<'_>) -> Read {
        let (now, first) = (self.files.read(path)?, self.files.first(path));
        let is_whole = self.files.is_known(path) && first.is_none();
        let [first, now] =
            [first, now.as_ref()].map(|file| file.map_or(&[][..], |file| file.content()));
        if let Some((first, now)) =
            copies::fill_in(first, now, &diff.files[0].hunks).filter(|_| !is_whole)
        {
            self.files.learn(path, Some(first), Some(now));
        }
        Ok(())
    }

    /// Given no new text, Claude Code also removes the newline after the old.
    ///
    /// Some releases do not, so the recorded hunks decide where there are any.
    fn delete_whole_lines(
        &self,
        file: &mut FilePatch<'static>,
        recorded: Option<&Recorded>,
    ) -> Read {
        let count =
            |diff: &String, mark| diff.lines().filter(|line| line.starts_with(mark)).count();
        let lines_lost = recorded
            .and_then(|recorded| recorded.diff.as_ref())
            .map(|diff| count(diff, '-').saturating_sub(count(diff, '+')));
        let only_deletes = |hunk: &&mut Hunk<'_>| {
            matches!(hunk.form(), Form::Once | Form::All)
                && hunk.text_without(LineKind::Removed).is_empty()
        };
        for hunk in file
            .hunks
            .iter_mut()
            .filter(|_| self.agent == Agent::Claude)
            .filter(only_deletes)
        {
            let line = [hunk.text_without(LineKind::Added), b"\n".into()].concat();
            let content = self
                .files
                .read(&file.path)?
                .map(|file| file.content().replace("\r\n", "\n"))
                .unwrap_or_default();
            let is_as_recorded = hunk.form() == Form::All
                || lines_lost.is_none_or(|lost| lost == crate::text::count_lines(&line));
            if !line.ends_with(b"\n\n") && content.contains_str(&line) && is_as_recorded {
                *hunk = Hunk::of_texts(hunk.form(), &line, b"");
            }
        }
        Ok(())
    }
}
