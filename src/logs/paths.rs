//! From the paths of the agent's machine to those of the project.

use crate::text::{hex, path};
use crate::tree::Tree;
use sha2::{Digest, Sha256};

#[derive(Default)]
pub(super) struct Paths {
    pub root: Option<String>,
    pub root_hash: Option<String>,
    /// Where the agent is now.
    pub folder: String,
}

impl Paths {
    /// `None` for a path outside the project.
    pub fn inside(&mut self, written: &[u8], tree: &dyn Tree) -> Option<Vec<u8>> {
        let is_unix = self.root.as_ref().is_some_and(|root| root.starts_with('/'));
        let written: Vec<_> = written
            .iter()
            .map(|&byte| {
                if byte == b'\\' && !is_unix {
                    b'/'
                } else {
                    byte
                }
            })
            .collect();
        let written = path::normalize(&written).ok()?;
        if self.root.is_none()
            && let Some(hash) = &self.root_hash
        {
            let is_root = |folder: &&[u8]| hex(&Sha256::digest(folder)) == *hash;
            self.root = path::ancestors(&written)
                .find(is_root)
                .map(|root| String::from_utf8_lossy(root).into());
        }
        let inside = match &self.root {
            _ if !path::is_absolute(&written) => written.to_vec(),
            Some(root) => path::below_root(&written, root)?.to_vec(),
            None => tree.relative(&written)?,
        };
        // An agent's own writes into `.git`, such as a commit message, are no part of the project either.
        path::checked(&inside, None).is_ok().then_some(inside)
    }
}
