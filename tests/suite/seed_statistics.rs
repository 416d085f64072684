//! Statistics over seeds, marked runs, and the tables and plots of a large leaderboard.

use proptest::prelude::*;
use wattpack::leaderboard::{Cell, Run, Standings};
use wattpack::report::leaderboard::{csv, latex, markdown};

use crate::support::runs::{build_large_campaign, run};

/// The standings of entrants `a` and `b` on one instance, with one seed for each objective.
fn compare_objectives(first: &[Option<f64>], second: &[Option<f64>]) -> Standings {
    let mut runs = Vec::new();
    for (entrant, objectives) in [("a", first), ("b", second)] {
        runs.extend(
            (1..).zip(objectives).map(|(seed, &value)| Run { seed, ..run(entrant, 0, value) }),
        );
    }
    Standings::of("", &runs, 0.0)
}

fn convert_objectives(values: impl IntoIterator<Item = u32>) -> Vec<Option<f64>> {
    values.into_iter().map(|value| Some(f64::from(value))).collect()
}

fn get_second_ranked_cell(standings: &Standings) -> &Cell {
    &standings.boards[0].rows[0].cells[1]
}

#[test]
fn exact_statistics_over_seeds_agree_with_scipy() {
    let standings = compare_objectives(
        &convert_objectives([1, 2, 3, 5, 8]),
        &convert_objectives([4, 6, 7, 9, 10, 11]),
    );
    let cell = get_second_ranked_cell(&standings);
    assert!((cell.p_against_best.unwrap() - 0.051_948_051_948).abs() < 1e-11);
    assert!((cell.standard_deviation.unwrap() - 2.639_444_385_977).abs() < 1e-11);
    assert_eq!(standings.boards[0].comparisons[0].seed_record, [0, 1, 0]);
    let page = markdown(&standings);
    assert!(page.contains("| i0 | a | **3.8** | 2.77 | 1 | - |"), "{page}");
    assert!(page.contains("| i0 | b | 7.833333 | 2.64 | 4 | 0.0519 |"), "{page}");
    assert!(csv(&standings).contains("instances,set,i0,b,,best,4\n"));
}

#[test]
fn normal_approximation_with_ties_agrees_with_scipy() {
    let first = convert_objectives((0..30).map(|index| 100 + index * 7 % 11));
    let second = convert_objectives((0..25).map(|index| 102 + index * 5 % 13));
    let standings = compare_objectives(&first, &second);
    let p = get_second_ranked_cell(&standings).p_against_best.unwrap();
    assert!((p - 0.010_475_725_432).abs() < 1e-9, "{p}");
    assert_eq!(standings.boards[0].comparisons[0].seed_record, [1, 0, 0]);
}

#[test]
fn single_seed_has_no_deviation_or_test() {
    let standings = compare_objectives(&[Some(1.0)], &[Some(2.0)]);
    let cell = get_second_ranked_cell(&standings);
    assert_eq!((cell.best, cell.standard_deviation, cell.p_against_best), (Some(2.0), None, None));
}

/// Twice the distance of Mann-Whitney's U from its mean, for the sample that `mask` selects.
fn compute_u_deviation(values: &[Option<u32>], mask: u32) -> i32 {
    let get_key = |index: usize| values[index].unwrap_or(u32::MAX);
    let (first, second): (Vec<_>, Vec<_>) =
        (0..values.len()).partition(|index| mask >> index & 1 == 1);
    let signs =
        first.iter().flat_map(|&a| second.iter().map(move |&b| get_key(a).cmp(&get_key(b)) as i32));
    signs.sum::<i32>().abs()
}

proptest! {
    #![proptest_config(ProptestConfig {
        cases: 64,
        rng_seed: proptest::test_runner::RngSeed::Fixed(1),
        failure_persistence: None,
        ..ProptestConfig::default()
    })]

    #[test]
    fn exact_p_matches_enumeration_with_ties_and_failures(
        values in prop::collection::vec(prop::option::weighted(0.8, 1..5_u32), 7..11),
        first_count in 2..6_usize,
    ) {
        let observed = compute_u_deviation(&values, (1 << first_count) - 1);
        let masks = (0..1_u32 << values.len()).filter(|mask| mask.count_ones() as usize == first_count);
        let extreme_masks = masks.clone().filter(|&mask| compute_u_deviation(&values, mask) >= observed);
        let expected = extreme_masks.count() as f64 / masks.count() as f64;
        let objectives: Vec<_> = values.iter().map(|value| value.map(f64::from)).collect();
        let standings = compare_objectives(&objectives[..first_count], &objectives[first_count..]);
        let p = standings.boards[0].rows[0].cells.iter().find_map(|cell| cell.p_against_best);
        prop_assert_eq!(p, Some(expected));
    }
}

#[test]
fn tables_mark_unimproved_starts_and_invalid_evaluation_counts() {
    let build_outside_run = |entrant, evaluations| Run {
        outside: true,
        evaluation_limit: Some(100),
        evaluations,
        ..run(entrant, 0, 7.0)
    };
    let runs = [
        Run { returned_start: true, ..run("ilp", 0, 7.0) },
        Run { seed: 1, ..run("ilp", 0, 7.0) },
        build_outside_run("unreported", None),
        build_outside_run("excess", Some(101)),
        build_outside_run("valid", Some(100)),
    ];
    let standings = Standings::of("", &runs, 0.0);
    let page = markdown(&standings);
    for expected in [
        "| § start not improved in 1/2 |",
        "| † no evaluation count in 1/1 |",
        "| ‡ over the evaluation budget in 1/1 |",
        "| **7 ‡** | **7 §** | **7 †** | **7** |",
        "| valid | auto | 100 evaluations a run |",
    ] {
        assert!(page.contains(expected), "{expected} is not in\n{page}");
    }
    assert!(csv(&standings).contains("standings,set,,ilp,,returned_start,1\n"));
    assert!(latex(&standings).contains(r"\textbf{7 $\ddagger$}"));
}

#[test]
fn each_problem_has_a_board_of_the_entrants_that_ran_all_its_sets() {
    let standings = Standings::of("", &build_large_campaign(), 0.0);
    let merged = standings.boards.iter().filter(|board| board.rows.is_empty());
    let sizes: Vec<_> =
        merged.map(|board| (&*board.name, board.standings.len(), board.instances)).collect();
    let expected = [
        ("All sets", 13, 24),
        ("All mapping sets", 13, 8),
        ("All placement sets", 16, 8),
        ("All redistribution sets", 13, 8),
    ];
    assert_eq!(sizes, expected);
}

#[test]
fn large_markdown_page_has_narrow_tables_and_collapsed_details() {
    let page = markdown(&Standings::of("", &build_large_campaign(), 0.0));
    assert!(page.lines().all(|line| line.matches(" | ").count() < 12));
    let (summary, details) = page.split_once("## Details").unwrap();
    assert!(summary.contains("## Overview") && summary.contains("| solver-15 | - | - | - | - |"));
    assert_eq!(details.matches("### Pairwise tests").count(), 4);
    assert_eq!(details.matches("<details>").count(), 4 + 12);
}

#[test]
fn description_is_escaped_text_and_indented_code() {
    let description = "1. <b>\r\n  two\n\n\n    make *all*\n\n- three".to_owned();
    let page = markdown(&Standings { description, ..Standings::of("T", &[], 0.0) });
    let expected = "# T\n\n1\\. \\<b\\> two\n\n    make *all*\n\n\\- three\n\n## Method";
    assert!(page.starts_with(expected), "{page}");
}

#[cfg(feature = "html")]
#[test]
fn each_plot_is_an_svg_file_with_a_distinct_name_and_a_legend() {
    const LONG_NAME: &str = "genetic population=200 repair=0";
    let mut runs = build_large_campaign();
    for run in &mut runs {
        run.set = run.set.replace("mapping-0", "../A b").replace("mapping-1", "a_B");
        run.entrant = run.entrant.replace("solver-12", LONG_NAME);
    }
    let plots = wattpack::report::leaderboard::render_plots(&Standings::of("", &runs, 0.0));
    let plots = std::collections::BTreeMap::from_iter(plots);
    assert_eq!(plots.len(), 16 * 6);
    assert!(plots.contains_key("a-b_ranks.svg") && plots.contains_key("a-b-2_ranks.svg"));
    for (name, svg) in &plots {
        let document = roxmltree::Document::parse(svg).unwrap();
        let texts = document.descendants().filter(|node| node.has_tag_name("text"));
        assert!(texts.filter_map(|node| node.text()).any(|text| text == LONG_NAME), "{name}");
        assert!(!svg.contains("var(") && !svg.contains("NaN"), "{name}");
    }
}

#[test]
#[ignore = "needs pdflatex; .ci/run runs it"]
fn latex_compiles_with_special_characters_and_distinct_labels() {
    let ascii = String::from_iter(' '..='~');
    let latin = String::from_iter('\u{a0}'..='ſ');
    let names =
        [&ascii, &latin, "[a]", "*a", "a", "A", "α≥ω", "λόγος", "焼き🙂\n\u{301}", "–—‘’“”…€!`?`"];
    let mut runs = build_large_campaign();
    for name in names {
        for index in 0..50 {
            let instance = format!("{name}{index}");
            runs.push(Run { set: name.to_owned(), instance, ..run(name, index, -1e-9) });
        }
    }
    let directory = tempfile::tempdir().unwrap();
    std::fs::write(directory.path().join("tables.tex"), latex(&Standings::of(&ascii, &runs, 0.0)))
        .unwrap();
    let paper = r"\documentclass{article}\usepackage{booktabs,graphicx}\begin{document}
        \listoftables \ref{tab:entrants} \ref{tab:overview} \ref{tab:pairs:all-mapping-sets}
        \ref{tab:seeds:mapping-0} \ref{tab:instances:a-2:2} \input{tables}\end{document}";
    std::fs::write(directory.path().join("paper.tex"), paper).unwrap();
    let mut log = String::new();
    // The second pass reads the labels and the list of tables.
    for _ in 0..2 {
        let mut command = std::process::Command::new("pdflatex");
        command.args(["-interaction=nonstopmode", "-halt-on-error", "paper.tex"]);
        let output = command.current_dir(&directory).output().unwrap();
        log = String::from_utf8_lossy(&output.stdout).into_owned();
        assert!(output.status.success(), "{log}");
    }
    for warning in ["multiply defined", "undefined", "Float too large"] {
        assert!(!log.contains(warning), "{warning} in\n{log}");
    }
}
