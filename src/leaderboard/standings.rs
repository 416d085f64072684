//! What a log of runs shows. Gaps are shares: 0.01 is 1% above the value compared with.

use super::Caveats;

/// A p-value below this is significant.
pub(crate) const SIGNIFICANCE_LEVEL: f64 = 0.05;

/// All that a leaderboard says.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Standings {
    /// The suite's title.
    pub title: String,
    /// Plain text to show below the title. Blank lines separate its paragraphs.
    pub description: String,
    /// How the runs were made, as labels and their text: budget, threads, seeds, machine, version.
    pub method: Vec<(&'static str, String)>,
    /// The share above the best known value that counts as reaching the target.
    pub target: f64,
    /// Each entrant's name, and its solver with any parameters. Indices elsewhere refer to this.
    pub entrants: Vec<(String, String)>,
    /// Each entrant's budget, in words.
    pub budgets: Vec<String>,
    /// One board for each set of instances. If there are several, a board for all of them comes
    /// first, then one for each problem that spans several sets, if there are several problems.
    pub boards: Vec<Board>,
}

/// The comparison on one set of instances.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Board {
    /// The set's name.
    pub name: String,
    /// The entrants that ran on it, by rising mean rank.
    pub standings: Vec<Standing>,
    /// The instances. Empty on a board for several sets, which would only repeat them.
    pub rows: Vec<Row>,
    /// The number of instances compared: those on which all of the board's entrants ran.
    pub instances: usize,
    /// The number of other instances.
    pub left_out: usize,
    /// The entrants that ran on too few of the instances to be compared.
    pub absent: Vec<usize>,
    /// Whether the entrants differ at all, where there are enough of them and of instances to ask.
    pub friedman: Option<Friedman>,
    /// Each pair of entrants.
    pub comparisons: Vec<Comparison>,
    /// How soon each built-in entrant matches the outside ones, if there are any.
    pub matchings: Vec<Matching>,
}

/// One entrant on one board.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Standing {
    /// The entrant's index.
    pub entrant: usize,
    /// Its runs.
    pub runs: usize,
    /// Those that have no objective.
    pub failures: usize,
    /// Those that proved their answer optimal.
    pub proofs: usize,
    /// Those that the tables mark.
    pub caveats: Caveats,
    /// The instances on which no entrant did better.
    pub wins: usize,
    /// Its rank among the entrants, from 1, averaged over instances.
    pub mean_rank: f64,
    /// Its gaps to the best bound, over the instances on which it has an objective.
    pub gap_to_bound: Option<Spread>,
    /// Its gaps to the best known value.
    pub gap_to_best: Option<Spread>,
    /// The runs that reached the target.
    pub reached: usize,
    /// The median seconds to the target, if more than half the runs reached it.
    pub time_to_target: Option<f64>,
    /// The mean seconds of a run.
    pub seconds: f64,
    /// Its median gap to the bound against seconds.
    pub convergence: Curve,
    /// The same against evaluations. Empty unless most of its runs have counts.
    pub convergence_by_evaluations: Curve,
    /// The share of instances within each factor of the best entrant (Dolan and Moré 2002).
    pub profile: Curve,
}

/// The corners of a step function, from left to right, thinned to what a chart can show.
pub type Curve = Vec<[f64; 2]>;

/// A summary of some numbers.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Spread {
    /// The mean.
    pub mean: f64,
    /// The 95% confidence interval of the mean, given two numbers or more.
    pub interval: Option<[f64; 2]>,
    /// The least, the three quartiles and the greatest.
    pub quartiles: [f64; 5],
}

/// One instance.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Row {
    /// Its name.
    pub instance: String,
    /// The unit of its objective.
    pub unit: String,
    /// The best bound, from the suite's table or any run.
    pub bound: Option<f64>,
    /// The best known value: the suite's, or else the best of any run.
    pub best_known: Option<f64>,
    /// Each entrant's result, in the order of the board's standings.
    pub cells: Vec<Cell>,
}

/// One entrant on one instance, over all seeds.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Cell {
    /// The mean objective of the runs that have one.
    pub mean: Option<f64>,
    /// The sample standard deviation of those objectives, given two or more.
    pub standard_deviation: Option<f64>,
    /// The lowest of them.
    pub best: Option<f64>,
    /// The two-sided p-value of the Mann-Whitney test over the seeds against the best entrant on
    /// the instance, without correction. `None` for that entrant, or with fewer than two seeds.
    pub p_against_best: Option<f64>,
    /// The runs that the tables mark.
    pub caveats: Caveats,
    /// Its runs. There are none where a campaign is partial.
    pub runs: usize,
    /// The runs that have no objective.
    pub failures: usize,
    /// Whether no entrant did better.
    pub is_best: bool,
}

/// Friedman's test, corrected for ties.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Friedman {
    /// The χ² statistic.
    pub statistic: f64,
    /// Its p-value.
    pub p: f64,
    /// Nemenyi's critical difference of mean ranks at the 5% level.
    pub critical_difference: f64,
}

/// Two entrants, by Wilcoxon's signed-rank test over the instances.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Comparison {
    /// Their indices, the one with the lower mean rank first.
    pub entrants: [usize; 2],
    /// The instances on which the first is better, level and worse.
    pub record: [usize; 3],
    /// The instances on which the first is better, not different and worse by the Mann-Whitney
    /// test over the seeds at the 5% level. Those with fewer than two seeds are not counted.
    pub seed_record: [usize; 3],
    /// The two-sided p-value, after Holm's correction over the board's pairs.
    pub p: f64,
    /// The rank-biserial correlation: 1 if the first is always better, -1 if always worse.
    pub effect: f64,
}

/// How soon a built-in entrant matches the final answer of the best outside one.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Matching {
    /// The entrant's index.
    pub entrant: usize,
    /// The seconds that it took on each instance where an outside entrant has an answer, in rising
    /// order. Infinite where it never did.
    pub seconds: Vec<f64>,
    /// The instances matched within a hundredth of the outside entrant's time limit, if every
    /// outside entrant had one.
    pub within_hundredth: Option<usize>,
}

impl Matching {
    /// The number of instances that were matched at all.
    pub fn matched(&self) -> usize {
        self.seconds.partition_point(|seconds| seconds.is_finite())
    }

    /// The least time within which `percent` of the instances were matched.
    pub fn percentile(&self, percent: usize) -> Option<f64> {
        let count = (percent * self.seconds.len()).div_ceil(100);
        self.seconds.get(count.saturating_sub(1)).copied()
    }
}
