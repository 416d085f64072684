//! Scores many assignments with SIMD, to exactly the integers that one at a time gives.
//!
//! The sums of a host are taken several to a word: the number of its VMs, and then its dimensions.

use ndarray::ArrayView2;

use crate::engine::{Bin, Problem, Score};
use crate::kernels;
use crate::kernels::{Curves, LANES, Level};
use crate::problems::placement::Placement;
use crate::problems::placement::instance::{HostRows, PackedSums};

/// With more VMs than this, the violation of one host could overflow an `i32`.
const MAX_VMS: usize = (i32::MAX as i64 / Score::BREACH / 2) as usize;

/// The most VMs times dimensions that are packed: at most 128 MiB.
const MAX_CELLS: usize = 1 << 25;

struct Scratch {
    sums: Vec<u64>,
    used: Vec<i32>,
    /// Positive for each host that is on.
    on: Vec<i32>,
    power: Vec<f32>,
}

impl HostRows {
    /// The rows, if the costs are curves and every sum fits an `i32`.
    fn new(problem: &Placement) -> Option<Self> {
        let fits = |&total: &i64| i32::try_from(total).is_ok();
        let is_too_large =
            problem.items() > MAX_VMS || problem.items() * problem.dimensions.len() > MAX_CELLS;
        if is_too_large
            || problem.costs.shares.is_some()
            || !problem.total_demand().iter().all(fits)
        {
            return None;
        }
        let limits = |dimension: usize| {
            row(problem, |kind| problem.types[kind].limit[dimension].try_into().unwrap_or(i32::MAX))
        };
        let mut curves = Curves::new(&problem.costs.table, problem.bins());
        for (host, &kind) in problem.type_of.iter().enumerate() {
            let curve = problem.costs.curves[kind];
            curves.set(host, curve.first, curve.segments, curve.segments_per_unit);
        }
        let is_flat = problem.utilisation_dimensions.is_empty();
        let flat = |kind: usize| if is_flat { problem.costs.curves[kind].idle as f32 } else { 0.0 };
        Some(Self {
            words: pack_sums(problem),
            limits: (0..problem.dimensions.len()).map(limits).collect(),
            curves,
            flat: row(problem, flat),
            always_on: row(problem, |kind| problem.types[kind].always_on.into()),
        })
    }

    fn scratch(&self) -> Scratch {
        let row = || vec![0; self.flat.len()];
        let sums = vec![0; self.flat.len()];
        Scratch { sums, used: row(), on: row(), power: self.flat.clone() }
    }

    /// The score of the hosts and spares.
    fn score(&self, problem: &Placement, assignment: &[Bin], scratch: &mut Scratch) -> Score {
        let (Scratch { sums, used, on, power }, level) = (scratch, Level::new());
        let mut violation = 0;
        power.copy_from_slice(&self.flat);
        for PackedSums { amounts, fields } in &self.words {
            sums.fill(0);
            kernels::scatter_add(assignment, amounts, sums);
            let mut shift = 0;
            for &(dimension, width) in fields {
                kernels::extract_field(level, sums, shift, width, used);
                shift += width;
                let Some(dimension) = dimension else {
                    let counts = used.iter().zip(&self.always_on);
                    on.iter_mut().zip(counts).for_each(|(on, (vms, always))| *on = vms + always);
                    continue;
                };
                let weight = problem.costs.weights[dimension];
                violation += kernels::overload(level, used, &self.limits[dimension], weight);
                if problem.utilisation_dimensions.contains(&dimension) {
                    self.curves.add_values(level, used, power);
                }
            }
        }
        let (cost, hosts_on) = kernels::sum_where_positive(level, power, on);
        Score { violation, cost } + problem.spare_score(hosts_on, |host| on[host] == 0)
    }
}

/// Lays out the VM count and then each dimension in as few words as their totals allow.
fn pack_sums(problem: &Placement) -> Vec<PackedSums> {
    let totals = problem.total_demand().into_iter().enumerate();
    let totals = totals.map(|(dimension, total)| (Some(dimension), total));
    let mut words: Vec<PackedSums> = Vec::new();
    let mut shift = u64::BITS;
    for (dimension, total) in [(None, problem.items() as i64)].into_iter().chain(totals) {
        let width = total.max(1).ilog2() + 1;
        if shift + width > u64::BITS {
            words.push(PackedSums { amounts: vec![0; problem.items()], fields: Vec::new() });
            shift = 0;
        }
        let Some(word) = words.last_mut() else { continue };
        for (vm, amount) in word.amounts.iter_mut().enumerate() {
            let shape = problem.shape(vm);
            *amount |= dimension.map_or(1, |dimension| shape.demand[dimension] as u64) << shift;
        }
        word.fields.push((dimension, width));
        shift += width;
    }
    words
}

/// A value for each host by its type, padded with zeros.
fn row<T: Clone + Default>(problem: &Placement, of_type: impl Fn(usize) -> T) -> Vec<T> {
    let mut row: Vec<_> = problem.type_of.iter().map(|&kind| of_type(kind)).collect();
    row.resize(row.len().next_multiple_of(LANES), T::default());
    row
}

impl Placement {
    pub(crate) fn score_population(&self, population: ArrayView2<Bin>, scores: &mut [Score]) {
        let rows = self.costs.rows.get_or_init(|| HostRows::new(self));
        let mut batch = rows.as_ref().map(|rows| (rows, rows.scratch()));
        let mut counts = Vec::new();
        for (member, score) in population.as_standard_layout().rows().into_iter().zip(scores) {
            let assignment = member.as_slice().unwrap_or_default();
            *score = match &mut batch {
                Some((rows, scratch)) => {
                    rows.score(self, assignment, scratch) + self.vm_scores(assignment, &mut counts)
                }
                None => self.evaluate(assignment),
            };
        }
    }
}
