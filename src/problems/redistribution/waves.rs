//! Packs a safe sequence of moves into few waves.

use std::cmp::Reverse;
use std::collections::VecDeque;

use rustc_hash::FxHashMap;

use super::capacity_scope::CapacityScope;
use super::model::Redistribution;
use super::plan::Hop;
use super::transient_usage::TransientUsage;
use crate::engine::Problem;
use crate::math::SharedSort;

/// An earlier move, and how many waves at least a later one must lie behind it.
type Lead = (usize, usize);

/// Puts each move in the first wave that its leads and `per_host` allow. Those with the longest
/// chain behind them, or on the busiest hosts, choose first.
/// `usage` is that before the first of `hops`.
pub(crate) fn pack_waves(
    problem: &Redistribution,
    usage: TransientUsage,
    hops: &[Hop],
) -> Vec<Vec<Hop>> {
    let leads = leads(usage, hops);
    let per_host = problem.origins().terms.per_host;
    let mut work = vec![0usize; problem.bins()];
    hops.iter().flat_map(|hop| [hop.from, hop.to]).for_each(|host| work[host] += 1);
    let mut urgency: Vec<_> = hops.iter().map(|hop| work[hop.from].max(work[hop.to])).collect();
    for (index, leads) in leads.iter().enumerate().rev() {
        for &(lead, lag) in leads {
            urgency[lead] = urgency[lead].max(urgency[index] + lag * per_host.min(hops.len()));
        }
    }
    let mut order: Vec<_> = (0..hops.len()).collect();
    order.sort_by_scalar(|&index| Reverse(urgency[index]));

    let (mut waves, mut wave_of) = (Vec::new(), vec![0; hops.len()]);
    let (mut busy, mut first_free) = (FxHashMap::default(), vec![0; problem.bins()]);
    for index in order {
        let ends = [hops[index].from, hops[index].to];
        let behind = leads[index].iter().map(|&(lead, lag)| wave_of[lead] + lag);
        let mut wave = behind.chain(ends.map(|host| first_free[host])).max().unwrap_or(0);
        while ends.iter().any(|&host| busy.get(&(host, wave)) == Some(&per_host)) {
            wave += 1;
        }
        for host in ends {
            *busy.entry((host, wave)).or_insert(0) += 1;
            while busy.get(&(host, first_free[host])) == Some(&per_host) {
                first_free[host] += 1;
            }
        }
        waves.resize_with(waves.len().max(wave + 1), Vec::new);
        waves[wave].push(hops[index]);
        wave_of[index] = wave;
    }
    waves
}

/// What each move must wait for: its VM's previous move, and as many of the departures from each
/// scope as make room for it and for all that arrive there earlier in the sequence.
fn leads(mut usage: TransientUsage, hops: &[Hop]) -> Vec<Vec<Lead>> {
    let mut departures = FxHashMap::<CapacityScope, VecDeque<usize>>::default();
    let (mut last_of_vm, mut last_to_wait) = (FxHashMap::default(), FxHashMap::default());
    let leads_of = |(index, &hop): (usize, &Hop)| {
        let mut leads = Vec::from_iter(last_of_vm.insert(hop.vm, index).map(|lead| (lead, 1)));
        for scope in usage.entered(hop) {
            // The room that an earlier arrival waited for is not there any sooner for this one.
            leads.extend(last_to_wait.get(&scope).map(|&lead| (lead, 0)));
            while !usage.has_room(scope, hop.vm)
                && let Some(lead) = departures.get_mut(&scope).and_then(VecDeque::pop_front)
            {
                usage.add(scope, hops[lead].vm, -1);
                leads.push((lead, 1));
                last_to_wait.insert(scope, index);
            }
        }
        usage.begin(hop);
        usage.vacated(hop).for_each(|scope| departures.entry(scope).or_default().push_back(index));
        leads
    };
    hops.iter().enumerate().map(leads_of).collect()
}
