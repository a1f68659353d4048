//! Which of a transcript's findings are to be applied, and the one patch that they make.

use super::action::{Action, Effect};
use super::finding::{Finding, ignored, mixed, no_patch, unsupported};
use super::outcome::Outcome;
use super::settings::Settings;
use super::shell::SavedFiles;
use super::transcript::{NO_PATCH, Said, Transcript, without_patch};
use super::{calls, echo, looks};
use crate::patch::{Format, Patch, Turn};
use crate::report::call::{Call, Sender};
use crate::report::{Code, Diagnostic, Excuse};
use crate::text::{path, shown, starts_with_any};

/// The findings of one call, or of one message.
#[derive(Default)]
struct Group<'a> {
    findings: Vec<Finding<'a>>,
    step: usize,
    /// Set for a call.
    id: Option<String>,
    sender: Option<Sender>,
    not_run: Vec<String>,
    outcome: Option<Outcome>,
}

impl Group<'_> {
    fn has_edit(&self) -> bool {
        self.findings.iter().any(Finding::is_edit)
    }

    fn patches(&self) -> impl Iterator<Item = &Patch<'_>> {
        self.findings.iter().filter_map(|finding| match finding {
            Finding::Edit(patch) => Some(&**patch),
            _ => None,
        })
    }
}

pub(super) fn patch<'a>(transcript: Transcript<'a>, settings: &Settings<'_>) -> Patch<'a> {
    let is_conversation = transcript.step > 0;
    let mut groups = read(transcript, settings);
    drop_echoes(&mut groups);
    groups
        .iter_mut()
        .for_each(|group| heed_outcome(group, settings));
    if settings.last
        && let Some(last) = groups.iter().rposition(Group::has_edit)
    {
        let step = groups[last].step;
        groups.drain(
            ..if is_conversation {
                groups.partition_point(|group| group.step < step)
            } else {
                last
            },
        );
    }
    assemble(groups, settings)
}

fn read<'a>(mut transcript: Transcript<'a>, settings: &Settings<'_>) -> Vec<Group<'a>> {
    if settings.last
        && let Some(turn) = transcript.entries.last().map(|entry| entry.turn)
    {
        transcript.entries.retain(|entry| entry.turn == turn);
    }
    let mut saved = SavedFiles::default();
    let group = |(said, step)| match said {
        Said::Text(finding) => Group {
            findings: vec![finding],
            step,
            ..Group::default()
        },
        Said::Call(call, outcome) => {
            let settings = Settings {
                has_run: outcome == Some(Outcome::Succeeded),
                ..*settings
            };
            let calls::Reading { findings, not_run } = calls::read(&call, &mut saved, &settings);
            Group {
                findings,
                step,
                id: Some(call.key().into()),
                sender: call.sender,
                not_run,
                outcome,
            }
        }
    };
    let mut groups: Vec<_> = transcript
        .entries
        .into_iter()
        .map(|entry| (entry.said, entry.step))
        .map(group)
        .collect();
    // One call may save a patch for the next to apply.
    for group in &mut groups {
        group.findings.retain(
            |finding| !matches!(finding, Finding::Action(action) if saved.is_about_a_patch(action)),
        );
    }
    groups
}

/// A call that has a result is history: it was made or it was not, and needs no answer.
fn heed_outcome(group: &mut Group<'_>, settings: &Settings<'_>) {
    let Some(outcome) = group.outcome else { return };
    group.sender = None;
    let finding = match outcome {
        _ if settings.only_unanswered => {
            Finding::NotAnEdit("every call that edits has an answer already".into())
        }
        Outcome::Succeeded => return,
        Outcome::SomethingFailed if group.has_edit() && !group.not_run.is_empty() => {
            let id = shown(group.id.as_deref().unwrap_or_default().as_bytes());
            let why = format!(
                "the result of the call `{id}` shows a failure, but not whether its patch failed"
            );
            unsupported(why)
                .help("remove the call, or its result")
                .into()
        }
        _ => Finding::NotAnEdit("every edit failed or was rejected, as its result shows".into()),
    };
    group.findings = if group.has_edit() {
        vec![finding]
    } else {
        Vec::new()
    };
}

fn drop_echoes(groups: &mut [Group<'_>]) {
    let (calls, messages): (Vec<_>, Vec<_>) =
        groups.iter_mut().partition(|group| group.id.is_some());
    if messages.is_empty() {
        return;
    }
    let made = echo::Made::of(calls.iter().flat_map(|call| call.patches()));
    for finding in messages
        .into_iter()
        .flat_map(|message| &mut message.findings)
    {
        if let Finding::Edit(shown) = finding
            && !made.is_empty()
        {
            made.leave_out(shown);
        }
    }
}

/// No command is run, so what one does to a file would be left out while the edits beside it are made.
fn unfollowed(action: &Action) -> Option<Diagnostic> {
    let mut changed = action.changed();
    changed.retain(|target| !target.is_log_file());
    let target = changed.first()?;
    let what = match &action.effect {
        Effect::Write(text) if looks::is_patch(text) => "only saves a patch, as",
        Effect::Write(_) | Effect::Append(_) | Effect::CopyTo(_) => "writes",
        Effect::Remove => "removes",
        Effect::MoveTo(_) => "moves",
        Effect::Git(_) | Effect::Run { .. } | Effect::Revert => "puts back",
        Effect::Unknown => "changes",
    };
    let problem = ignored(format!(
        "the command `{}` {what} {target}, and no command is run",
        action.command
    ))
    .help("make that change in the patch, or run the command by itself afterwards");
    let may_be_outside = |path: &&[u8]| path::is_absolute(path) || path::normalize(path).is_err();
    let paths: Option<Vec<_>> = changed
        .iter()
        .map(|target| target.text().filter(may_be_outside).map(Vec::from))
        .collect();
    let is_scratch =
        |path: &Vec<u8>| starts_with_any(path, &["/tmp/", "/dev/", "/var/tmp/", "../"]);
    Some(match paths {
        Some(paths) if paths.iter().all(is_scratch) => problem.presuming(Excuse::Outside(paths)),
        Some(paths) => problem.unless(Excuse::Outside(paths)),
        None => problem,
    })
}

fn assemble<'a>(groups: Vec<Group<'a>>, settings: &Settings<'_>) -> Patch<'a> {
    let is_whole_reply = |patch: &Patch<'_>| matches!(patch.source, std::borrow::Cow::Borrowed(_));
    let has_calls = groups
        .iter()
        .any(|group| group.id.is_some() && group.has_edit());
    let mut patch = Patch::new(b"", None, settings.dialect);
    let (mut reason, mut commands, mut is_unwrapped) = (None, Vec::new(), false);
    for group in groups {
        let (start, is_edit) = (patch.source.len(), group.has_edit());
        for finding in group.findings {
            match finding {
                Finding::Edit(part) if part.format.is_none() && part.diagnostics.is_empty() => {
                    reason = reason.or(Some(without_patch(&part.source).into()))
                }
                // Spans then count in the reply itself.
                Finding::Edit(mut part)
                    if !has_calls
                        && patch.source.is_empty()
                        && (is_whole_reply(&part) || part.format.is_some()) =>
                {
                    part.diagnostics.append(&mut patch.diagnostics);
                    is_unwrapped = !is_whole_reply(&part) && part.indents.is_empty();
                    patch = *part;
                }
                Finding::Edit(part) => {
                    let clash = patch
                        .format
                        .zip(part.format)
                        .filter(|(earlier, later)| earlier != later && !has_calls);
                    patch
                        .diagnostics
                        .extend(clash.map(|(earlier, later)| mixed(earlier, later)));
                    is_unwrapped = true;
                    patch.append(*part);
                }
                // The span ties the problem to its call.
                Finding::Unreadable(problem) if group.sender.is_some() => patch.append(Patch {
                    diagnostics: vec![*problem],
                    ..Patch::new(b"", None, settings.dialect)
                }),
                Finding::Unreadable(problem) => patch.diagnostics.push(*problem),
                Finding::NotAnEdit(why) if why == NO_PATCH || why == without_patch(b"") => {
                    reason = reason.or(Some(why))
                }
                Finding::NotAnEdit(why) => reason = Some(why),
                Finding::Action(action) => commands.extend(unfollowed(&action)),
            }
        }
        if is_edit && has_calls {
            patch.origin.turns.push(Turn {
                start,
                id: group.id,
                step: group.step,
                has_succeeded: group.outcome == Some(Outcome::Succeeded),
            });
            let span = start..patch.source.len();
            patch.origin.calls.extend(group.sender.map(|sender| Call {
                sender,
                span,
                not_run: group.not_run,
                left_out: Vec::new(),
                sections: Vec::new(),
            }));
        }
    }
    if patch.format.is_some() {
        drop_discussion(&mut patch);
        patch.diagnostics.append(&mut commands);
    } else {
        explain_absence(
            &mut patch,
            commands
                .into_iter()
                .rfind(|problem| problem.doubt)
                .map(|problem| problem.message)
                .or(reason),
        );
    }
    // Operations and edits are calls by nature, so nothing was taken off them.
    if is_unwrapped && !matches!(patch.format, Some(Format::Ops | Format::Edits)) {
        patch.note_removed("the tool call around the patch");
    }
    patch
}

/// A reply often quotes the code that it is about to edit, or shows how that will look.
fn drop_discussion(patch: &mut Patch<'_>) {
    let is_passing = |problem: &Diagnostic| {
        matches!(
            problem.excuse.0,
            Some(Excuse::Quotation {
                is_named_in_passing: true
            })
        )
    };
    if patch.diagnostics.iter().any(is_passing) {
        let edited: foldhash::HashSet<_> = patch
            .files
            .iter()
            .map(|file| path::split(&file.path).1)
            .collect();
        let is_edited = |path: &String| edited.contains(path::split(path.as_bytes()).1);
        patch.diagnostics.retain(|problem| {
            !(is_passing(problem) && problem.path.as_ref().is_some_and(is_edited))
        });
    }
}

/// With no patch at all, a line that looks like an edit is prose. It only says why nothing was found.
fn explain_absence(patch: &mut Patch<'_>, reason: Option<String>) {
    let mut seen = None;
    patch.diagnostics.retain(|problem| {
        let why = match problem.code {
            Code::IgnoredLine => "the input has changed lines, but no header that names their file",
            Code::WrongFormat => without_patch(&patch.source),
            _ if problem.is_quotation() => {
                "the input has a whole file in a fence, and no edit that writes it"
            }
            _ => return true,
        };
        seen = seen.or(Some(why));
        false
    });
    if patch
        .diagnostics
        .iter()
        .any(|problem| problem.code == Code::MissingHeader)
    {
        patch.format = Some(Format::Unified);
    } else if patch.is_valid() {
        let unread = patch
            .diagnostics
            .first()
            .map(|problem| problem.message.clone());
        let why = unread.or(reason).or(seen.map(String::from));
        patch
            .diagnostics
            .push(no_patch(why.as_deref().unwrap_or(
                "the JSON holds no message or call of a shape that hunkit knows",
            )));
    }
}
