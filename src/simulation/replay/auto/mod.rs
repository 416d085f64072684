//! The policy `auto`: forecasts, and a local search that pays for every migration.

mod cost_evaluator;
mod forecast;
mod governor;

use std::cmp::Ordering;

use schemars::JsonSchema;
use serde::Deserialize;

use super::{Migration, Policy, View};
use crate::engine::{Bin, Item};
use crate::math::SharedSort;
use cost_evaluator::CostEvaluator;
use forecast::Forecast;
use governor::Governor;

/// The most hosts that a VM is priced on.
const TARGETS: usize = 64;
/// How many hosts in a row may fail to be worth emptying before no more are tried.
const FAILURES: usize = 6;

/// Lowers the sum of power, overload and migrations, by the forecast of each VM's demand.
#[derive(Clone, Debug, Deserialize, JsonSchema)]
#[serde(default)]
pub struct Auto {
    /// The share of active host time that may be overloaded.
    #[schemars(range(min = 0.0001, max = 0.5))]
    pub overload: f64,
    /// What a migration costs, in seconds of an average host's peak power.
    #[schemars(range(min = 0, max = 1_000_000))]
    pub migration_price: f64,
    /// The seconds for which a forecast is trusted.
    #[schemars(range(min = 0, max = 1_000_000))]
    pub horizon: f64,
    #[serde(skip)]
    forecast: Forecast,
    #[serde(skip)]
    governor: Governor,
}

impl Default for Auto {
    fn default() -> Self {
        Self {
            overload: 0.043,
            migration_price: 5.0,
            horizon: 3600.0,
            forecast: Forecast::default(),
            governor: Governor::default(),
        }
    }
}

impl Policy for Auto {
    fn decide(&mut self, view: &View) -> Vec<Migration> {
        let demands = self.forecast.update(view);
        let price = self.governor.price(view, self.overload);
        let mut evaluator =
            CostEvaluator::new(self.horizon, self.migration_price, price, view, &demands);
        let all = evaluator.by_size((0..demands.len()).collect());
        while open_a_host(&mut evaluator, &all) {}
        empty_hosts(&mut evaluator, view.histories.first().map_or(0, |history| history.len()));
        // The second pass also finds better places for the VMs that move anyway.
        for _ in 0..2 {
            let on = evaluator.hosts_on();
            for &vm in &all {
                if evaluator.is_restless(vm)
                    && let Some((to, ..0.0)) = evaluator.best_move(vm, near(&on, vm))
                {
                    evaluator.apply_improving_move(vm, to);
                }
            }
        }
        evaluator.migrations()
    }
}

/// All `hosts` or, if they are many, some that are spread over them and differ from VM to VM.
fn near(hosts: &[Bin], vm: Item) -> impl Iterator<Item = Bin> + Clone {
    let stride = hosts.len().div_ceil(TARGETS).max(1);
    hosts.iter().copied().skip(vm % stride).step_by(stride)
}

/// Empties the hosts that do the least work for their power, as long as that pays. Rules or
/// failover may keep the first ones on for good, so a second search starts among the others, at an
/// offset that advances with `tick`.
fn empty_hosts(evaluator: &mut CostEvaluator, tick: usize) {
    let mut on = evaluator.hosts_on();
    on.sort_by_comparator(|&a, &b| {
        evaluator.merit(a).partial_cmp(&evaluator.merit(b)).unwrap_or(Ordering::Equal)
    });
    let untried = &on[empty_in_order(evaluator, &on, &on, FAILURES)..];
    if let Some(offset) = tick.checked_rem(untried.len()) {
        empty_in_order(evaluator, &untried[offset..], &on, 1);
    }
}

/// Tries to empty each of `sources` into the hosts that are `on`, until `max_failures` attempts in
/// a row have failed. Returns the number of sources that it has passed.
fn empty_in_order(
    evaluator: &mut CostEvaluator,
    sources: &[Bin],
    on: &[Bin],
    max_failures: usize,
) -> usize {
    let mut failures = 0;
    for (index, &host) in sources.iter().enumerate() {
        if !evaluator.may_empty(host) {
            continue;
        }
        let vms = evaluator.by_size(evaluator.residents(host).to_vec());
        let others: Vec<_> =
            on.iter().copied().filter(|&to| to != host && evaluator.is_on(to)).collect();
        let is_emptied = evaluator.attempt(|evaluator| {
            vms.iter().all(|&vm| {
                evaluator
                    .best_move(vm, near(&others, vm))
                    .map(|(to, _)| evaluator.shift(vm, to))
                    .is_some()
            })
        });
        failures = if is_emptied { 0 } else { failures + 1 };
        if failures == max_failures {
            return index + 1;
        }
    }
    sources.len()
}

/// Tries an empty host of each kind, the most efficient first, and fills it with the VMs whose
/// hosts gain most. Says whether one was worth it.
fn open_a_host(evaluator: &mut CostEvaluator, all: &[Item]) -> bool {
    evaluator.spares().into_iter().any(|host| {
        evaluator.attempt(|evaluator| {
            let mut gains: Vec<_> = all
                .iter()
                .filter_map(|&vm| Some((evaluator.change_if_on(vm, host)?, vm)))
                .filter(|gain| gain.0 < 0.0)
                .collect();
            gains.sort_by_scalar(|entry| entry.0);
            for (_, vm) in gains {
                if evaluator.change_if_on(vm, host).is_some_and(|change| change < 0.0) {
                    evaluator.shift(vm, host);
                }
            }
            true
        })
    })
}
