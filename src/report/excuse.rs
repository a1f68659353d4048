//! Some doubts are raised while a reply is read, and can be lifted later by something that the reader cannot see.

/// What would lift a doubt.
#[derive(Clone, Debug)]
pub(crate) enum Excuse {
    /// The file holds the text of the doubt's span, which then only quotes it.
    Quotation,
    /// The input is trusted as a log, and shows that the agent's own tool made the edit.
    Logged,
}
