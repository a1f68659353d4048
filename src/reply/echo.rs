//! A model that edits by calls often shows the same change in its message. That patch is left out, and any other is a doubt.

use super::finding::ignored;
use crate::formats::unified::{is_bullet, is_rule, looks_changed};
use crate::patch::{FilePatch, Form, Hunk, LineKind, Operation, Patch};
use crate::report::{Code, Diagnostic, Echoed, Excuse};
use crate::text::{path, trim};
use bstr::ByteSlice;
use foldhash::HashMap;

/// So many of the calls' sections for one name, and of their hunks, are compared with each that is shown.
const MOST_COMPARED: usize = 64;

/// The sections of the calls, by the last name of their path.
pub(super) struct Made<'m>(HashMap<&'m [u8], Vec<&'m FilePatch<'m>>>);

/// How many more times each line is there after the hunks than before. That is the same however a diff aligns them.
fn gains<'h>(hunks: impl IntoIterator<Item = &'h Hunk<'h>>) -> HashMap<&'h [u8], isize> {
    let mut gains = HashMap::default();
    for line in hunks
        .into_iter()
        .flat_map(Hunk::lines)
        .filter(|line| line.kind != LineKind::Context)
    {
        *gains.entry(trim(line.text)).or_default() +=
            if line.kind == LineKind::Added { 1 } else { -1 };
    }
    gains.retain(|text, gain| *gain != 0 && !text.is_empty());
    gains
}

/// A call may name the file from the top of the disk. Whether that is the same file, only the root can tell.
fn may_be_one_file(shown: &[u8], made: &[u8]) -> bool {
    let [shown, made] = [shown, made].map(|path| path::normalize(path).unwrap_or(path.into()));
    let is_above = |folder: &[u8]| path::is_absolute(folder) && folder.ends_with(b"/");
    shown == made
        || made
            .strip_suffix(&*shown)
            .or(shown.strip_suffix(&*made))
            .is_some_and(is_above)
}

fn is_whole(file: &FilePatch<'_>) -> bool {
    file.operation == Operation::Add || file.overwrites()
}

/// Whether the calls' sections for one file make the change that `shown` shows.
fn make_hunk(made: &[&FilePatch<'_>], shown: &Hunk<'_>) -> bool {
    let [old, new] = Hunk::side_texts(shown);
    let hunks = || made.iter().flat_map(|file| &file.hunks).take(MOST_COMPARED);
    if let Some(whole) = made.iter().rfind(|file| is_whole(file)) {
        let [content, old, new] = [
            whole
                .hunks
                .first()
                .map_or(Vec::new(), |hunk| Hunk::side_texts(hunk)[1].clone()),
            old,
            new,
        ]
        .map(|text| [b"\n", &text[..], b"\n"].concat());
        let only_removes = shown.counts().new_side() == 0;
        return if only_removes {
            !content.contains_str(old)
        } else {
            content.contains_str(new)
        };
    }
    let replaced = hunks()
        .filter(|hunk| hunk.is_of_texts())
        .fold(old, |text, hunk| {
            match (Hunk::side_texts(hunk), hunk.form()) {
                ([from, to], Form::Once) => text.replacen(from, to, 1),
                ([from, to], Form::All | Form::Times(_))
                    if text.len() <= 2 * shown.body().len() =>
                {
                    text.replace(from, to)
                }
                _ => text,
            }
        });
    let (theirs, ours) = (gains(hunks()), gains([shown]));
    let is_gained =
        |(text, gain): (&&[u8], &isize)| theirs.get(text).is_some_and(|made| made / gain >= 1);
    replaced == new
        || (!ours.is_empty() && ours.iter().all(is_gained))
        || hunks().any(|hunk| Hunk::side_texts(hunk) == Hunk::side_texts(shown))
}

impl<'m> Made<'m> {
    pub fn of(calls: impl Iterator<Item = &'m Patch<'m>>) -> Self {
        let mut by_name = HashMap::<_, Vec<_>>::default();
        for file in calls.flat_map(|patch| &patch.files) {
            by_name
                .entry(path::split(&file.path).1)
                .or_default()
                .push(file);
        }
        Self(by_name)
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    fn echoed(&self, shown: &FilePatch<'_>) -> Option<Echoed> {
        let namesakes = self
            .0
            .get(path::split(&shown.path).1)?
            .iter()
            .take(MOST_COMPARED);
        let made: Vec<_> = namesakes
            .copied()
            .filter(|made| may_be_one_file(&shown.path, &made.path))
            .collect();
        let does_the_same =
            |made: &&FilePatch<'_>| match (shown.operation, shown.from().zip(made.from())) {
                (Operation::Update, _) => made.operation != Operation::Delete,
                (Operation::Add, _) => is_whole(made),
                (operation, sources) => {
                    made.operation == operation
                        && sources.is_none_or(|(a, b)| may_be_one_file(a, b))
                }
            };
        let hunks = if shown.operation == Operation::Delete {
            &[][..]
        } else {
            &shown.hunks
        };
        let changes_mode = shown.operation == Operation::Update && shown.old_mode != shown.new_mode;
        let is_made = made.iter().any(does_the_same)
            && !changes_mode
            && shown.binary.is_none()
            && hunks.iter().all(|hunk| make_hunk(&made, hunk));
        is_made.then(|| Echoed {
            paths: [&shown.path, &made[0].path].map(|path| path.to_vec()),
            hunks: hunks.iter().map(Hunk::side_texts).collect(),
        })
    }

    /// For `+` and `-` lines with no header above them.
    fn has_each_changed_line(&self, message: &[u8]) -> bool {
        let hunks = || self.0.values().flatten().flat_map(|file| &file.hunks);
        let known: foldhash::HashSet<_> = hunks()
            .flat_map(Hunk::lines)
            .map(|line| trim(line.text))
            .collect();
        let mut changed = message
            .lines()
            .filter(|line| looks_changed(line) && !is_bullet(line) && !is_rule(line));
        changed.all(|line| trim(&line[1..]).is_empty() || known.contains(trim(&line[1..])))
    }

    /// Takes the patch out of a message. What is left says that it was an echo, or that it was not.
    pub fn leave_out(&self, message: &mut Patch<'_>) {
        let echoed: Option<Vec<_>> = message.files.iter().map(|file| self.echoed(file)).collect();
        let has_other_lines = message.files.is_empty()
            && message
                .diagnostics
                .iter()
                .any(|problem| problem.code == Code::MissingHeader)
            && !self.has_each_changed_line(&message.source);
        let has_files = !message.files.is_empty();
        message.diagnostics.retain(|problem| {
            problem.code == Code::IgnoredCall
                || (!has_files && problem.code == Code::UnsupportedScript)
        });
        (message.format, message.files, message.envelopes) = Default::default();
        let problem = ignored("the message has a patch beside its calls, which is left out")
            .help("make every edit by a call, or none");
        match echoed.filter(|_| !has_other_lines) {
            Some(echoed) if echoed.is_empty() => {}
            Some(echoed) => message
                .diagnostics
                .push(problem.presuming(Excuse::Echo(echoed))),
            None => message.diagnostics.push(Diagnostic {
                message: "the message has a patch beside its calls, and no call makes that change"
                    .into(),
                ..problem
            }),
        }
    }
}
