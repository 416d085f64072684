//! Rounds the linear program: fix the patterns that it uses most, generate columns, and repeat.

use rand::RngExt;

use super::generation::Generation;
use super::master::Master;
use super::pattern::Pattern;
use crate::engine::{Meter, Random};

/// The nodes for each leader of a knapsack, where hosts are counted and where watts are.
const NODES: [u64; 2] = [300, 40];
/// The most rounds of pricing after a step while the program is within the cutoff, and beyond it.
const ROUNDS: [usize; 2] = [3, 25];
/// How many patterns are tried at one step before the dive gives up.
const TRIES: usize = 3;
/// So much less than a whole host counts as one.
const NEARLY: f64 = 1e-3;

/// A pattern that some hosts have been given.
#[derive(Clone, Debug)]
pub(super) struct Fixed {
    pub pattern: Pattern,
    pub hosts: usize,
    /// The value of the program with this and all earlier patterns fixed.
    pub value: f64,
}

/// How a dive ended.
pub(super) enum End {
    /// It fixed all that it could, for these watts.
    Bottom(f64),
    /// It could not stay within the cutoff.
    Cut,
}

#[derive(Clone, Debug)]
pub(super) struct Dive<'a> {
    pub path: Vec<Fixed>,
    generation: Generation<'a>,
    rounds: usize,
    /// How much of the path is known to be within the cutoff.
    sound: usize,
    /// The master before the last rounding, and the patterns that have been tried there.
    fallback: Option<Master<'a>>,
    tried: Vec<Pattern>,
    /// How far chance may outweigh the fraction of a pattern.
    noise: f64,
}

impl<'a> Dive<'a> {
    /// A dive on from `path`, whose remainder is that of `master`.
    pub fn new(master: Master<'a>, path: Vec<Fixed>, noise: f64) -> Self {
        let nodes = NODES[usize::from(!master.problem.has_unit_costs())];
        let (generation, sound) = (Generation::new(master, nodes), path.len());
        Self { path, generation, rounds: 0, sound, fallback: None, tried: Vec::new(), noise }
    }

    /// Dives on for an answer of at most `cutoff` watts, until the end or that of the budget.
    pub fn run(&mut self, cutoff: f64, meter: &mut Meter, random: &mut Random) -> Option<End> {
        loop {
            let value = self.relax(cutoff, meter)?;
            if value <= cutoff {
                self.path[self.sound..].iter_mut().for_each(|fixed| fixed.value = value);
                self.sound = self.path.len();
                self.tried.clear();
                self.fallback = None;
            } else {
                self.path.truncate(self.sound);
                match self.fallback.take().filter(|_| self.tried.len() < TRIES) {
                    Some(master) => self.generation.master = master,
                    None => return Some(End::Cut),
                }
            }
            if !self.fix_whole() && !self.round_up(random) {
                return Some(if self.tried.is_empty() { End::Bottom(value) } else { End::Cut });
            }
            self.generation.master.settle();
            self.generation.restart();
            self.rounds = 0;
            meter.spend(self.generation.master.rows() as u64 * 20);
        }
    }

    /// Generates columns for as long as it pays, and gives the value of the program.
    fn relax(&mut self, cutoff: f64, meter: &mut Meter) -> Option<f64> {
        loop {
            self.generation.prepare(meter).then_some(())?;
            let master = &self.generation.master;
            let value = master.value();
            let before = self.path[..self.sound].last().filter(|_| self.sound < self.path.len());
            let level = before.is_some_and(|fixed| value <= fixed.value + master.tolerance());
            let fresh = self.sound == self.path.len() || master.solution().next().is_none();
            if level || self.rounds >= ROUNDS[usize::from(value > cutoff || fresh)] {
                return Some(value);
            }
            let finding = self.generation.round(meter)?;
            if finding.converged || finding.bound > Some(cutoff) && value > cutoff {
                return Some(value);
            }
            self.rounds += 1;
        }
    }

    /// Fixes the whole parts of the solution, and says whether there were any.
    fn fix_whole(&mut self) -> bool {
        let solution = self.generation.master.solution();
        let whole = solution.map(|(pattern, hosts)| (pattern, (hosts + NEARLY) as usize));
        let whole: Vec<_> = whole.filter(|p| p.1 > 0).map(|(p, n)| (p.clone(), n)).collect();
        whole.into_iter().for_each(|(pattern, hosts)| self.fix(pattern, hosts));
        self.path.len() > self.sound
    }

    /// Gives one host a pattern with a large fraction, and says whether there was one.
    fn round_up(&mut self, random: &mut Random) -> bool {
        let master = &self.generation.master;
        let fresh = master.solution().filter(|(pattern, _)| !self.tried.contains(pattern));
        let scored =
            fresh.map(|(p, hosts)| (p, hosts * (1.0 + self.noise * random.random::<f64>())));
        let Some((pattern, _)) = scored.max_by(|a, b| a.1.total_cmp(&b.1)) else { return false };
        self.tried.push(pattern.clone());
        self.fallback = Some(master.clone());
        self.fix(pattern.clone(), 1);
        true
    }

    fn fix(&mut self, pattern: Pattern, hosts: usize) {
        let hosts = hosts.min(self.generation.master.left.room_for(&pattern));
        if hosts > 0 {
            self.generation.master.fix(&pattern, hosts);
            self.path.push(Fixed { pattern, hosts, value: f64::INFINITY });
        }
    }
}
