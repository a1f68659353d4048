//! Some doubts are raised while a reply is read, and can be lifted later by something that the reader cannot see.

/// What would lift a doubt.
#[derive(Clone, Debug)]
pub(crate) enum Excuse {
    /// The file holds the text of the doubt's span, which then only quotes it.
    Quotation { is_named_in_passing: bool },
    /// The input is trusted as a log, and shows that the agent's own tool made the edit.
    Logged,
    /// A shell command changes only these paths, and they lie outside the root.
    Outside(Vec<Vec<u8>>),
    /// A patch in a message only shows what the calls beside it do.
    Echo(Vec<Echoed>),
}

/// One section of such a patch.
#[derive(Clone, Debug)]
pub(crate) struct Echoed {
    /// As the message and the call spell it.
    pub paths: [Vec<u8>; 2],
    /// The old and the new text of each hunk.
    pub hunks: Vec<[Vec<u8>; 2]>,
}
