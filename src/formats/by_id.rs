use super::{Answer, Documented};
use crate::engine::Problem;
use crate::problems::Invalid;

/// Turns the answers of a built-in problem from indices to the ids of its description, and back.
pub trait ById: Problem {
    /// One of this problem's answers, in the user's ids.
    fn by_id(&self, answer: &Self::Answer) -> Answer;

    /// The reverse, for a check or a warm start. An item that is left out is unassigned.
    fn by_index(&self, answer: &Answer) -> Result<Self::Answer, Invalid>;
}

impl<P: Documented> ById for P {
    fn by_id(&self, answer: &Self::Answer) -> Answer {
        self.write_answer(answer)
    }

    fn by_index(&self, answer: &Answer) -> Result<Self::Answer, Invalid> {
        self.read_answer(answer)
    }
}
