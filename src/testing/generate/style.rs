//! What stands around a diff's sections, and the settings of the program that wrote it.

use super::Count;

/// Each is a shape that `--skip` can name.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Trait {
    /// `git format-patch`.
    Mail,
    Signature,
    /// A mail for each file.
    Series,
    /// `git show`.
    Log,
    /// Lines of the message that begin as a diff's do.
    MarksInMessage,
    Diffstat,
    FullIndex,
    /// `core.quotePath=false`.
    RawNames,
    /// `diff.mnemonicPrefix`.
    OtherPrefixes,
    /// `diff.suppressBlankEmpty`.
    BareBlanks,
    OneLineOfContext,
    NoContext,
    /// `diff -ruN`.
    Plain,
    Timestamps,
    OnlyIn,
    Svn,
    Hg,
}

use Trait::*;

#[rustfmt::skip]
pub(super) const TRAITS: &[(Trait, &str)] = &[
    (Mail, "mail"), (Signature, "signature"), (Series, "series"), (Log, "log"), (MarksInMessage, "marks_in_message"),
    (Diffstat, "diffstat"), (FullIndex, "full_index"), (RawNames, "raw_names"), (OtherPrefixes, "other_prefixes"),
    (BareBlanks, "bare_blanks"), (OneLineOfContext, "short_context"), (NoContext, "no_context"), (Plain, "plain"),
    (Timestamps, "timestamp"), (OnlyIn, "only_in"), (Svn, "svn"), (Hg, "hg"),
];

/// The forms, each with what it may also have.
#[rustfmt::skip]
const FORMS: &[(&[Trait], &[Trait])] = &[
    (&[], &[]), (&[], &[]), (&[], &[]), (&[], &[]), (&[], &[]), (&[], &[Diffstat]),
    (&[Mail], &[Signature, Diffstat, Series, MarksInMessage]), (&[Mail, Signature, Diffstat], &[Series]),
    (&[Log], &[Diffstat, Series, MarksInMessage]),
    (&[Plain], &[Timestamps, OnlyIn]), (&[Svn], &[]), (&[Hg], &[]),
];

#[derive(Clone, Debug, Default)]
pub(super) struct Style(pub Vec<Trait>);

impl Style {
    pub fn new(choose: &mut dyn FnMut(usize) -> usize) -> Self {
        let (always, sometimes) = FORMS[choose(FORMS.len())];
        let mut style = Self(
            always
                .iter()
                .chain(sometimes.iter().filter(|_| choose(2) == 1))
                .copied()
                .collect(),
        );
        if style.is_git() {
            style.0.extend(
                [FullIndex, RawNames, OtherPrefixes, BareBlanks]
                    .into_iter()
                    .filter(|_| choose(10) == 9),
            );
        }
        style
            .0
            .extend([OneLineOfContext, NoContext].get(11 - choose(12)));
        style
    }

    pub fn has(&self, wanted: Trait) -> bool {
        self.0.contains(&wanted)
    }

    pub fn is_git(&self) -> bool {
        ![Plain, Svn, Hg].iter().any(|&form| self.has(form))
    }

    /// Whether some program writes a diff with all these traits.
    pub fn is_real(&self) -> bool {
        let has_message = self.has(Mail) || self.has(Log);
        self.0.iter().all(|each| match each {
            Signature => self.has(Mail),
            Series | MarksInMessage => has_message,
            Timestamps | OnlyIn => self.has(Plain),
            _ => true,
        })
    }

    pub fn shapes(&self) -> impl Iterator<Item = &'static str> {
        TRAITS
            .iter()
            .filter(|(each, _)| self.has(*each))
            .map(|(_, name)| *name)
    }

    pub fn context(&self) -> usize {
        if self.has(NoContext) {
            0
        } else if self.has(OneLineOfContext) {
            1
        } else {
            3
        }
    }

    /// The whole patch.
    pub fn frame(&self, sections: &[(String, Count)]) -> String {
        let commits = sections.chunks(if self.has(Series) { 1 } else { sections.len() });
        let commits: Vec<_> = commits
            .zip(1..)
            .map(|(sections, number)| self.commit(sections, number))
            .collect();
        let remark = if self.has(OnlyIn) {
            "Only in a: .cache\n"
        } else {
            ""
        };
        format!(
            "{remark}{}",
            commits.join(if self.has(Series) { "\n" } else { "" })
        )
    }

    fn commit(&self, sections: &[(String, Count)], number: usize) -> String {
        let (id, author) = (
            format!("{number:x}").repeat(40),
            "Author <author@example.com>",
        );
        let body = if self.has(MarksInMessage) {
            "- one less\n+ one more\n@@ a remark\n"
        } else {
            ""
        };
        let mut out = String::new();
        if self.has(Mail) {
            out += &format!(
                "From {id} Mon Sep 17 00:00:00 2001\nFrom: {author}\nDate: Thu, 1 Jan 2026 12:00:00 +0000\nSubject: [PATCH] Change things\n\n{body}"
            );
        } else if self.has(Log) {
            out += &format!(
                "commit {id}\nAuthor: {author}\nDate:   Thu Jan 1 12:00:00 2026 +0000\n\n    Change things\n"
            );
            out.extend(body.lines().map(|line| format!("    {line}\n")));
        }
        let has_message = !out.is_empty();
        if self.has(Diffstat) {
            out += if has_message { "---\n" } else { "" };
            out += &diffstat(sections);
        }
        out += if out.is_empty() { "" } else { "\n" };
        out.extend(sections.iter().map(|(text, _)| &text[..]));
        out + if self.has(Signature) {
            "-- \n2.47.0\n\n"
        } else {
            ""
        }
    }
}

fn diffstat(sections: &[(String, Count)]) -> String {
    let line = |(_, count): &(String, Count)| {
        let bar = format!(
            "{} {}{}",
            count.added + count.removed,
            "+".repeat(count.added.min(40)),
            "-".repeat(count.removed.min(40))
        );
        format!(
            " {} | {}\n",
            super::section::quoted("", &count.path, false),
            if count.is_binary {
                "Bin"
            } else {
                bar.trim_end()
            }
        )
    };
    let (added, removed) = sections.iter().fold((0, 0), |sums, (_, count)| {
        (sums.0 + count.added, sums.1 + count.removed)
    });
    let files = crate::text::plural(sections.len(), "file");
    String::from_iter(sections.iter().map(line))
        + &format!(" {files} changed, {added} insertions(+), {removed} deletions(-)\n")
}
