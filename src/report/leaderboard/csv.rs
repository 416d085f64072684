//! A leaderboard as tidy data: one figure a row, at full precision.

use super::table::name;
use crate::leaderboard::{Board, Caveats, Comparison, Matching, Row, Standing, Standings};
use crate::report::text::defuse;

const HEADER: [&str; 7] = ["table", "set", "instance", "entrant", "against", "measure", "value"];

/// Every figure of the tables. Gaps are shares, times are seconds, and a missing figure has no row.
pub fn csv(standings: &Standings) -> String {
    let mut sheet = Sheet { standings, set: "", writer: csv::Writer::from_writer(Vec::new()) };
    sheet.write(HEADER);
    standings.boards.iter().for_each(|board| sheet.board(board));
    let bytes = sheet.writer.into_inner().expect("memory takes any write");
    String::from_utf8(bytes).expect("only text was written")
}

struct Sheet<'a> {
    standings: &'a Standings,
    set: &'a str,
    writer: csv::Writer<Vec<u8>>,
}

impl<'a> Sheet<'a> {
    fn board(&mut self, board: &'a Board) {
        self.set = &board.name;
        let test = board.friedman.as_ref();
        let figures = [
            ("instances", count(board.instances)),
            ("left_out", count(board.left_out)),
            ("friedman_statistic", test.map(|test| test.statistic)),
            ("friedman_p", test.map(|test| test.p)),
            ("critical_difference", test.map(|test| test.critical_difference)),
        ];
        self.add("set", "", &[], &figures);
        board.standings.iter().for_each(|standing| self.standing(standing));
        board.matchings.iter().for_each(|matching| self.matching(matching));
        board.comparisons.iter().for_each(|pair| self.pair(pair));
        board.rows.iter().for_each(|row| self.instance(row, &board.standings));
    }

    fn standing(&mut self, standing: &Standing) {
        let figures = [
            ("mean_rank", Some(standing.mean_rank)),
            ("wins", count(standing.wins)),
            ("runs", count(standing.runs)),
            ("proofs", count(standing.proofs)),
            ("failures", count(standing.failures)),
            ("reached", count(standing.reached)),
            ("time_to_target", standing.time_to_target),
            ("mean_seconds", Some(standing.seconds)),
        ];
        self.add("standings", "", &[standing.entrant], &figures);
        self.add("standings", "", &[standing.entrant], &list_caveats(standing.caveats));
        let gaps =
            [("gap_to_bound", &standing.gap_to_bound), ("gap_to_best", &standing.gap_to_best)];
        for (table, spread) in gaps {
            let Some(spread) = spread else { continue };
            let [low, high] = spread.interval.map_or([None; 2], |ends| ends.map(Some));
            let mut figures = vec![("mean", Some(spread.mean)), ("low", low), ("high", high)];
            let quartiles = ["min", "q1", "median", "q3", "max"].into_iter();
            figures.extend(quartiles.zip(spread.quartiles.map(Some)));
            self.add(table, "", &[standing.entrant], &figures);
        }
    }

    fn matching(&mut self, matching: &Matching) {
        let figures = [
            ("instances", count(matching.seconds.len())),
            ("matched", count(matching.matched())),
            ("median", matching.percentile(50)),
            ("p90", matching.percentile(90)),
            ("worst", matching.percentile(100)),
            ("within_hundredth", matching.within_hundredth.and_then(count)),
        ];
        self.add("matching", "", &[matching.entrant], &figures);
    }

    fn pair(&mut self, pair: &Comparison) {
        let mut figures = vec![("p", Some(pair.p)), ("effect", Some(pair.effect))];
        figures.extend(["better", "level", "worse"].into_iter().zip(pair.record.map(count)));
        if pair.seed_record != [0; 3] {
            let measures = ["seeds_better", "seeds_level", "seeds_worse"];
            figures.extend(measures.into_iter().zip(pair.seed_record.map(count)));
        }
        self.add("pairs", "", &pair.entrants, &figures);
    }

    fn instance(&mut self, row: &Row, standings: &[Standing]) {
        let references = [("bound", row.bound), ("best_known", row.best_known)];
        self.add("instances", &row.instance, &[], &references);
        for (cell, standing) in row.cells.iter().zip(standings).filter(|(cell, _)| cell.runs > 0) {
            let figures = [
                ("objective", cell.mean),
                ("runs", count(cell.runs)),
                ("failures", count(cell.failures)),
                ("standard_deviation", cell.standard_deviation),
                ("best", cell.best),
                ("p_against_best", cell.p_against_best),
            ];
            self.add("instances", &row.instance, &[standing.entrant], &figures);
            self.add("instances", &row.instance, &[standing.entrant], &list_caveats(cell.caveats));
        }
    }

    fn add(&mut self, table: &str, instance: &str, who: &[usize], figures: &[(&str, Option<f64>)]) {
        let all = self.standings;
        let [entrant, against] = [0, 1].map(|at| who.get(at).map_or("", |&it| name(all, it)));
        let [set, instance, entrant, against] = [self.set, instance, entrant, against].map(defuse);
        for &(measure, value) in figures {
            let Some(value) = value else { continue };
            let is_tiny = value != 0.0 && value.abs() < 1e-6;
            let value = if is_tiny { format!("{value:e}") } else { value.to_string() };
            self.write([table, &set, &instance, &entrant, &against, measure, &value]);
        }
    }

    fn write(&mut self, record: [&str; HEADER.len()]) {
        self.writer.write_record(record).expect("memory takes any write of equal records");
    }
}

/// A count of zero has no row.
fn list_caveats(caveats: Caveats) -> [(&'static str, Option<f64>); 3] {
    [
        ("returned_start", caveats.returned_start),
        ("unreported_evaluations", caveats.unreported_evaluations),
        ("excess_evaluations", caveats.excess_evaluations),
    ]
    .map(|(measure, run_count)| (measure, count(run_count).filter(|_| run_count > 0)))
}

fn count(count: usize) -> Option<f64> {
    Some(count as f64)
}
