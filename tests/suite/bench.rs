//! Campaigns: what is run, what is logged, and how they resume.

use std::fs::{self, File};

use wattpack::engine::Cancel;
use wattpack::leaderboard::{Campaign, End, Run, Standings, Suite};
use wattpack::report::leaderboard::markdown;

use crate::support::command::Desk;

const BENCH: &str = "bench suite.toml --out out";
const LOG: &str = "out/runs.jsonl";
const SUITE: &str = r#"seeds = [1, 2]
evaluations = 200

[[sets]]
name = "files"
files = ["fleet.json", "tiny.v*"]

[[sets]]
name = "drawn"
generate = { problem = "mapping", sizes = [30], vms = 4, seeds = [1, 2] }

[[solvers]]
solver = "first-fit"

[[solvers]]
name = "evolution"
solver = "genetic"
parameters = { population = 10 }
"#;

fn desk() -> Desk {
    let desk = Desk::new();
    desk.write("suite.toml", SUITE);
    desk
}

fn logged(desk: &Desk, log: &str) -> Vec<Run> {
    desk.read(log).lines().map(|line| serde_json::from_str(line).unwrap()).collect()
}

/// The runs that the tables are made from, without their times.
fn results(desk: &Desk, folder: &str) -> Vec<Run> {
    let suite = Suite::load(&desk.path("suite.toml"), None).unwrap();
    let runs = Campaign::open(&suite, &desk.path(folder), None).unwrap().runs();
    let remove_times =
        |run| Run { seconds: 0.0, trace: Vec::new(), trace_evaluations: Vec::new(), ..run };
    runs.into_iter().map(remove_times).collect()
}

fn untimed_table(desk: &Desk, folder: &str) -> String {
    markdown(&Standings::of("", &results(desk, folder), 0.01))
}

#[test]
fn a_logged_run_is_what_solve_gives() {
    let desk = desk();
    desk.run(BENCH).says(0, &["20 of 20 runs are logged, 20 of them new"]);
    let run = &logged(&desk, LOG)[3];
    assert_eq!((&*run.instance, &*run.entrant, run.seed), ("fleet.json", "evolution", 2));
    let options = "--solver genetic --param population=10 --seed 2 --threads 1 --evaluations 200";
    let solution = desk.run(&format!("solve fleet.json --json {options}")).json();
    assert_eq!(run.objective, solution["objective"].as_f64());
    assert_eq!(run.evaluations, solution["evaluations"].as_u64());
    assert_eq!(run.trace.last().map(|point| point[1]), run.objective);
    assert_eq!(run.full_evaluations, solution["full_evaluations"].as_u64());
    assert_eq!(run.incremental_evaluations, solution["incremental_evaluations"].as_u64());
    assert!(run.full_evaluations > Some(0) && run.incremental_evaluations > Some(0));
    assert_eq!(run.breakdown.0.len(), solution["breakdown"].as_object().unwrap().len());
    assert!(run.breakdown.iter().all(|(key, &value)| solution["breakdown"][key] == value));
    let size = [run.items, run.bins].map(|count| count.map(|count| count as f64));
    assert_eq!(size, ["vms", "hosts"].map(|key| solution["breakdown"][key].as_f64()));
    assert_eq!(run.trace_evaluations.len(), run.trace.len());
    assert!(run.trace_evaluations.is_sorted() && run.trace_evaluations[0].is_some());
    assert!(run.trace_evaluations.iter().all(|&count| count <= run.evaluations));
}

#[test]
fn runs_of_another_version_stay_in_the_log_and_are_repeated() {
    let directory = desk();
    directory.run(BENCH).says(0, &[]);
    let version = format!("\"version\":\"{}\"", env!("CARGO_PKG_VERSION"));
    let old_log = directory.read(LOG).replacen(&version, "\"version\":\"0.0.1\"", 3);
    directory.write(LOG, &old_log);
    directory.run(BENCH).says(0, &["20 of 20 runs are logged, 3 of them new", "not used: 3."]);
    assert_eq!(directory.read(LOG).strip_prefix(&old_log).unwrap().lines().count(), 3);
    assert!(!directory.read("out/leaderboard.md").contains("0.0.1"));
}

#[test]
fn parameter_lists_expand_to_one_entrant_for_each_combination() {
    let directory = desk();
    directory.run(BENCH).says(0, &[]);
    directory.edit("suite.toml", "population = 10", "population = [10, 12]");
    directory.run(BENCH).says(0, &["30 of 30 runs are logged, 10 of them new"]);
    directory.edit("suite.toml", "[10, 12]", "[10, 12], repair = [0, 1]");
    directory.run(BENCH).says(0, &["50 of 50"]);
    let run = &results(&directory, "out")[2];
    assert_eq!(run.entrant, "evolution population=10 repair=1");
    assert_eq!(
        serde_json::json!(run.parameters),
        serde_json::json!({"population": "10", "repair": "1"})
    );
}

#[test]
fn invalid_parameter_lists_are_rejected() {
    let oversized = format!("{:?}", Vec::from_iter(2..1_003));
    for (list, expected) in [
        ("[]", "is empty or repeats"),
        ("[10, '10']", "is empty or repeats"),
        ("[10, 'many']", "cannot be `many`"),
        (&oversized, "list fewer values"),
    ] {
        let directory = desk();
        directory.edit("suite.toml", "population = 10", &format!("population = {list}"));
        directory.run(BENCH).says(2, &["suite.toml:1", expected]);
    }
}

#[test]
fn publish_writes_only_the_page_and_its_chart() {
    let directory = desk();
    directory.edit("suite.toml", "evaluations", "description = 'The purpose.'\nevaluations");
    let command = format!("{BENCH} --publish docs");
    directory.run(&command).says(2, &["does not exist"]);
    fs::create_dir(directory.path("docs")).unwrap();
    directory.run(&command).says(0, &["20 of them new"]);
    assert_eq!(fs::read_dir(directory.path("docs")).unwrap().count(), 2);
    let page = directory.read("docs/leaderboard.md");
    assert!(page.contains("\nThe purpose.\n") && page.contains("](leaderboard.svg)"));
    assert_eq!(directory.read("docs/leaderboard.svg"), directory.read("out/leaderboard.svg"));
    assert!(directory.read("out/plots/drawn_evaluations.svg").contains(">evolution</text>"));
}

#[test]
fn unimproved_ilp_start_is_in_the_solution_the_log_and_the_tables() {
    let directory = Desk::new();
    let suite = "time_limit = '1m'\nsets = [{ name = 's', files = ['tiny.vbp'] }]\nsolvers = [{ solver = 'ilp' }]";
    directory.write("suite.toml", suite);
    directory.run(BENCH).says(0, &[]);
    assert!(logged(&directory, LOG)[0].returned_start);
    assert!(directory.read("out/leaderboard.md").contains("§ start not improved in 1/1"));
    directory.run("solve tiny.vbp --solver ilp").says(0, &["not improved"]);
    assert_eq!(directory.run("solve tiny.vbp --solver ilp --json").json()["returned_start"], true);
}

#[test]
fn solvers_json_lists_types_ranges_and_allowed_values() {
    let find_named = |list: &serde_json::Value, name: &str| {
        list.as_array().unwrap().iter().find(|entry| entry["name"] == name).unwrap().clone()
    };
    let placement = find_named(&Desk::new().run("solvers --json").json()["problems"], "placement");
    let parameters = &find_named(&placement["solvers"], "ilp")["parameters"];
    assert_eq!(find_named(parameters, "back_end")["values"][0], "microlp");
    assert!(find_named(parameters, "lp")["values"].is_null());
    let max_arcs = find_named(parameters, "max_arcs");
    assert_eq!((&max_arcs["type"], &max_arcs["max"]), (&"integer".into(), &10_000_000.into()));
}

#[test]
fn a_log_cut_anywhere_resumes_with_nothing_lost_or_repeated() {
    let desk = desk();
    desk.run(BENCH).says(0, &[]);
    let (log, expected) = (desk.read(LOG), results(&desk, "out"));
    let line = log.find('\n').unwrap();
    for (cut, new) in [(0, 20), (9, 20), (line, 19), (line + 1, 19), (log.len() - 2, 1)] {
        desk.write(LOG, &log[..cut]);
        desk.run(BENCH).says(0, &[&format!(", {new} of them new")]);
        assert_eq!(logged(&desk, LOG).len(), 20);
        assert_eq!(results(&desk, "out"), expected);
    }
    desk.edit(LOG, "\n", "\nnonsense\n");
    desk.run(BENCH).says(2, &["runs.jsonl:2", "delete the line"]);
}

#[test]
fn a_changed_suite_reruns_only_what_changed() {
    let desk = desk();
    desk.run(BENCH).says(0, &[]);
    desk.edit("suite.toml", "evolution", "renamed");
    desk.run(BENCH).says(0, &[", 0 of them new"]);
    assert_eq!(results(&desk, "out")[1].entrant, "renamed");
    desk.edit("suite.toml", "population = 10", "population = 12");
    desk.run(BENCH).says(0, &["20 of 20 runs are logged, 10 of them new"]);
    desk.edit("suite.toml", "vms = 4", "vms = 5");
    desk.run(BENCH).says(0, &[", 8 of them new"]);
    assert_eq!((logged(&desk, LOG).len(), results(&desk, "out").len()), (38, 20));
}

#[test]
fn merged_shards_give_the_same_tables_as_one_run() {
    let desk = desk();
    desk.run(BENCH).says(0, &[]);
    for (shard, folder) in [(3, "parts"), (1, "parts"), (2, "elsewhere")] {
        desk.run(&format!("bench suite.toml --out {folder} --shard {shard}/3")).says(0, &[]);
    }
    assert_eq!(logged(&desk, "parts/runs-1-of-3.jsonl").len(), 8);
    assert_eq!(fs::read_dir(desk.path("parts")).unwrap().count(), 2);
    for _ in 0..2 {
        desk.run("bench suite.toml --out parts --merge elsewhere").says(0, &[", 0 of them new"]);
    }
    assert_eq!(logged(&desk, "parts/runs.jsonl").len(), 20);
    assert_eq!(results(&desk, "parts"), results(&desk, "out"));
    assert_eq!(untimed_table(&desk, "parts"), untimed_table(&desk, "out"));
    desk.run("bench suite.toml --out out --shard 0/3").says(2, &["I from 1 to N"]);
}

#[test]
fn a_log_in_use_is_refused() {
    let desk = desk();
    desk.run("bench suite.toml --out out --shard 1/2").says(0, &[]);
    let log = File::options().append(true).open(desk.path("out/runs-1-of-2.jsonl")).unwrap();
    log.lock().unwrap();
    desk.run("bench suite.toml --out out --shard 1/2").says(2, &["another campaign"]);
    desk.run(BENCH).says(2, &["another campaign", "runs-1-of-2.jsonl"]);
    desk.run("bench suite.toml --out out --shard 2/2").says(0, &[]);
}

#[test]
fn a_cancelled_run_is_dropped() {
    let desk = desk();
    let suite = Suite::load(&desk.path("suite.toml"), None).unwrap();
    let cancel = Cancel::default();
    let mut campaign = Campaign::open(&suite, &desk.path("out"), None).unwrap();
    let made = campaign.run(&cancel, |stage| {
        if stage.made == 3 {
            cancel.cancel();
        }
    });
    assert_eq!((made.unwrap(), logged(&desk, LOG).len()), (3, 3));
}

#[test]
fn references_are_read_as_spreadsheets_save_them() {
    let desk = desk();
    let keys = "references = \"known.csv\"\nreferenced_only = true\nfiles =";
    desk.edit("suite.toml", "files =", keys);
    desk.write(
        "known.csv",
        "\u{feff}Results, 2020\r\nFile;Bound;Reference\r\n;;\r\ntiny.vbp; 2 ;3.5\r\nfleet;;9\r\n",
    );
    desk.run(BENCH).says(0, &["16 of 16"]);
    let runs = logged(&desk, LOG);
    let known = |run: &Run| (run.known_bound, run.best_known);
    assert_eq!([known(&runs[0]), known(&runs[4])], [(None, Some(9.0)), (Some(2.0), Some(3.5))]);
    for (table, phrase) in [
        ("file;bound\n\ntiny.vbp;2,5", "known.csv:3:1: `2,5` is not a number"),
        ("file,bound\ntiny.vbp,2,5", "more cells"),
        ("file,bound,best_known\ntiny.vbp,3,2", "the bound is above"),
        ("name,bound\ntiny.vbp,2", "`file` or `instance`"),
        ("file,bound\nother.vbp,2", "names an instance"),
    ] {
        desk.write("known.csv", table);
        desk.run(BENCH).says(2, &[phrase]);
    }
}

#[test]
fn data_is_found_from_the_option_and_sampled() {
    let desk = desk();
    desk.edit("suite.toml", "files =", "every = 2\ndata =");
    desk.run(BENCH).says(2, &["--data DIR"]);
    desk.run(&format!("{BENCH} --data .")).says(0, &["16 of 16"]);
    assert_eq!(logged(&desk, LOG)[4].instance, "tiny.vmp");
}

#[test]
fn a_bad_suite_is_refused_before_the_first_run() {
    for (old, new, place, remedy) in [
        ("evaluations", "evaluatoins", "2:1", "did you mean `evaluations`?"),
        ("evaluations = 200", "time_limit = 10", "2:14", "a number and a unit"),
        ("evaluations = 200", "", "12:1", "add `time_limit"),
        ("[1, 2]", "[1, 1]", "1:9", "each once"),
        ("tiny.v*", "none*", "6:24", "matches no file"),
        ("\"drawn\"", "\"files\"", "9:8", "of its own"),
        ("vms = 4, ", "", "10:12", "number of VMs"),
        ("\"genetic\"", "\"genetik\"", "17:10", "did you mean `genetic`?"),
        ("population", "popluation", "17:10", "did you mean `population`?"),
        ("name = \"evolution\"", "sets = [\"draw\"]", "16:9", "did you mean `drawn`?"),
        ("\"files\"", "files", "5:8", "straight quotes"),
    ] {
        let desk = desk();
        desk.edit("suite.toml", old, new);
        desk.run(BENCH).says(2, &[&format!("suite.toml:{place}"), remedy]);
        assert!(!desk.path("out").exists());
    }
}

#[test]
fn the_shipped_suites_are_valid() {
    for name in ["quick", "redistribution-paper"] {
        let path = format!("{}/instances/suites/{name}.toml", env!("CARGO_MANIFEST_DIR"));
        assert_eq!(Suite::load(path.as_ref(), None).err(), None);
    }
}

#[test]
fn a_solver_that_refuses_is_logged_as_failed() {
    let desk = desk();
    desk.edit("suite.toml", "\"genetic\"", "\"ilp\"\ntime_limit = '1m'");
    desk.edit("suite.toml", "population = 10", "max_terms = 1");
    desk.run(BENCH).says(0, &["20 of 20", "evolution: ", "without a result"]);
    assert_eq!(logged(&desk, LOG)[1].end, End::Failed);
}

/// The run of a shell script that is given the placeholders, on two tasks and two VMs.
#[cfg(unix)]
fn run_of(desk: &Desk, script: &str, time: &str) -> Run {
    let workload = r#"{"format": 1, "problem": "mapping", "objective": "makespan",
        "vms": [{"id": "x"}, {"id": "y"}],
        "tasks": [{"id": "a", "times": [1, 5]}, {"id": "b", "times": [7, 2]}]}"#;
    desk.write("two.json", workload);
    desk.write("solver.sh", script);
    let command = r#"["sh", "solver.sh", "{instance}", "{seed}/{seconds}/{threads}"]"#;
    let suite = format!(
        "seeds = [7]\ntime_limit = '{time}'\ngrace = '0s'\n\
         sets = [{{ name = 's', files = ['two.json'] }}]\n\
         solvers = [{{ name = 'mine', command = {command} }}]"
    );
    desk.write("suite.toml", suite);
    desk.run(BENCH).says(0, &["1 of them new"]);
    logged(desk, LOG).remove(0)
}

#[cfg(unix)]
#[test]
fn an_outside_answer_is_scored_whatever_it_claims() {
    let script = r#"grep -q '"problem":"mapping"' "$1" && test "$2" = 7/60/1 || exit 3
        echo starting
        echo '{"assignment": {"a": "y", "b": "x"}}'
        echo '{"assignment": {"a": "x", "b": "y"}, "objective": 0, "bound": 0}'"#;
    let run = run_of(&Desk::new(), script, "1m");
    assert_eq!((run.end, run.objective, run.bound), (End::Feasible, Some(2.0), None));
    assert_eq!(run.trace.last().unwrap()[1], 2.0);
}

#[cfg(unix)]
#[test]
fn outside_solver_gets_the_evaluation_budget_and_reports_its_count() {
    for (report, expected_count, expected_mark) in [
        ("$3", Some(50), None),
        ("50.0", Some(50), None),
        ("51", Some(51), Some('‡')),
        ("null", None, Some('†')),
        ("-1", None, Some('†')),
    ] {
        let directory = Desk::new();
        let answer = r#"{"assignment": {"a": "x", "b": "y"}, "evaluations": %s}"#;
        run_of(&directory, &format!("printf '{answer}' {report}"), "1m");
        directory.edit("suite.toml", "\"]", "\", '{evaluations}']");
        directory.run(BENCH).says(2, &["no evaluation budget"]);
        directory.edit("suite.toml", "seeds", "evaluations = 50\nseeds");
        directory.run(BENCH).says(0, &["1 of them new"]);
        let run = logged(&directory, LOG).remove(1);
        assert_eq!((run.evaluation_limit, run.evaluations), (Some(50), expected_count));
        assert_eq!(run.trace_evaluations, [expected_count]);
        assert_eq!((run.items, run.breakdown.get("makespan")), (Some(2), Some(&2.0)));
        let page = directory.read("out/leaderboard.md");
        assert_eq!(page.chars().find(|c| "†‡".contains(*c)), expected_mark, "{report}");
    }
}

#[cfg(unix)]
#[test]
fn outside_failures_are_logged_with_their_cause() {
    for (script, end, phrase) in [
        ("echo no licence >&2; exit 3", End::Failed, "3\nno licence"),
        ("echo done", End::Failed, "not an answer"),
        (r#"echo '{"assignment": {"a": "z"}}'"#, End::Failed, "`z`"),
        (r#"echo '{"assignment": {"a": "x"}}'"#, End::Infeasible, "leaves out"),
        ("true", End::Infeasible, "no answer"),
        ("yes", End::Failed, "more than 256 MiB"),
    ] {
        let run = run_of(&Desk::new(), script, "1m");
        assert_eq!((run.end, run.objective), (end, None), "{script}");
        assert!(run.message.as_ref().unwrap().contains(phrase), "{run:?}");
    }
}

#[cfg(unix)]
#[test]
fn an_overrunning_command_is_stopped_with_its_children() {
    let desk = Desk::new();
    let script = "(until test -e go; do sleep 0.05; done; touch survived) & sleep 600";
    assert_eq!(run_of(&desk, script, "200ms").end, End::Overran);
    desk.write("go", "");
    std::thread::sleep(std::time::Duration::from_millis(300));
    assert!(!desk.path("survived").exists());
}
