//! A power curve as straight pieces that fill in order.

use crate::engine::Bin;
use crate::math::linear::{Domain, LinearModel, Name, Relation, Term, Var};
use crate::problems::placement::{HostType, Placement};

/// The part of a curve that a host can reach in one time slot.
pub(super) struct Pieces(Vec<Piece>);

struct Piece {
    /// The utilisation where it begins.
    from: f64,
    to: f64,
    /// What it adds to the mean watts for each unit of utilisation.
    slope: f64,
}

impl Pieces {
    /// The pieces of each slot.
    pub fn new(problem: &Placement, kind: &HostType) -> Vec<Self> {
        let (segments, slots) =
            (kind.curve.segments() as f64, problem.utilisation_dimensions().len() as f64);
        let of_slot = |dimension: usize| {
            let reach = kind.limit[dimension] as f64 * kind.utilisation_per_unit;
            let rises = kind.curve.points().windows(2).map(|pair| pair[1] - pair[0]);
            let mut pieces: Vec<Piece> = Vec::new();
            // Past full load the curve is level.
            for (index, rise) in rises.chain([0.0]).enumerate() {
                let from = index as f64 / segments;
                let to = if from < 1.0 { reach.min((index + 1) as f64 / segments) } else { reach };
                let slope = rise * segments / slots;
                match pieces.last_mut() {
                    _ if to <= from + 1e-12 => break,
                    Some(last) if (last.slope - slope).abs() <= 1e-12 * slope.abs() => last.to = to,
                    _ => pieces.push(Piece { from, to, slope }),
                }
            }
            Self(pieces)
        };
        problem.utilisation_dimensions().map(of_slot).collect()
    }

    pub fn len(&self) -> usize {
        self.0.len()
    }

    /// Adds to the objective the watts above idle of a host whose utilisation is `load`.
    ///
    /// Where the curve is convex the cheaper pieces fill first unasked. So only a bend downwards
    /// takes a switch: it opens the pieces beyond, and requires those before to be full.
    pub fn charge(&self, model: &mut LinearModel, host: Bin, on: Var, mut load: Vec<Term>) {
        if self.len() <= 1 {
            let slope = self.0.first().map_or(0.0, |piece| piece.slope);
            load.iter().for_each(|&(var, share)| model.variables[var].cost += slope * share);
            return;
        }
        let start: f64 = load.iter().map(|&(var, share)| model.variables[var].start * share).sum();
        let (mut open, mut before) = (on, Vec::new());
        for run in self.0.chunk_by(|a, b| a.slope <= b.slope) {
            if !before.is_empty() {
                let name = Name("bend", host, model.variables.len());
                open = model.switch(name, 0.0, start > run[0].from);
            }
            for filled in before.drain(..) {
                model.require([(open, 1.0), (filled, -1.0)], Relation::AtMost, 0.0);
            }
            for piece in run {
                let (name, width) =
                    (Name("fill", host, model.variables.len()), piece.to - piece.from);
                let filled = model.add(name, Domain::Real, 1.0, piece.slope * width);
                model.require([(filled, 1.0), (open, -1.0)], Relation::AtMost, 0.0);
                load.push((filled, -width));
                before.push(filled);
            }
        }
        model.require(load, Relation::Equal, 0.0);
    }
}
