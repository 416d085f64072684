//! What a leaderboard shows, whatever its format.

use super::caveats::describe_caveats;
use super::instance_tables::{build_mean_table, build_seed_table};
use super::table::{Entry, Table, Topic, duration, gap, headers, name, probability};
use crate::leaderboard::{
    Board, Comparison, Matching, SIGNIFICANCE_LEVEL, Spread, Standing, Standings,
};
use crate::report::printable;
use crate::report::text::number;

/// The table of who took part.
pub fn entrants(all: &Standings) -> Table {
    let row = |(name, solver): &(String, String)| vec![Entry::text(name), Entry::text(solver)];
    let mut table = Table {
        topic: Topic::Entrants,
        caption: "Entrants".to_owned(),
        note: String::new(),
        headers: headers(&["Entrant", "Solver"]),
        rows: all.entrants.iter().map(row).collect(),
    };
    let has_unequal_budgets = all.budgets.iter().any(|budget| *budget != all.budgets[0]);
    if has_unequal_budgets && all.budgets.len() == all.entrants.len() {
        table.push_column("Budget", all.budgets.iter().map(|budget| Entry::text(budget)));
    }
    table
}

/// Those of a board's tables that have rows: standings, matching times, pairs, instances, seeds.
pub fn tables(all: &Standings, board: &Board) -> Vec<Table> {
    let tables = [standings, matching, pairs, build_mean_table, build_seed_table]
        .map(|table| table(all, board));
    tables.into_iter().filter(|table| !table.rows.is_empty()).collect()
}

fn standings(all: &Standings, board: &Board) -> Table {
    let mean = |spread: &Option<Spread>| Entry::number(spread.as_ref().map(|it| it.mean), gap);
    let row = |standing: &Standing| {
        let leads = standing.mean_rank == board.standings[0].mean_rank;
        let interval = standing.gap_to_best.as_ref().and_then(|spread| spread.interval);
        let margin = interval.map(|[low, high]| (high - low) / 2.0);
        vec![
            Entry::text(name(all, standing.entrant)).strong_if(leads),
            Entry::number(Some(standing.mean_rank), |rank| format!("{rank:.2}")).strong_if(leads),
            Entry::count(standing.wins),
            mean(&standing.gap_to_bound),
            mean(&standing.gap_to_best),
            Entry::number(margin, |margin| format!("±{}", gap(margin))),
            Entry::count(standing.proofs),
            Entry::count(standing.failures),
            Entry::share(standing.reached, standing.runs),
            Entry::number(standing.time_to_target, duration),
            Entry::number(Some(standing.seconds), duration),
        ]
    };
    let mut table = Table {
        topic: Topic::Standings,
        caption: "Standings".to_owned(),
        note: standings_note(all, board),
        headers: headers(&[
            "Entrant",
            "Mean rank",
            "Wins",
            "Gap to bound",
            "Gap to best",
            "95% interval",
            "Proved",
            "Failed",
            "On target",
            "Time to target",
            "Mean time",
        ]),
        rows: board.standings.iter().map(row).collect(),
    };
    let caveats = board.standings.iter().map(|standing| describe_caveats(standing).join("; "));
    if caveats.clone().any(|text| !text.is_empty()) {
        table.push_column("Marked runs", caveats.map(|text| Entry::text(&text)));
    }
    table
}

fn standings_note(all: &Standings, board: &Board) -> String {
    let plural = if board.instances == 1 { "" } else { "s" };
    let mut note = format!("{} instance{plural}", board.instances);
    if board.left_out > 0 {
        note += &format!(", leaving out {} that not every entrant ran", board.left_out);
    }
    if !board.absent.is_empty() {
        let names: Vec<_> = board.absent.iter().map(|&entrant| name(all, entrant)).collect();
        note += &format!(". Not compared, for lack of runs: {}", printable(&names.join(", ")));
    }
    note += &match all.target {
        0.0 => ". The target is the best known value.".to_owned(),
        share => format!(". The target is {}% above the best known value.", number(100.0 * share)),
    };
    if let Some(test) = &board.friedman {
        note += &format!(
            " Friedman's statistic is {:.2} (p-value {}), and mean ranks more than {:.2} apart \
             differ at the 5% level.",
            test.statistic,
            probability(test.p),
            test.critical_difference
        );
    }
    note
}

fn matching(all: &Standings, board: &Board) -> Table {
    let row = |matching: &Matching| {
        let count = matching.seconds.len();
        let time = |percent| Entry::number(matching.percentile(percent), duration);
        let soon = matching.within_hundredth.map(|soon| Entry::share(soon, count));
        vec![
            Entry::text(name(all, matching.entrant)),
            Entry::share(matching.matched(), count),
            time(50),
            time(90),
            time(100),
            soon.unwrap_or_else(|| Entry::number(None, duration)),
        ]
    };
    Table {
        topic: Topic::Matching,
        caption: "Time to match the best outside entrant".to_owned(),
        note: "How soon an entrant held an answer as good as the best outside entrant's final \
               one, over the instances that an outside entrant answered."
            .to_owned(),
        headers: headers(&[
            "Entrant",
            "Matched",
            "Median",
            "90th percentile",
            "Worst",
            "In 1/100 of its time limit",
        ]),
        rows: board.matchings.iter().map(row).collect(),
    }
}

fn pairs(all: &Standings, board: &Board) -> Table {
    let row = |pair: &Comparison| {
        let names = pair.entrants.map(|entrant| Entry::text(name(all, entrant)));
        let p = Entry::number(Some(pair.p), probability).strong_if(pair.p < SIGNIFICANCE_LEVEL);
        let effect = Entry::number(Some(pair.effect), |effect| format!("{effect:.2}"));
        names.into_iter().chain(pair.record.map(Entry::count)).chain([p, effect]).collect()
    };
    let mut table = Table {
        topic: Topic::Pairs,
        caption: "Pairwise tests".to_owned(),
        note: "Wilcoxon's signed-rank test over the instances, with Holm's correction; p-values \
               under 0.05 are bold. An effect of 1 means that the entrant is better wherever the \
               two differ."
            .to_owned(),
        headers: headers(&["Entrant", "Against", "Better", "Level", "Worse", "p-value", "Effect"]),
        rows: board.comparisons.iter().map(row).collect(),
    };
    let records = board.comparisons.iter().map(|pair| pair.seed_record);
    if records.clone().any(|record| record != [0; 3]) {
        let format_record = |[better, equal, worse]: [usize; 3]| {
            Entry::keyed(better as f64 - worse as f64, format!("{better}/{equal}/{worse}"))
        };
        table.push_column("Over seeds", records.map(format_record));
        table.note += " The last column counts the instances on which it is better, not different \
                       and worse by the Mann-Whitney test over the seeds at the 5% level.";
    }
    table
}
