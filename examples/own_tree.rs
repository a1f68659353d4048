//! Builds a patch in code, drops one file from it, and applies the rest to a store of the program's own.

use hunkit::{File, FilePatch, Hunk, Line, Mode, Options, Patch, Refusal, Tree};
use std::collections::HashMap;

/// Stands in for a database or a remote sandbox. Reading is all that a `Tree` must do.
struct Notes(HashMap<Vec<u8>, Vec<u8>>);

impl Tree for Notes {
    fn read(&self, path: &[u8], _limit: usize) -> std::io::Result<Option<File>> {
        Ok(self
            .0
            .get(path)
            .map(|text| File::new(text.clone(), Mode::File)))
    }
}

fn edited_notes() -> Result<Notes, Refusal> {
    let mut notes = Notes(
        [("plan.md", "# Plan\ndraft\n"), ("keep.md", "mine\n")]
            .map(|(path, text)| (path.into(), text.into()))
            .into(),
    );
    let hunk = Hunk::new([
        Line::context("# Plan"),
        Line::removed("draft"),
        Line::added("final"),
    ]);
    let mut patch = Patch::from_files([
        FilePatch::update("plan.md", [hunk]),
        FilePatch::delete("keep.md"),
        FilePatch::add("log.md", "approved\n"),
    ]);
    patch.retain_files(|file| file.path() != b"keep.md");

    let plan = hunkit::plan(&patch, &notes, &Options::default())?;
    for change in plan.changes() {
        match change.new_content() {
            Some(text) => notes.0.insert(change.path().into(), text.into()),
            None => notes.0.remove(change.path()),
        };
    }
    Ok(notes)
}

fn main() -> Result<(), Refusal> {
    for (path, text) in edited_notes()?.0 {
        println!("{}: {}", path.escape_ascii(), text.escape_ascii());
    }
    Ok(())
}

#[test]
fn the_dropped_file_stays() {
    let expected = [
        ("plan.md", "# Plan\nfinal\n"),
        ("keep.md", "mine\n"),
        ("log.md", "approved\n"),
    ];
    assert_eq!(
        edited_notes().unwrap().0,
        expected
            .map(|(path, text)| (path.into(), text.into()))
            .into()
    );
}
