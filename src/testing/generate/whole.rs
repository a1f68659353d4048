//! Puts a scenario's files together as one case.

use super::render::{FIRST_ADDED, SECOND_ADDED};
use super::scenario::{Fate, File, Kind, Scenario};
use super::{Case, Mistake, STAND_IN, replacements};
use crate::patch::{Format, Mode};
use std::collections::BTreeMap;

impl Scenario {
    pub(super) fn into_case(self) -> Case {
        let mut counts: Vec<_> = self.files.iter().map(File::count).collect();
        let mut shapes: Vec<_> = self
            .files
            .iter()
            .flat_map(|file| file.features(self.format))
            .collect();
        let mut patch = String::new();
        match self.format {
            Format::Unified => {
                let sections: Vec<_> = self
                    .files
                    .iter()
                    .flat_map(|file| file.sections(&self.style))
                    .collect();
                shapes.extend(
                    sections
                        .iter()
                        .flat_map(|(section, count)| section.shapes(count))
                        .chain(self.style.shapes()),
                );
                let text =
                    |bytes: Vec<u8>| String::from_utf8_lossy(&bytes).replace('\u{FFFD}', STAND_IN);
                let sections: Vec<_> = sections
                    .into_iter()
                    .map(|(section, count)| (text(section.text()), count))
                    .collect();
                patch = self.style.frame(&sections);
                counts = sections.into_iter().map(|(_, count)| count).collect();
            }
            Format::V4a | Format::Ops => {
                patch += "*** Begin Patch\n";
                self.files.iter().for_each(|file| file.v4a(&mut patch));
                patch += "*** End Patch\n";
            }
            Format::Blocks | Format::Edits => {
                patch = replacements::write(
                    self.format,
                    &self.files.iter().flat_map(File::pieces).collect::<Vec<_>>(),
                )
            }
        }
        let mistake = self
            .files
            .iter()
            .flat_map(|file| &file.blocks)
            .find_map(|block| block.mistake);
        shapes.extend(
            mistake
                .map(Mistake::name)
                .into_iter()
                .chain(self.files.iter().skip(1).map(|_| "several_files")),
        );
        if mistake == Some(Mistake::LostPrefix) {
            patch = patch.replace(&format!("+{FIRST_ADDED}"), FIRST_ADDED);
        } else if mistake == Some(Mistake::CutOff) {
            let kept = patch.split(SECOND_ADDED).next().unwrap_or_default();
            patch = kept.strip_suffix('+').unwrap_or(kept).into();
        }

        let (mut contents, mut modes) = <([BTreeMap<_, _>; 2], [BTreeMap<_, _>; 2])>::default();
        for file in &self.files {
            let [old, new] = file.sides();
            let kept = old.clone().filter(|_| file.fate == Fate::Copy);
            for (index, path, side) in [
                (0, file.path(), old),
                (1, file.path(), kept),
                (1, file.new_path(), new),
            ] {
                let Some(side) = side else { continue };
                let special = [
                    ("100755", Mode::Executable),
                    ("120000", Mode::Symlink),
                    ("160000", Mode::Submodule),
                ];
                modes[index].extend(
                    special
                        .iter()
                        .filter(|(digits, _)| *digits == side.mode)
                        .map(|&(_, mode)| (path.clone(), mode)),
                );
                contents[index].insert(path, side.content);
            }
        }
        shapes.extend(
            self.files
                .iter()
                .filter(|file| file.kind == Kind::BecomesLink)
                .map(|_| "type_change"),
        );
        // A byte that is not UTF-8 may stand in a line that the patch does not show.
        shapes.extend(
            contents
                .iter()
                .flat_map(BTreeMap::values)
                .filter(|text| text.contains(STAND_IN))
                .map(|_| "not_utf8"),
        );
        shapes.sort_unstable();
        let mut features = shapes.clone();
        features.dedup();
        let ([before, after], [modes_before, modes_after]) = (contents, modes);
        Case {
            format: self.format,
            must_refuse: mistake.is_some_and(|mistake| mistake != Mistake::WrongCounts),
            can_apply: !features
                .iter()
                .any(|feature| super::ONLY_FOR_PARSERS.contains(feature)),
            counts,
            before,
            after,
            modes_before,
            modes_after,
            patch,
            mistake,
            features,
            shapes,
            scenario: Some(self),
        }
    }
}
