//! Sections see a file as its author did: decoded, and in the version that the author read. Afterwards their result is
//! merged into today's file, and encoded again.

use super::Planner;
use crate::patch::{Dialect, FilePatch, Hunk};
use crate::place;
use crate::plan::fits::{Choice, Fit};
use crate::plan::{Guarded, Intent, Step, merge};
use crate::report::{Code, Diagnostic, FileStat};
use crate::text::encoding::Encoding;
use crate::tree::content::Content;
use bstr::ByteSlice;

/// How the file in a slot was shown to the sections.
#[derive(Clone, Default)]
pub(super) struct Version {
    encoding: Option<Encoding>,
    /// Today's file, decoded.
    pub today: Option<Content>,
    /// The author's version, if it is another.
    base: Option<Content>,
    /// The sections that edited the base.
    sections: Vec<usize>,
}

fn bad_encoding(why: String) -> Box<Diagnostic> {
    Diagnostic::new(Code::InvalidEncoding, why)
        .help(
            "use only characters that the file's encoding has, or convert the file to UTF-8 first",
        )
        .into()
}

/// Whether a section quotes its file's own bytes, as git does in a binary patch or a diff of Shift-JIS.
pub(super) fn quotes_bytes(file: &FilePatch<'_>) -> bool {
    file.binary.is_some()
        || file
            .hunks
            .iter()
            .map(Hunk::body)
            .any(|body| body.contains(&0) || !body.is_utf8())
}

impl Planner<'_> {
    fn encoding_of(&self, file: &FilePatch<'_>, content: &[u8]) -> Option<Encoding> {
        let encoding = Encoding::of(content, self.settings.encoding)
            .filter(|_| self.patch.dialect == Dialect::Safe && !quotes_bytes(file))?;
        // A picture can be moved or deleted, whatever the encoding of the text files is.
        (!file.hunks.is_empty() || encoding.decode(content).is_ok()).then_some(encoding)
    }

    fn is_placed_in_today(&self, path: &[u8]) -> bool {
        matches!(self.choices.get(path), Some(Choice::Today))
    }

    fn base_of(&self, path: &[u8]) -> Step<Option<Vec<u8>>> {
        let Some(base) = self
            .settings
            .base
            .filter(|_| !self.is_placed_in_today(path))
        else {
            return Ok(None);
        };
        let file = Guarded::new(base, self.settings).file(path)?;
        Ok(file
            .filter(|file| !file.is_link())
            .map(|file| file.content().into()))
    }

    /// Prepares a slot, the first time that a section uses it.
    pub(super) fn open(&mut self, file: &FilePatch<'_>, index: usize) -> Step<()> {
        let slot = &self.overlay.slots[index];
        let raw = slot.before.as_ref().map_or(&[][..], |file| file.content());
        let is_plain =
            self.settings.base.is_none() && Encoding::of(raw, self.settings.encoding).is_none();
        if is_plain
            || self.versions.contains_key(&index)
            || slot.before.as_ref().is_some_and(|file| file.is_link())
        {
            return Ok(());
        }
        let encoding = self.encoding_of(file, raw);
        let decoded = |content: &[u8]| {
            self.encoding_of(file, content)
                .map_or(Ok(content.into()), |encoding| {
                    encoding.decode(content).map_err(bad_encoding)
                })
        };
        let today = slot.before.as_ref().map(|_| decoded(raw)).transpose()?;
        let base = self
            .base_of(&slot.path)?
            .map(|base| decoded(&base))
            .transpose()?;
        let base = match (base, &today) {
            (Some(_), None) if file.operation != crate::patch::Operation::Add => {
                return Err(merge::changed_since("the file has been deleted").into());
            }
            (Some(base), Some(today)) if base != *today => {
                Some(merge::in_todays_form(&base, today)).filter(|base| base != today)
            }
            _ => None,
        };
        let version = Version {
            encoding,
            today: today.map(Content::new),
            base: base.map(Content::new),
            sections: Vec::new(),
        };
        if let Some((held, seen)) = self.overlay.slots[index]
            .now
            .as_mut()
            .zip(version.base.as_ref().or(version.today.as_ref()))
        {
            self.overlay.held_bytes += seen.len();
            held.file.content = seen.clone();
        }
        self.versions.insert(index, version);
        Ok(())
    }

    /// What a slot held when the sections first saw it.
    pub(super) fn as_seen(&self, slot: usize) -> Option<&Content> {
        match self.versions.get(&slot) {
            Some(version) => version.base.as_ref().or(version.today.as_ref()),
            None => Some(&self.overlay.slots[slot].before.as_ref()?.content),
        }
    }

    /// Notes that the current section ran on what came from this slot.
    pub(super) fn note_edit(&mut self, origin: usize, fit: Option<Fit>) {
        let path = &self.overlay.slots[origin].path;
        match self
            .versions
            .get_mut(&origin)
            .filter(|version| version.base.is_some())
        {
            Some(version) => version.sections.push(self.section),
            None if self.choices.contains_key(path) => {}
            None => return,
        }
        if let Some(Fit { grade, result }) = fit {
            let grade = self
                .fits
                .get(path)
                .map_or(grade, |earlier| earlier.grade.min(grade));
            self.fits.insert(path.clone(), Fit { grade, result });
        }
    }

    /// Turns what the sections left into what the files are to hold.
    pub(super) fn close(&mut self, stats: &mut [FileStat]) -> Vec<Intent> {
        let mut intents = Vec::new();
        if self.versions.is_empty() {
            return intents;
        }
        let carried: foldhash::HashSet<_> = self
            .overlay
            .slots
            .iter()
            .filter_map(|slot| slot.now.as_ref()?.origin)
            .collect();
        for index in 0..self.overlay.slots.len() {
            let slot = &self.overlay.slots[index];
            let section = slot.section;
            let closed = match &slot.now {
                Some(held) => self
                    .close_file(index, held.origin.unwrap_or(index), stats)
                    .map(|intent| intents.extend(intent)),
                None if !carried.contains(&index)
                    && self
                        .versions
                        .get(&index)
                        .is_some_and(|version| version.base.is_some()) =>
                {
                    Err(merge::changed_since("the file to delete has changed").into())
                }
                None => Ok(()),
            };
            if let Err(problem) = closed {
                self.fail(section, *problem);
            }
        }
        intents
    }

    fn close_file(
        &mut self,
        index: usize,
        origin: usize,
        stats: &mut [FileStat],
    ) -> Step<Option<Intent>> {
        let (Some(version), Some(held)) = (
            self.versions.get(&origin).cloned(),
            self.overlay.slots[index].now.clone(),
        ) else {
            return Ok(None);
        };
        let (raw, slot) = (
            self.overlay.slots[origin].before.clone(),
            &self.overlay.slots[index],
        );
        let encoded = |text: &Content| match (version.encoding, &raw) {
            (None, _) => Ok(text.clone()),
            (_, Some(raw)) if version.today.as_ref() == Some(text) => Ok(raw.content.clone()),
            (Some(encoding), _) => encoding
                .encode(raw.as_ref().map_or(&[], |raw| raw.content()), text)
                .map(Content::new)
                .map_err(bad_encoding),
        };
        let mut content = encoded(&held.file.content)?;
        let intent = Intent {
            path: slot.path.clone(),
            origin: self.overlay.slots[origin].path.clone(),
            content: content.clone(),
            is_overwrite: slot.is_overwritten,
            follows_base: !self.is_placed_in_today(&self.overlay.slots[origin].path),
        };
        if let Some((base, today)) = version.base.as_ref().zip(version.today.as_ref()) {
            let merged = Content::new(merge::merged(base, today, &held.file.content)?);
            if let Some(Choice::Both(direct)) = self
                .choices
                .get(&intent.origin)
                .filter(|_| !intent.is_overwrite)
            {
                merge::check_agreement(today, &merged, direct)?;
            }
            content = encoded(&merged)?;
            if let Some(&last) = version.sections.last() {
                self.count_merged(
                    &version.sections,
                    place::changed_lines(today, &merged),
                    stats,
                );
                self.fail(last, Diagnostic::new(Code::Merged, "the file had changed since the edit's author saw it, and those changes were kept"));
            }
        }
        self.overlay.slots[index]
            .now
            .iter_mut()
            .for_each(|held| held.file.content = content.clone());
        Ok(Some(intent))
    }

    /// Limits are judged on what really changes. That is counted for the last of the file's sections.
    fn count_merged(
        &mut self,
        sections: &[usize],
        mut changes: Vec<Hunk<'static>>,
        stats: &mut [FileStat],
    ) {
        for &section in sections.iter().rev() {
            let (own, file) = (std::mem::take(&mut changes), &self.patch.files[section]);
            (stats[section].added, stats[section].removed) = (
                Some(own.iter().map(Hunk::added).sum()),
                Some(own.iter().map(Hunk::removed).sum()),
            );
            self.derived.replace(section, file, own);
        }
    }
}
