//! A leaderboard as Markdown, CSV and LaTeX.

use wattpack::leaderboard::{Run, Standings};
use wattpack::report::leaderboard::{csv, latex, markdown};

use crate::support::runs::{campaign, run};

/// Standings in which the title, set, instance and entrant all have this name.
fn named(name: &str) -> Standings {
    let run = Run { set: name.to_owned(), instance: name.to_owned(), ..run(name, 0, 0.1 + 0.2) };
    Standings::of(name, &[run], 0.0)
}

#[test]
fn markdown_gives_the_method_then_the_results_then_the_details() {
    let mut runs = campaign(12);
    for run in &mut runs {
        (run.outside, run.time_limit) = (run.entrant == "b", Some(200.0));
    }
    let page = markdown(&Standings::of("Trial", &runs, 0.01));
    let headings = page.lines().filter_map(|line| Some(line.strip_prefix('#')?.split_once(' ')?.1));
    assert_eq!(
        Vec::from_iter(headings).join("; "),
        "Trial; Method; set; Time to match the best outside entrant; Details; \
         Pairwise tests: set; Instances: set"
    );
    for line in [
        "- **Budget:** 200 s a run",
        "| a | 83% (10/12) | 1.00 s | never | never | 83% (10/12) |",
        "| a | b | 8 | 2 | 2 | **0.0371** | 0.75 |",
        "| i0 | W | 90 | 100 | **100** | 102 | 106 |",
    ] {
        assert!(page.lines().any(|it| it == line), "{line} is not in\n{page}");
    }
}

#[test]
fn names_stay_text_in_markdown() {
    let page = markdown(&named("a|<b>[c](http://d)\n_e_f*"));
    let escaped = "a\\|\\<b\\>\\[c\\](http\\://d)\u{fffd}\\_e_f\\*";
    assert_eq!(page.matches(escaped).count(), 7, "{page}");
    assert!(!page.contains("<b>"));
}

#[test]
fn names_stay_text_in_latex() {
    let text = latex(&named(r"[a]&%$#_{}~^\end<"));
    let escaped =
        r"{[}a{]}\&\%\$\#\_\{\}\textasciitilde{}\textasciicircum{}\textbackslash{}end\textless{}";
    assert_eq!(text.matches(escaped).count(), 10, "{text}");
}

#[test]
fn lone_greek_letters_are_symbols_in_latex() {
    assert!(latex(&named("α≥ω")).contains(r"$\alpha$$\geq$$\omega$"));
    assert!(latex(&named("λόγος")).contains("λόγος"));
}

#[test]
fn a_long_latex_table_continues_with_every_row() {
    let text = latex(&Standings::of("", &campaign(100), 0.0));
    assert_eq!(text.matches("Continued.").count(), 2);
    assert_eq!(text.matches(" & W & ").count(), 100);
}

#[test]
fn csv_keeps_every_digit_and_runs_no_formula() {
    for start in ["=", "+", "-", "@", "\t="] {
        let name = format!("{start}1,\"x\"\ny");
        let text = csv(&named(&name));
        let mut records =
            csv::Reader::from_reader(text.as_bytes()).into_records().map(Result::unwrap);
        let record = records.find(|record| &record[5] == "objective").unwrap();
        let safe = &format!("'{name}")[..];
        assert_eq!(
            record,
            vec!["instances", safe, safe, safe, "", "objective", "0.30000000000000004"]
        );
    }
}
