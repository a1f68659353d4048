//! Resource limits.

/// Offsets are 32 bits wide.
pub(crate) const CEILING: usize = 1 << 30;

/// Sizes past which input is refused with `limit_exceeded`. No byte limit can be raised past 1 GiB.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Limits {
    /// The reply that holds the patch. Default: 256 MiB.
    pub patch_bytes: usize,
    /// Each file that is read or produced. Default: 256 MiB.
    pub file_bytes: usize,
    /// All that the binary patches of one reply inflate to. Default: 256 MiB.
    pub binary_bytes: usize,
    /// All the files that a plan holds, before and after. Default: 1 GiB. This one has no ceiling.
    pub plan_bytes: usize,
    /// Nesting of JSON arrays and objects. Default: 64, and at most 127.
    pub json_depth: usize,
}

impl Default for Limits {
    fn default() -> Self {
        Self {
            patch_bytes: 256 << 20,
            file_bytes: 256 << 20,
            binary_bytes: 256 << 20,
            plan_bytes: 1 << 30,
            json_depth: 64,
        }
    }
}

impl Limits {
    /// The limits in force: line offsets are 32 bits wide, and JSON is read recursively.
    pub(crate) fn capped(self) -> Self {
        Self {
            patch_bytes: self.patch_bytes.min(CEILING),
            file_bytes: self.file_bytes.min(CEILING),
            binary_bytes: self.binary_bytes.min(CEILING),
            plan_bytes: self.plan_bytes,
            json_depth: self.json_depth.min(127),
        }
    }
}
