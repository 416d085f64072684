//! A pool as a switch for each host, and a count for each group on it.

use super::builder::{ModelBuilder, scale_for};
use super::classes::HostPool;
use super::power::Pieces;
use crate::engine::Bin;
use crate::math::linear::{Domain, Name, Relation, Var};
use crate::problems::placement::Placement;
use crate::problems::placement::constraints::Placing;

/// A VM with less of a host than this could hide in the tolerance of the host's switch.
const SMALL_SHARE: f64 = 1e-4;

/// About how many coefficients the counts of a pool take.
pub(super) fn terms(problem: &Placement, pool: &HostPool) -> usize {
    let pieces = Pieces::new(problem, problem.host_type(pool.sample()));
    let curve_rows = pieces.iter().filter(|pieces| pieces.len() > 1);
    let curve_terms = curve_rows.map(|pieces| pool.guests.len() + 3 * pieces.len()).sum::<usize>();
    pool.hosts.len() * ((pool.guests.len() + 1) * (problem.columns().len() + 1) + curve_terms)
}

impl ModelBuilder<'_> {
    pub(super) fn add_counts(&mut self, pool: &HostPool) {
        let kind = self.problem.host_type(pool.sample());
        let curves = Pieces::new(self.problem, kind);
        let mut previous = None;
        for &host in &pool.hosts {
            let starts_on = self.classes.starts_on[host];
            let on = self.model.switch(Name("on", host, 0), kind.curve.idle(), starts_on);
            self.model.variables[on].lower = kind.always_on.into();
            self.powered.push((on, host));
            // The hosts of a pool switch on in order, which rules out their permutations.
            if let Some(previous) = previous.replace(on) {
                self.model.require([(on, 1.0), (previous, -1.0)], Relation::AtMost, 0.0);
            }
            let counts = self.add_guests(pool, host, on);
            let usage = |dimension: usize| {
                let demands = pool.guests.iter().map(|guest| &self.problem.shape(guest.vm).demand);
                counts
                    .iter()
                    .zip(demands)
                    .map(move |(&var, demand)| (var, demand[dimension] as f64))
            };
            for (dimension, &limit) in kind.limit.iter().enumerate() {
                let excess = usage(dimension).chain([(on, -limit as f64)]);
                let scale = scale_for(limit);
                self.model.require(excess.map(|(var, n)| (var, n * scale)), Relation::AtMost, 0.0);
                if let Some(peak) = self.peak_share {
                    let share = kind.share_per_unit[dimension];
                    let shares = usage(dimension).map(|(var, n)| (var, n * share));
                    self.model.require(shares.chain([(peak, -1.0)]), Relation::AtMost, 0.0);
                }
            }
            for (dimension, pieces) in self.problem.utilisation_dimensions().zip(&curves) {
                let load = usage(dimension).map(|(var, n)| (var, n * kind.utilisation_per_unit));
                pieces.charge(&mut self.model, host, on, load.collect());
            }
        }
    }

    fn add_guests(&mut self, pool: &HostPool, host: Bin, on: Var) -> Vec<Var> {
        let (limit, start) = (&self.problem.host_type(host).limit, &self.classes.starts_with[host]);
        let mut counts = Vec::new();
        for guest in &pool.guests {
            let (group, most) = (guest.group, guest.most as f64);
            let var = self.model.add(Name("vms", guest.vm, host), Domain::Choice, most, guest.cost);
            let starting =
                start.partition_point(|&g| g <= group) - start.partition_point(|&g| g < group);
            self.model.variables[var].start = starting as f64;
            let mut shares = self.problem.shape(guest.vm).demand.iter().zip(limit);
            if shares.all(|(&demand, &limit)| demand as f64 <= SMALL_SHARE * limit as f64) {
                self.model.require([(var, 1.0), (on, -most)], Relation::AtMost, 0.0);
            }
            self.placings[group].push(Placing { var, vms: 1.0, host });
            self.counts.push((var, group, host));
            counts.push(var);
        }
        counts
    }
}
