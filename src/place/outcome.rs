//! What comes of looking for a hunk. Lines count from 0; messages are made from these values afterwards.

use super::index::Level;
use super::shape::Shape;
use crate::patch::Hunk;
use crate::report::{Placement, Repair};
use crate::tree::content::Content;

/// A file with all of a section's hunks in place.
pub(crate) struct Edited {
    pub content: Content,
    pub placements: Vec<Placement>,
    /// The whole lines that a hunk really changed, where those are not its own, each with the index of the hunk.
    pub derived: Vec<(usize, Hunk<'static>)>,
}

pub(super) struct Match<'p> {
    pub at: usize,
    pub level: Level,
    /// The hunk as it matched, which may be without its last, empty line.
    pub shape: Shape<'p>,
    pub remarks: Vec<Remark>,
    /// For a hunk that changes nothing: the other lines at which it fits as well.
    pub duplicates: Vec<usize>,
    /// Where the next search begins, if not at its end.
    pub next: Option<usize>,
}

impl<'p> Match<'p> {
    pub fn new(at: usize, level: Level, shape: Shape<'p>) -> Self {
        Self {
            at,
            level,
            shape,
            remarks: Vec::new(),
            duplicates: Vec::new(),
            next: None,
        }
    }

    pub fn end(&self) -> usize {
        self.at + self.shape.old.len()
    }

    pub fn has_tie(&self) -> bool {
        self.remarks
            .iter()
            .any(|remark| matches!(remark, Remark::Tie(..)))
    }

    /// Notes the other places that the author could have meant, if there are any.
    pub fn note_rivals(&mut self, cause: Cause, rivals: impl IntoIterator<Item = usize>) {
        let tie = Tie::new(cause, rivals.into_iter().chain([self.at]));
        if tie.places.len() > 1 && !self.has_tie() {
            self.remarks.push(Remark::Tie(tie));
        }
    }
}

/// Several places that a hunk could mean.
pub(super) struct Tie {
    pub cause: Cause,
    pub places: Vec<usize>,
}

impl Tie {
    pub fn new(cause: Cause, places: impl IntoIterator<Item = usize>) -> Self {
        let mut places: Vec<_> = places.into_iter().collect();
        places.sort_unstable();
        places.dedup();
        Self { cause, places }
    }
}

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Cause {
    Duplicates,
    LooseDuplicates,
    /// The duplicates lie above the previous hunk.
    OutOfOrder,
    /// The anchors fit more than one of the duplicates.
    Anchor,
    /// The line number picks one duplicate, and the heading another.
    Heading,
    /// Only trailing empty lines, which may be mere separators, tell the places apart.
    TrailingBlanks,
    /// The hunk's only old line is empty.
    LoneBlank,
    /// Another place fits all but one line, and may be the target, changed since.
    ChangedDuplicate,
    /// No place fits clearly best once mistakes are allowed for.
    Mistakes,
}

/// Why a hunk has no place.
pub(super) enum Miss<'p> {
    /// The search for this anchor, or for the context, began at line `from`.
    Anchor {
        anchor: &'p [u8],
        from: usize,
    },
    Context {
        from: usize,
    },
    /// The hunk's old line number `offset` is indented otherwise in the file.
    Indentation {
        at: usize,
        offset: usize,
    },
    /// The hunk's old line number `offset` has look-alikes of the file's characters, which its `+` lines repeat.
    Characters {
        at: usize,
        offset: usize,
    },
    /// The hunk's result stands at this line.
    Applied {
        at: usize,
    },
    Tie(Tie),
    Overlap {
        at: usize,
    },
    /// `@@ -0,0` on a file that has content.
    NotNew,
    PastEnd {
        after: usize,
    },
    /// Only `+` lines, and nothing to say where they go.
    Nowhere,
    /// A replacement's old text is there `found` times, first at these lines.
    Count {
        found: usize,
        lines: Vec<usize>,
    },
    /// The file is not UTF-8, and the match on this line may begin inside a character.
    InsideCharacter {
        at: usize,
    },
    /// The file does not show which line is a block's divider.
    NoDivider,
    /// The file would grow past this many bytes.
    TooLarge(usize),
}

impl Miss<'_> {
    /// Whether the matcher found nothing, as against finding a reason to refuse.
    pub fn may_be_a_mistake(&self) -> bool {
        match self {
            Miss::Anchor { .. } | Miss::Context { .. } | Miss::Indentation { .. } => true,
            Miss::Tie(tie) => tie.cause == Cause::LooseDuplicates,
            Miss::Applied { .. }
            | Miss::Characters { .. }
            | Miss::Overlap { .. }
            | Miss::NotNew
            | Miss::PastEnd { .. }
            | Miss::Nowhere
            | Miss::Count { .. }
            | Miss::InsideCharacter { .. }
            | Miss::NoDivider
            | Miss::TooLarge(_) => false,
        }
    }
}

/// What the author should know about a hunk that was placed.
pub(super) enum Remark {
    Loose {
        at: usize,
        level: Level,
    },
    Moved {
        stated: usize,
        at: usize,
    },
    OutOfOrder {
        at: usize,
    },
    Tie(Tie),
    /// The block of the anchor at line `anchor` does not reach the match.
    BeyondAnchor {
        anchor: usize,
        at: usize,
    },
    /// The hunk's result stands at this line already.
    Applied(usize, Standing),
    /// A replacement's old text, at this line, may be cut out of its lines at the wrong place.
    BadCut(usize, BadCut),
    IgnoredMarker,
    /// An insertion with no context went after this line, or to the end.
    Unchecked {
        after: Option<usize>,
    },
    Repaired(Repair),
}

/// Where a hunk's result stands, beside its match.
#[derive(Clone, Copy)]
pub(super) enum Standing {
    NearerToLine,
    UnderAnchor,
    Around,
}

#[derive(Clone, Copy)]
pub(super) enum BadCut {
    RepeatsItself,
    InsideWord,
    LacksIndentation,
    JoinsLines,
}
