//! The tasks of one VM in order of arrival, re-timed from near where they change.

use super::TimedMapping;
use super::line::Line;
use crate::engine::{Bin, Item, Score};

/// The VM is remembered after every so many tasks.
const STRIDE: usize = 32;

#[derive(Clone, Debug, Default)]
pub(super) struct Queue {
    tasks: Vec<Item>,
    /// The VM after its first `timed` tasks, and after each stride of those.
    pub line: Line,
    timed: usize,
    marks: Vec<Line>,
    /// That of the line.
    pub score: Score,
    /// So many tasks at the front have not changed since they were timed.
    intact: usize,
}

impl Queue {
    /// Where a task stands, or would stand.
    fn position(&self, problem: &TimedMapping, task: Item) -> usize {
        let is_before = |&other: &Item| problem.ranks[other] < problem.ranks[task];
        match self.tasks.last().is_some_and(is_before) {
            true => self.tasks.len(),
            false => self.tasks.partition_point(is_before),
        }
    }

    pub fn insert(&mut self, problem: &TimedMapping, task: Item) {
        let position = self.position(problem, task);
        self.tasks.insert(position, task);
        self.intact = self.intact.min(position);
    }

    pub fn remove(&mut self, problem: &TimedMapping, task: Item) {
        let position = self.position(problem, task);
        self.tasks.remove(position);
        self.intact = self.intact.min(position);
    }

    /// The last that is known of the VM up to a position, and after how many tasks that is.
    fn before(&self, position: usize) -> (Line, usize) {
        match (position / STRIDE).checked_sub(1) {
            _ if position >= self.timed => (self.line.clone(), self.timed),
            Some(mark) => (self.marks[mark].clone(), (mark + 1) * STRIDE),
            None => (Line::default(), 0),
        }
    }

    /// Brings the line up to date with the tasks.
    pub fn retime(&mut self, problem: &TimedMapping, vm: Bin) {
        if self.intact < self.timed {
            (self.line, self.timed) = self.before(self.intact);
            self.marks.truncate(self.timed / STRIDE);
        }
        for &task in &self.tasks[self.timed..] {
            self.line.push(problem, vm, task);
            self.timed += 1;
            if self.timed.is_multiple_of(STRIDE) {
                self.marks.push(self.line.clone());
            }
        }
        (self.intact, self.score) = (self.timed, self.line.score(problem));
    }

    /// The VM with one more task.
    pub fn joined(&self, problem: &TimedMapping, vm: Bin, task: Item) -> Line {
        let position = self.position(problem, task);
        let (mut line, timed) = self.before(position);
        for &task in
            self.tasks[timed..position].iter().chain([&task]).chain(&self.tasks[position..])
        {
            line.push(problem, vm, task);
        }
        line
    }
}
