//! An item of the pricing problem.

/// A shape that may go on the host.
#[derive(Clone, Debug)]
pub(super) struct Candidate {
    pub shape: usize,
    /// Its price less the watts of its activity. A resident also earns what its staying saves.
    pub value: f64,
    pub copies: usize,
}
