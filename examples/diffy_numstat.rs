//! diffy as a parser for `hunkit fuzz compare --parser`. It is told to read git's diffs, so skip `plain,svn,hg`.

use diffy::patch_set::{FileOperation, ParseOptions, PatchSet};
use std::io::Read;

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let mut patch = Vec::new();
    std::io::stdin().read_to_end(&mut patch)?;
    for file in PatchSet::parse_bytes(&patch, ParseOptions::gitdiff()) {
        let file = file?;
        let path = String::from_utf8_lossy(match file.operation() {
            FileOperation::Create(path)
            | FileOperation::Delete(path)
            | FileOperation::Modify { modified: path, .. } => &path[2..],
            FileOperation::Rename { to, .. } | FileOperation::Copy { to, .. } => to,
        });
        let counts = file.patch().as_text().map_or("-\t-".into(), |text| {
            let lines = || text.hunks().iter().flat_map(|hunk| hunk.lines());
            let added = lines()
                .filter(|line| matches!(line, diffy::Line::Insert(_)))
                .count();
            let removed = lines()
                .filter(|line| matches!(line, diffy::Line::Delete(_)))
                .count();
            format!("{added}\t{removed}")
        });
        // A newline would end the row.
        let path = if path.contains('\n') {
            format!("{path:?}")
        } else {
            path.into()
        };
        println!("{counts}\t{path}");
    }
    Ok(())
}
