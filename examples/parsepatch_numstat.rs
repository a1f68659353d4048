//! parsepatch as a parser for `hunkit fuzz compare --parser`.

use parsepatch::{BinaryHunk, Diff, FileMode, FileOp, Patch, PatchReader};
use std::io::Read;

#[derive(Default)]
struct File {
    path: String,
    is_binary: bool,
    added: usize,
    removed: usize,
}

struct Files(Vec<File>);

impl Patch<File> for Files {
    fn new_diff(&mut self) -> &mut File {
        self.0.push_mut(File::default())
    }

    fn close(&mut self) {}
}

impl Diff for File {
    fn set_info(
        &mut self,
        old: &str,
        new: &str,
        _: FileOp,
        binary: Option<Vec<BinaryHunk>>,
        _: Option<FileMode>,
    ) {
        self.path = if new.is_empty() { old } else { new }.into();
        self.is_binary = binary.is_some();
    }

    fn add_line(&mut self, old_line: u32, new_line: u32, _: &[u8]) {
        self.added += usize::from(old_line == 0);
        self.removed += usize::from(new_line == 0);
    }

    fn new_hunk(&mut self) {}

    fn close(&mut self) {}
}

fn main() -> Result<(), String> {
    let (mut patch, mut files) = (Vec::new(), Files(Vec::new()));
    std::io::stdin()
        .read_to_end(&mut patch)
        .map_err(|error| error.to_string())?;
    PatchReader::by_buf(&patch, &mut files).map_err(|error| error.to_string())?;
    for File {
        path,
        is_binary,
        added,
        removed,
    } in files.0
    {
        let counts = if is_binary {
            "-\t-".into()
        } else {
            format!("{added}\t{removed}")
        };
        println!("{counts}\t{path}");
    }
    Ok(())
}
