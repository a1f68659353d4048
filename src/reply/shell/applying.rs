//! What a script's `apply_patch`, `git apply` or `patch` is given, and whether that can be trusted.

use super::appliers::{self, Applier};
use super::data::{Data, Event, Text, Word};
use super::saved::SavedFiles;
use super::{Given, NOT_APPLIED, Shell};
use crate::reply::finding::{Finding, How, ignored};
use crate::reply::looks;
use crate::text::{path, shown};
use bstr::ByteSlice;

impl Shell {
    /// A program such as `timeout`, `ssh` or `eval` may apply a patch that it is given, or run an applier that it names.
    pub(super) fn unknown_command(&mut self, name: &[u8], arguments: &[Word], call: &Given<'_>) {
        let has = |word: &[u8]| arguments.iter().any(|argument| argument.text == word);
        let input = call.input.as_ref().map(|data| data.text.bytes(call.script));
        let mut texts = input
            .into_iter()
            .chain(arguments.iter().map(|word| &word.text[..]));
        let runs_git = (name == b"git"
            && arguments
                .first()
                .is_some_and(|first| first.text.starts_with(b"-")))
            || has(b"git");
        let names_applier = has(b"apply_patch")
            || (runs_git && (has(b"apply") || has(b"am")))
            || (has(b"patch") && (has(b"-p1") || has(b"-p0")));
        if texts.any(looks::holds_patch) || (names_applier && !self.is_prose) {
            let why = format!(
                "`{}` may apply a patch, and hunkit does not follow that command",
                shown(name)
            );
            self.found(ignored(why).help(
                "give the patch straight to `apply_patch` or `git apply`, with literal arguments",
            ));
        }
    }

    pub(super) fn apply_patch(&mut self, arguments: &[Word], call: &Given<'_>) {
        let data = match (arguments, call.input.clone()) {
            // Codex takes the text of such a heredoc as it stands, with no shell between.
            ([], Some(data)) => Data {
                is_expanded: false,
                ..data
            },
            ([_, ..], Some(data)) if self.is_prose => data,
            ([word], _) if !self.is_prose || word.text.contains(&b'\n') => {
                let text = without_heredoc(&word.text);
                Data {
                    text: Text::Own(text.to_vec()),
                    is_closed: false,
                    is_expanded: word.is_computed,
                    file: None,
                }
            }
            _ => return self.unread("apply_patch"),
        };
        self.apply(data, How::default(), call);
    }

    pub(super) fn applier(
        &mut self,
        applier: Applier,
        arguments: &[Word],
        folder: &[u8],
        call: &Given<'_>,
        files: &mut SavedFiles,
    ) {
        let name = if applier == Applier::Git {
            "git apply"
        } else {
            "patch"
        };
        let mut invocation = match appliers::read(applier, arguments) {
            Ok(invocation) => invocation,
            Err(_) if self.is_prose && call.input.is_none() && files.is_empty() => return,
            Err(why) => return self.refuse(why),
        };
        if invocation.only_looks {
            self.found(Finding::NotAnEdit(NOT_APPLIED.into()));
            return self.ran.not_run.push(format!("{name} as a check"));
        }
        invocation.how.enter(folder);
        invocation
            .sources
            .retain(|source| !matches!(&source.text[..], b"-" | b"/dev/stdin"));
        let source = |word: &Word| Word {
            text: path::join(folder, &word.text),
            ..*word
        };
        let mut patches: Vec<_> = invocation
            .sources
            .iter()
            .map(|word| self.saved(&source(word), files))
            .collect();
        if patches.is_empty() {
            patches.push(call.input.clone());
        }
        for data in patches {
            match data {
                Some(data) => self.apply(data, invocation.how.clone(), call),
                None => self.unread(name),
            }
        }
    }

    /// A command applies a patch that the reply does not hold.
    pub(super) fn unread(&mut self, name: &str) {
        if !self.is_prose {
            let why = format!(
                "`{name}` is given a patch whose text is not in the call, so it was left out"
            );
            self.found(ignored(why));
            self.ran.not_run.push(name.into());
        }
    }

    fn apply(&mut self, data: Data, mut how: How, call: &Given<'_>) {
        (self.has_just_applied, self.has_applied) = (true, true);
        for action in std::mem::take(&mut self.advice) {
            self.found(Finding::Action(action));
        }
        if !call.is_certain {
            return self.refuse(
                "the patch is applied in a branch, a loop or a function, or only if another command succeeds or fails".into(),
            );
        }
        if data.is_expanded {
            return self.refuse(
                "the shell would expand `$`, backticks or backslashes in the patch; quote it"
                    .into(),
            );
        }
        let Some(folder) = &self.place.folder else {
            return self.refuse(
                "the patch is applied in a folder that only running the script would tell".into(),
            );
        };
        how.enter(folder);
        self.ran.events.push(Event::Apply(data, how));
    }
}

/// Models put a heredoc's first and last line into the argument itself.
fn without_heredoc(argument: &[u8]) -> &[u8] {
    let inner = || {
        argument
            .strip_prefix(b"<<")?
            .split_once_str("\n")?
            .1
            .trim_ascii_end()
            .strip_suffix(b"EOF")
    };
    inner().unwrap_or(argument)
}

/// The folder given by `-C`, the subcommand, and its arguments.
pub(super) fn git_subcommand(mut arguments: &[Word]) -> Option<(Vec<u8>, &[u8], &[Word])> {
    let mut folder = Vec::new();
    loop {
        arguments = match arguments {
            [word, rest @ ..] if !word.text.starts_with(b"-") => {
                return Some((folder, &word.text, rest));
            }
            [flag, inner, rest @ ..] if flag.text == b"-C" && !inner.is_computed => {
                folder = path::join(&folder, &inner.text);
                rest
            }
            [flag, _, rest @ ..] if flag.text == b"-c" => rest,
            [flag, rest @ ..] if flag.text == b"--no-pager" => rest,
            _ => return None,
        };
    }
}
