//! What the other lines of a log say about each line, for reading it a line at a time.

use super::transcript::{Outcome, Said, Transcript};
use super::{Folders, Settings, json};
use crate::text::without_bom;
use bstr::ByteSlice;

pub(crate) struct Session {
    root: Option<String>,
    /// Each line at which the working folder changes, and the new folder.
    folders: Vec<(usize, String)>,
    /// The lines whose calls all failed, in order.
    failed: Vec<usize>,
}

impl Session {
    pub fn read(log: &[u8], settings: &Settings<'_>) -> Self {
        let mut transcript = Transcript::new(settings);
        let (mut folders, mut line_of_entry) = (Vec::<(usize, String)>::new(), Vec::new());
        for (index, line) in without_bom(log).lines().enumerate() {
            // A line that cannot be read gets a report of its own.
            let _ = json::read(line, &mut transcript);
            line_of_entry.resize(transcript.len(), index);
            if let Some(folder) = &transcript.folder
                && folders.last().is_none_or(|(_, last)| last != folder)
            {
                folders.push((index, folder.clone()));
            }
        }
        let has_failed = |said: &Said| match said {
            Said::Call(call) => Some(matches!(
                call.outcome,
                Some(Outcome::Failed | Outcome::SomethingFailed)
            )),
            Said::Text(_) => None,
        };
        let entries = line_of_entry.into_iter().zip(transcript.since(0));
        let calls: Vec<_> = entries
            .filter_map(|(line, said)| Some((line, has_failed(said)?)))
            .collect();
        let lines = calls
            .chunk_by(|a, b| a.0 == b.0)
            .filter(|calls| calls.iter().all(|call| call.1));
        Self {
            failed: lines.map(|calls| calls[0].0).collect(),
            root: transcript.root,
            folders,
        }
    }

    pub fn folders_at(&self, line: usize) -> Option<Folders<'_>> {
        let (_, current) =
            self.folders[..self.folders.partition_point(|(from, _)| *from <= line)].last()?;
        Some(Folders {
            root: self.root.as_deref()?,
            current,
        })
    }

    pub fn has_failed(&self, line: usize) -> bool {
        self.failed.binary_search(&line).is_ok()
    }
}
