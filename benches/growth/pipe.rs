//! Passes a case to another process, which then has built nothing and freed next to nothing.

use crate::case::Case;
use hunkit::MemoryTree;
use std::io::{BufWriter, Read, Write};

impl Case {
    /// Each part is its length and its bytes. An empty path ends a tree.
    pub fn write(&self, pipe: impl Write) {
        let mut pipe = BufWriter::new(pipe);
        let mut put = |part: &[u8]| {
            pipe.write_all(&part.len().to_le_bytes())
                .and_then(|()| pipe.write_all(part))
                .unwrap()
        };
        put(&self.patch);
        for tree in [Some(&self.before), self.after.as_ref()] {
            for (path, content, _) in tree.iter().flat_map(|tree| tree.iter()) {
                put(path);
                put(content);
            }
            put(b"");
        }
    }

    pub fn read(mut pipe: impl Read) -> Self {
        let mut take = || {
            let mut length = [0; size_of::<usize>()];
            pipe.read_exact(&mut length).unwrap();
            let mut part = vec![0; usize::from_le_bytes(length)];
            pipe.read_exact(&mut part).unwrap();
            part
        };
        let patch = take();
        let mut file = || {
            Some(take())
                .filter(|path| !path.is_empty())
                .map(|path| (path, take()))
        };
        let before = std::iter::from_fn(&mut file).collect();
        let after: MemoryTree = std::iter::from_fn(&mut file).collect();
        Self {
            patch,
            before,
            after: (after != MemoryTree::new()).then_some(after),
        }
    }
}
