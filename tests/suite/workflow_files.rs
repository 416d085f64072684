//! DAX and WfFormat files, platforms, deadlines and made-up workflows.

use serde_json::{Value, json};
use wattpack::formats::{Deadline, Format, Instance, ReadError, Source};
use wattpack::problems::mapping::Workload;
use wattpack::problems::workflow::{Recipe, Shape, Workflow, generate};

use crate::support::command::Desk;

const GIB: u64 = 1 << 30;
const SURVEY: &str = include_str!("../../instances/survey.dax");

fn read(text: &str, format: Format) -> Result<(Workload, Vec<String>), ReadError> {
    match Instance::read_with_notes(&Source::new("file", text), format)? {
        (Instance::Workflow(workload), notes) => Ok((workload, notes)),
        other => panic!("{other:?} is no workflow"),
    }
}

fn edges(workload: &Workload) -> Vec<(&str, &str, f64)> {
    workload.edges.iter().map(|edge| (&*edge.from, &*edge.to, edge.data)).collect()
}

fn lengths(workload: &Workload) -> Vec<f64> {
    workload.tasks.iter().filter_map(|task| task.length).collect()
}

#[test]
fn a_dax_edge_carries_what_the_parent_writes_and_the_child_reads() {
    let (workload, notes) = read(SURVEY, Format::Dax).unwrap();
    assert_eq!(lengths(&workload), [20.0, 120.0, 180.0, 60.0, 45.5, 0.5]);
    let data: Vec<_> = workload.edges.iter().map(|edge| edge.data).collect();
    assert_eq!(data, [1.0, 1.5, 0.5, 0.25, 0.375, 0.125, 0.0]);
    assert_eq!(Workflow::new(&workload).map(drop), Ok(()));
    assert_eq!(workload.vms.iter().filter_map(|vm| vm.count).sum::<usize>(), 16);
    assert!(notes.is_empty());
}

#[test]
fn the_quirks_of_real_dax_files_are_put_right_and_told() {
    let text = format!(
        r#"<adag jobCount="99">
        <child ref="c"><parent ref="a"/><parent ref="a"/></child>
        <job id="a" runtime="-1.5"><uses file="f" link="output" size="{GIB}"/></job>
        <job id="b" runtime="2"><uses file="f" link="OUTPUT" size="{twice}"/>
            <uses file="g" link="output" size="-7"/><uses file="h" link="output"/></job>
        <job id="c" runtime="-3"><uses file="f" link="input" size="5"/></job>
        <job id="d"><profile namespace="pegasus" key="runtime"> 4 </profile>
            <uses name="f" link="input"/><uses name="f" link="input"/><uses name="g" link="input"/></job>
        <child ref="d"><parent ref="b"/></child><child ref="d"><parent ref="a"/></child></adag>"#,
        twice = 2 * GIB
    );
    let (workload, notes) = read(&text, Format::Dax).unwrap();
    assert_eq!(lengths(&workload), [0.0, 2.0, 0.0, 4.0]);
    assert_eq!(edges(&workload), [("a", "c", 1.0), ("a", "d", 1.0), ("b", "d", 2.0)]);
    let told = ["2 negative run times", "1 negative file size", "1 missing file size"];
    assert_eq!(notes, told.map(|what| format!("{what} taken as 0")));

    let desk = Desk::new();
    desk.write("quirks.XML", text);
    let ran = desk.run("solve quirks.XML --solver heft --json");
    assert!(ran.err.starts_with("note: quirks.XML: 2 negative run times taken as 0\n"), "{ran:?}");
    assert_eq!(ran.json()["schedule"].as_array().unwrap().len(), 4);
}

#[test]
fn a_dax_file_may_use_prefixes_escapes_and_elements_of_its_own() {
    let text = r#"<?xml version="1.0"?><!-- <job id="x"/> --><p:adag xmlns:p="urn:dax">
        <p:job id="R&amp;D"><profile key="other">9</profile><note><job id="y"/></note>
            <profile key="runtime">&#52;<![CDATA[2]]></profile></p:job>
        <job id=' b ' runtime="1"/><child ref="b"><parent ref="R&#38;D"></parent></child></p:adag>"#;
    let (workload, _) = read(text, Format::Dax).unwrap();
    assert_eq!((lengths(&workload), edges(&workload)), (vec![42.0, 1.0], vec![("R&D", "b", 0.0)]));
}

#[test]
fn a_fault_in_a_dax_file_is_shown_at_its_line() {
    for (old, new, line, phrase) in [
        (r#"runtime="120""#, r#"runtime="1,5""#, 10, "`1,5` is not a number"),
        (r#"runtime="120""#, r#"runtime="NaN""#, 10, "`NaN` is not a number"),
        (r#" runtime="120""#, "", 10, "this <job> has no `runtime`"),
        (r#"id="south""#, r#"id="north""#, 18, "two tasks are called `north`"),
        (r#"link="output""#, r#"link="out""#, 6, "unknown link `out`"),
        (r#"<parent ref="stitch""#, r#"<parent ref="stich""#, 37, "did you mean `stitch`?"),
        ("</job>", "</jobs>", 9, "not valid XML"),
        ("</adag>", "", 37, "cut off"),
        ("</adag>", "</adag>\n<adag/>", 39, "keep one <adag>"),
        (r#"id="south""#, r#"id="R&D""#, 18, "&amp;"),
        (r#"id="south""#, r#"id=south"#, 18, "not valid XML"),
        (SURVEY, "<html/>", 1, "holds no workflow"),
    ] {
        let error = read(&SURVEY.replacen(old, new, 1), Format::Dax).unwrap_err();
        assert!(error.to_string().contains(phrase), "{error}");
        assert_eq!(error.position.unwrap().line, line, "{phrase}");
    }
}

#[test]
fn a_cycle_in_a_dax_file_is_refused_by_name() {
    let desk = Desk::new();
    desk.edit(
        "survey.dax",
        "</adag>",
        r#"<child ref="stitch"><parent ref="notify"/></child></adag>"#,
    );
    desk.run("solve survey.dax").says(2, &["survey.dax", "cycle", "stitch", "notify"]);
}

fn version_5() -> Value {
    json!({"schemaVersion": "1.5", "workflow": {
        "specification": {
            "tasks": [
                {"name": "step", "id": "a", "outputFiles": ["f"], "children": ["b", "c"]},
                {"name": "step", "id": "b", "inputFiles": ["f"], "parents": ["a"]},
                {"name": "step", "id": "c", "parents": []},
            ],
            "files": [{"id": "f", "sizeInBytes": GIB}],
        },
        "execution": {"tasks": [
            {"id": "c", "runtimeInSeconds": 2.5},
            {"id": "b", "runtimeInSeconds": 0},
            {"id": "a", "runtimeInSeconds": 7},
        ]},
    }})
}

#[test]
fn both_versions_of_wfformat_read_alike() {
    let file = |link, size| json!([{"name": "f", "link": link, "sizeInBytes": size}]);
    let version_4 = json!({"schemaVersion": "1.4", "workflow": {"tasks": [
        {"name": "a", "id": "1", "runtimeInSeconds": 7, "files": file("output", GIB)},
        {"name": "b", "id": "2", "runtimeInSeconds": 0, "files": file("input", 9), "parents": ["a"]},
        {"name": "c", "id": "3", "runtimeInSeconds": 2.5, "parents": ["a"]},
    ]}});
    let [old, new] = [version_4, version_5()].map(|file| read(&file.to_string(), Format::Json));
    assert_eq!(old, new);
    let (workload, _) = new.unwrap();
    assert_eq!(lengths(&workload), [7.0, 0.0, 2.5]);
    assert_eq!(edges(&workload), [("a", "b", 1.0), ("a", "c", 0.0)]);
}

#[test]
fn a_fault_in_a_wfformat_file_is_shown_at_its_place() {
    for (pointer, value, phrase) in [
        ("/schemaVersion", json!("1.2"), "only 1.4 to 1.6"),
        ("/workflow/execution", Value::Null, "tasks[0].id: task `a` has no run time"),
        ("/workflow/execution/tasks/0/id", json!("b"), "tasks[1]: task `b` has two run times"),
        ("/workflow/specification/tasks/1/parents/0", json!("step"), "parents[0]: unknown task"),
    ] {
        let mut file = version_5();
        *file.pointer_mut(pointer).unwrap() = value;
        let error = read(&file.to_string(), Format::Json).unwrap_err();
        assert!(error.cause.contains(phrase) && error.position.is_some(), "{error}");
    }
}

#[test]
fn a_platform_replaces_the_vms_and_answers_for_its_own_faults() {
    let desk = Desk::new();
    let heft = |options| desk.run(&format!("solve survey.dax --solver heft --json {options}"));
    desk.write("one.json", r#"{"vms": [{"id": "only", "speed": 2}]}"#);
    assert_eq!(heft("--platform one.json").json()["objective"], 213.0);
    assert_eq!(heft("--platform platform.json").json()["schedule"], heft("").json()["schedule"]);
    assert_eq!(heft("--platform pipeline.json").json()["assignment"]["split"], "fast");
    assert_eq!(heft("--platform one.json --deadline 1h").json()["unit"], "s");

    heft("--platform one.json --objective energy").says(2, &["one.json:1:", "no `power`"]);
    heft("--platform one.json -o one.json").says(2, &["it is the input"]);
    heft("--platform fleet.json").says(2, &["fleet.json", "no VMs for a workflow"]);
}

#[test]
fn deadlines_read_as_times_or_multiples() {
    for text in ["90", "90s", "1m 30s", "1.5m", " 90 "] {
        assert_eq!(text.parse(), Ok(Deadline::Seconds(90.0)), "{text}");
    }
    assert_eq!("1.5X".parse(), Ok(Deadline::TimesHeft(1.5)));
    for text in ["", "x", "-1", "-2x", "nan", "infx", "1,5x", "soon"] {
        assert!(text.parse::<Deadline>().is_err(), "{text}");
    }
}

#[test]
fn a_solution_carries_its_deadline_objective_and_platform_to_the_check() {
    let desk = Desk::new();
    let options = "--platform pipeline.json --deadline 1.5x";
    let plan = desk.run(&format!("solve survey.dax --solver ees {options} --json")).json();
    std::fs::remove_file(desk.path("pipeline.json")).unwrap();
    let check = |plan: &Value| {
        desk.write("plan.json", plan.to_string());
        desk.run("check survey.dax plan.json")
    };
    check(&plan).says(0, &["--platform pipeline.json --deadline ", "s --objective energy"]);
    let mut hurried = plan.clone();
    hurried["what_if"]["deadline"] = 1.into();
    check(&hurried).says(1, &["the deadline is 1 s"]);

    let mut old = desk.run("solve survey.dax --solver heft --deadline 1x --json").json();
    old.as_object_mut().unwrap().remove("what_if").unwrap();
    check(&old).says(1, &["repeat any --deadline"]);
    desk.run("check survey.dax plan.json --deadline 1x").says(0, &["Wh"]);
}

#[test]
fn a_deadline_asks_for_energy_and_binds_solve_and_check_alike() {
    let desk = Desk::new();
    desk.run("solve survey.dax --solver heft --deadline 1x -o plan.json").says(0, &["Wh"]);
    desk.run("check survey.dax plan.json --deadline 1x").says(0, &["Wh"]);
    let ran = desk.run("check survey.dax plan.json --deadline 0.99x");
    assert!(ran.code == 1 && ran.out.contains("the deadline is") && ran.err.contains("made with"));
    let timed =
        desk.run("solve survey.dax --solver heft --deadline 2x --objective makespan --json");
    assert_eq!(timed.json()["unit"], "s");
    desk.run("solve tasks.json --deadline 1ms").says(1, &["infeasible"]);
}

#[test]
fn an_adjustment_that_does_not_apply_is_refused() {
    let desk = Desk::new();
    for (arguments, phrase) in [
        ("fleet.json --deadline 2h", "a deadline does not apply to a placement"),
        ("running.json --objective energy", "objective does not apply to a redistribution"),
        ("tasks.json --deadline 2x", "HEFT's makespan does not apply to a mapping"),
        ("tasks.json --platform platform.json", "a platform does not apply to a mapping"),
    ] {
        desk.run(&format!("solve {arguments}")).says(2, &[phrase]);
    }
}

#[test]
fn a_suite_poses_each_instance_at_each_deadline() {
    let desk = Desk::new();
    desk.write("known.csv", "file,best_known\nsurvey,1\nsurvey@3x,1000\n");
    let suite = r#"
        evaluations = 100
        solvers = [{ solver = "heft" }]
        [[sets]]
        name = "file"
        files = ["survey.dax"]
        platform = "pipeline.json"
        deadlines = ["1.5x", "3x", 7200]
        references = "known.csv"
        [[sets]]
        name = "drawn"
        generate = { problem = "workflow", sizes = [9, 10], vms = 4, vm_types = 2, shape = "fork-join" }
        deadlines = ["1x", "2x"]
        objective = "makespan"
        every = 2"#;
    desk.write("suite.toml", suite);
    desk.run("bench suite.toml --out out").says(0, &["5 of 5 runs"]);
    let log = desk.read("out/runs.jsonl");
    let runs = log.lines().map(|line| serde_json::from_str::<Value>(line).unwrap());
    let runs = runs.map(|run| json!([run["instance"], run["unit"], run["best_known"]]));
    let expected = json!([
        ["survey@1.5x.dax", "Wh", null],
        ["survey@3x.dax", "Wh", 1000.0],
        ["survey@7200s.dax", "Wh", null],
        ["size-9-seed-1@1x", "s", null],
        ["size-9-seed-1@2x", "s", null],
    ]);
    assert_eq!(Value::from_iter(runs), expected);
    desk.edit("suite.toml", "3x", "thrice");
    desk.run("bench suite.toml --out out").says(2, &["suite.toml:8:", "no deadline"]);
}

#[test]
fn made_up_workflows_are_valid_and_keep_their_graph_on_other_vms() {
    for shape in [Shape::Layered, Shape::ForkJoin, Shape::Chain] {
        for tasks in [1, 2, 3, 30, 500] {
            let recipe = Recipe { tasks, vms: 7, vm_types: Some(3), shape, data_intensity: 0.5 };
            let workload = generate(&recipe, 4).unwrap();
            assert_eq!(workload.tasks.len(), tasks);
            assert!(workload.edges.len() <= 3 * tasks);
            assert_eq!(Vec::from_iter(workload.vms.iter().filter_map(|vm| vm.count)), [2, 2, 3]);
            assert!(Workflow::new(&workload).unwrap().heft().makespan() > 0.0);
            let other = generate(&Recipe { vms: 1, vm_types: None, ..recipe }, 4).unwrap();
            assert_eq!((other.tasks, other.edges), (workload.tasks, workload.edges));
        }
    }
}

#[test]
fn a_made_up_deadline_is_a_multiple_of_hefts_makespan() {
    let desk = Desk::new();
    desk.run("generate workflow --tasks 30 --vms 10 --vm-types 5 --deadline 2x -o made.json");
    let made: Value = serde_json::from_str(&desk.read("made.json")).unwrap();
    let heft = desk.run("solve made.json --solver heft --objective makespan --json").json();
    let ratio = made["deadline"].as_f64().unwrap() / heft["objective"].as_f64().unwrap();
    assert!((ratio - 2.0).abs() < 1e-9 && made["objective"] == "energy", "{ratio}");
    desk.run("generate workflow --tasks 5 --vms 2 --vm-types 3").says(2, &["1 to 2 types"]);
}
