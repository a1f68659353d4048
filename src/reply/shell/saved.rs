//! Texts that a script prints or saves, so that a patch can be followed through a pipe or a file.

use super::data::{Data, Text, Word};
use super::{Given, Shell};
use crate::reply::action::{Action, Target};
use crate::text::path;
use bstr::ByteSlice;
use foldhash::{HashMap, HashSet};

/// How often one saved text may be copied, so that a short script cannot ask for a huge patch.
const MOST_READS: usize = 8;

/// The files that scripts have written.
#[derive(Default)]
pub(crate) struct SavedFiles {
    /// Each with how often it was read. `None` is one whose content is no longer known.
    texts: HashMap<Vec<u8>, (Option<Data>, usize)>,
    applied: HashSet<Vec<u8>>,
}

impl Shell {
    pub(super) fn key_of(&self, word: &Word) -> Vec<u8> {
        let path = self.path_of(word).unwrap_or_else(|| word.text.clone());
        path::normalize(&path).map_or_else(|_| path.clone(), Into::into)
    }

    pub(super) fn saved(&self, name: &Word, files: &mut SavedFiles) -> Option<Data> {
        let (data, reads) = files.texts.get_mut(&self.key_of(name))?;
        *reads += 1;
        if *reads <= MOST_READS {
            data.clone()
        } else {
            None
        }
    }

    pub(super) fn forget(&self, name: &Word, files: &mut SavedFiles) {
        if let Some((data, _)) = files.texts.get_mut(&self.key_of(name)) {
            *data = None;
        }
    }

    pub(super) fn save(
        &self,
        name: &Word,
        mut data: Option<Data>,
        appends: bool,
        script: &[u8],
        files: &mut SavedFiles,
    ) {
        let key = self.key_of(name);
        if let Some(data) = &mut data {
            data.text.detach(script);
            data.file = Some(key.clone());
        }
        if appends && let Some((earlier, _)) = files.texts.remove(&key) {
            data = earlier
                .zip(data)
                .map(|(earlier, later)| joined(earlier, &later, script));
        }
        // Copies of copies could double a text again and again.
        let data = data.filter(|data| data.text.bytes(script).len() <= script.len());
        files.texts.insert(key, (data, 0));
    }

    /// What `cat`, `tee`, `echo` or `printf` writes, if that is known.
    pub(super) fn printed(
        &self,
        name: &[u8],
        arguments: &[Word],
        call: &Given<'_>,
        files: &mut SavedFiles,
    ) -> Option<Data> {
        let literal = |words: &[Word], ending: &[u8]| {
            let text = bstr::join(" ", words.iter().map(|word| &word.text));
            // Shells differ on what `echo` makes of a backslash or an option.
            let is_plain = words.iter().all(|word| !word.is_computed) && !text.contains_str("\\");
            let has_option = name == b"echo" && words.len() > 1 && text.starts_with(b"-");
            Some(Data {
                text: Text::Own([&text, ending].concat()),
                is_closed: true,
                is_expanded: !is_plain || has_option,
                file: None,
            })
        };
        match (name, arguments) {
            (b"cat", []) => call.input.clone(),
            (b"cat", [file]) if file.text == b"-" => call.input.clone(),
            (b"cat", [file]) => self.saved(file, files),
            (b"tee", _) => call.input.clone(),
            (b"echo", words) => literal(words, b"\n"),
            (b"printf", [format, _]) if format.text == b"%s" => literal(&arguments[1..], b""),
            (b"printf", [format, _]) if format.text == b"%s\\n" => literal(&arguments[1..], b"\n"),
            _ => None,
        }
    }
}

impl SavedFiles {
    pub(super) fn is_empty(&self) -> bool {
        self.texts.is_empty()
    }

    pub(in crate::reply) fn note_applied(&mut self, data: &Data) {
        self.applied.extend(data.file.clone());
    }

    /// Whether the action writes or removes a file that a script applies. That file is the patch, and no edit.
    pub(in crate::reply) fn is_about_a_patch(&self, action: &Action) -> bool {
        let is_applied = |path: &[u8]| {
            self.applied
                .contains(&*path::normalize(path).unwrap_or(path.into()))
        };
        matches!(action.changed()[..], [Target::Path(path)] if is_applied(path))
    }
}

fn joined(earlier: Data, later: &Data, script: &[u8]) -> Data {
    let mut text = match earlier.text {
        Text::Own(text) => text,
        Text::Within(range) => script[range].to_vec(),
    };
    text.extend_from_slice(later.text.bytes(script));
    Data {
        text: Text::Own(text),
        is_closed: later.is_closed,
        is_expanded: earlier.is_expanded || later.is_expanded,
        file: earlier.file,
    }
}
