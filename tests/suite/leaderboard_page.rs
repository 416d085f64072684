//! The leaderboard's web page and chart, from made-up runs.

use roxmltree::Document;
use wattpack::leaderboard::{End, Run, Standings};
use wattpack::report::leaderboard::{chart, html};

const FIGURES: [&str; 4] = ["Convergence", "Performance profile", "Final gaps", "Mean ranks"];

/// Runs on `instances` with a bound of 100, on all of which each entrant ends at its objective.
fn runs(set: &str, instances: usize, entrants: &[(&str, Option<f64>)]) -> Vec<Run> {
    let run = |instance: usize, &(entrant, objective): &(&str, Option<f64>)| Run {
        set: set.to_owned(),
        instance: format!("{set}-{instance}"),
        entrant: entrant.to_owned(),
        solver: entrant.to_owned(),
        end: if objective.is_some() { End::Feasible } else { End::Failed },
        objective,
        bound: Some(100.0),
        seconds: 1.0,
        trace: objective.map_or(Vec::new(), |last| vec![[0.0, 2.0 * last], [0.5, last]]),
        ..Run::default()
    };
    (0..instances).flat_map(|n| entrants.iter().map(move |entrant| run(n, entrant))).collect()
}

fn three(set: &str, instances: usize) -> Vec<Run> {
    runs(set, instances, &[("a", Some(100.1)), ("b", Some(101.0)), ("c", Some(110.0))])
}

fn standings(runs: &[Run]) -> Standings {
    Standings::of("Trial", runs, 0.0)
}

/// The charts in a page, each of which must be well formed and have only finite coordinates.
fn charts(page: &str) -> Vec<Document<'_>> {
    let chart = |(start, _)| {
        let svg = page[start..].split_inclusive("</svg>").next().unwrap();
        assert!(!svg.contains("NaN") && !svg.contains("inf"), "{svg}");
        Document::parse(svg).unwrap()
    };
    page.match_indices("<svg class=\"chart\"").map(chart).collect()
}

fn titles(page: &str) -> Vec<String> {
    let title = |svg: &Document| svg.root_element().attribute("aria-label").unwrap().to_owned();
    charts(page).iter().map(title).collect()
}

fn texts(svg: &str) -> Vec<String> {
    let svg = Document::parse(svg).unwrap();
    let texts = svg.descendants().filter(|node| node.has_tag_name("text"));
    texts.filter_map(|node| Some(node.text()?.to_owned())).collect()
}

#[test]
fn each_board_has_a_link_and_four_charts_and_nothing_is_fetched() {
    let page = html(&standings(&[three("x", 10), three("y", 10)].concat()));
    assert_eq!(titles(&page), FIGURES.repeat(3));
    for number in 1..=4 {
        assert!(page.contains(&format!("href=\"#section-{number}\"")));
        assert!(page.contains(&format!("id=\"section-{number}\"")));
    }
    for outside in ["http", "src=", "url(", "@import"] {
        assert!(!page.contains(outside), "{outside}");
    }
}

#[test]
fn twenty_entrants_each_keep_a_look_of_their_own_whatever_their_rank() {
    let names: Vec<_> = (0..20).map(|n| format!("solver-{n}")).collect();
    let set = |set, slope: f64| {
        let objectives = (0..20).map(|n| Some(150.0 + slope * f64::from(n)));
        runs(set, 3, &names.iter().map(String::as_str).zip(objectives).collect::<Vec<_>>())
    };
    let page = html(&standings(&[set("x", 1.0), set("y", -1.0)].concat()));
    let charts = charts(&page);
    let mut looks = std::collections::BTreeMap::new();
    for line in charts.iter().flat_map(Document::descendants) {
        let Some(dash) = line.attribute("stroke-dasharray") else { continue };
        let group = line.parent().unwrap();
        let name = group.first_child().unwrap().text();
        assert_eq!(*looks.entry((group.attribute("color"), dash)).or_insert(name), name);
    }
    assert_eq!(looks.len(), 20);
}

#[test]
fn names_stay_text() {
    let odd = "<b>\"焼\"&</b>\u{1b}\u{ffff}";
    let all = Standings::of(odd, &runs(odd, 3, &[(odd, Some(101.0)), ("b", Some(102.0))]), 0.0);
    let (page, svg) = (html(&all), chart(&all));
    assert!(!page.contains("<b>") && !svg.contains("<b>") && !page.contains('\u{1b}'));
    assert!(page.contains("<h1>&lt;b&gt;&quot;焼&quot;&amp;&lt;/b&gt;"));
    assert!(!charts(&page).is_empty());
    assert_eq!(texts(&svg).iter().filter(|text| text.starts_with("<b>\"焼\"&</b>")).count(), 3);
}

#[test]
fn only_charts_with_something_to_show_are_drawn() {
    let drawn = |runs: &[Run]| titles(&html(&standings(runs)));
    let optimal = runs("x", 5, &["a", "b", "c"].map(|name| (name, Some(100.0))));
    assert_eq!(drawn(&optimal)[..3], FIGURES[..3]);
    assert_eq!(drawn(&runs("x", 1, &[("a", Some(101.0))])), ["Convergence", "Final gaps"]);
    assert!(drawn(&runs("x", 1, &[("a", None)])).is_empty());
    assert!(drawn(&[]).is_empty());
}

#[test]
fn without_bounds_the_boxes_show_gaps_to_the_best_known_value() {
    let runs: Vec<_> = three("x", 5).into_iter().map(|run| Run { bound: None, ..run }).collect();
    let all = standings(&runs);
    let page = html(&all);
    assert_eq!(titles(&page), FIGURES[1..]);
    assert!(page.contains(">gap to the best known value</text>"));
    assert_eq!(texts(&chart(&all)).iter().filter(|text| *text == "no bound").count(), 3);
}

#[test]
fn a_long_table_is_folded_but_whole() {
    assert!(!html(&standings(&three("x", 5))).contains("<details>"));
    let page = html(&standings(&three("x", 2000)));
    let (_, folded) = page.split_once("<details>").unwrap();
    assert!(folded.contains("2,000 rows"));
    assert_eq!(folded.matches("<div>x-").count(), 2000);
}

#[test]
fn the_chart_spaces_tenfold_gaps_evenly() {
    let svg = chart(&standings(&three("x", 2)));
    let svg = Document::parse(&svg).unwrap();
    let stems = svg.descendants().filter(|node| node.attribute("class") == Some("line"));
    let ends: Vec<f64> = stems.map(|stem| stem.attribute("x2").unwrap().parse().unwrap()).collect();
    assert!(ends[1] > ends[0] + 20.0, "{ends:?}");
    assert!((ends[0].midpoint(ends[2]) - ends[1]).abs() < 0.2, "{ends:?}");
}

#[test]
fn the_chart_owns_up_to_failures() {
    let mut runs = runs("x", 2, &[("a", Some(101.0)), ("b", Some(102.0)), ("c", None)]);
    runs[1] = Run { end: End::Failed, objective: None, trace: Vec::new(), ..runs[1].clone() };
    let texts = texts(&chart(&standings(&runs)));
    for expected in ["x (n = 2)", "1.000%", "*2.000%", "failed"] {
        assert!(texts.iter().any(|text| text == expected), "{expected} in {texts:?}");
    }
    assert!(texts[1].ends_with("*Omits failed runs."));
}
