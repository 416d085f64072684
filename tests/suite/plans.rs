//! What-ifs, yearly savings, estimates, and plans as tables and commands.

use serde_json::{Value, json};

use crate::support::command::Desk;

const SOLVE: &str = "solve f.json --evaluations 2000 --threads 1";
const NAMES: [&str; 4] = ["<b>x</b>", "=1+1", "a'b; c\ntouch broken", "数据库 ’*["];

/// Four hosts of 100 to 200 W, each with one small VM, of which one host could hold all.
fn fleet() -> Value {
    let vms = (1..).zip(NAMES).map(|(at, name)| {
        json!({"id": format!("10{at}"), "name": name, "demand": {"cpu": 2}, "host": format!("h-{at}")})
    });
    json!({
        "format": 1, "problem": "redistribution", "vms": vms.collect::<Vec<_>>(),
        "hosts": [{"id": "h", "count": 4, "capacity": {"cpu": 16}, "power": [100, 200]}],
        "rules": [{"kind": "only", "vms": ["101"], "hosts": ["h"]}],
        "about": {"hypervisor": "proxmox", "estimated": true, "unchecked": ["local disks"]},
    })
}

fn desk_with(fleet: &Value) -> Desk {
    let desk = Desk::new();
    desk.write("f.json", fleet.to_string());
    desk
}

fn table(desk: &Desk) -> Vec<Vec<String>> {
    let rows = csv::Reader::from_path(desk.path("p.csv")).unwrap().into_deserialize();
    rows.map(Result::unwrap).collect()
}

#[test]
fn a_copy_of_a_counted_host_is_drained_and_rules_still_name_the_group() {
    let desk = desk_with(&fleet());
    let plan = desk.run(&format!("{SOLVE} --json --drain h-1 --drain h-2 --drain h-4")).json();
    assert!(plan["assignment"].as_object().unwrap().values().all(|host| host == "h-3"));
    assert_eq!(plan["what_if"], json!({"drain": ["h-1", "h-2", "h-4"]}));
    desk.run(&format!("{SOLVE} --drain H-2")).says(2, &["no host `H-2`", "did you mean `h-2`?"]);
    desk.run("solve fleet.json --max-moves 1").says(2, &["does not apply to a placement"]);
}

#[test]
fn a_check_asks_the_question_that_the_plan_answered_or_says_that_it_does_not() {
    let desk = desk_with(&fleet());
    desk.run(&format!("{SOLVE} --max-moves 2 -o p.json")).says(0, &["4 before, 2 after"]);
    desk.run("check f.json p.json").says(0, &["What if      --max-moves 2"]);
    let stricter = desk.run("check f.json p.json --max-moves 1 --csv p.csv");
    assert_eq!(stricter.code, 1);
    assert!(stricter.err.contains("made with --max-moves 2, but checked with --max-moves 1"));
    assert!(stricter.err.contains("p.csv: not written") && !desk.path("p.csv").exists());
}

#[test]
fn a_year_saves_the_idle_watts_and_pays_for_the_moves_once() {
    let mut fleet = fleet();
    fleet["horizon"] = json!(7200);
    let plan = desk_with(&fleet).run(&format!("{SOLVE} --json --price 0.25 --carbon 400g")).json();
    let kwh = (300.0 * 8760.0 - 3.0 * 20.0) / 1000.0;
    for (name, factor) in [("kwh", 1.0), ("money", 0.25), ("co2_kg", 0.4)] {
        let figure = plan["breakdown"][format!("{name}_per_year")].as_f64().unwrap();
        assert!((figure - kwh * factor).abs() < 1e-6, "{name}: {figure}");
    }
}

#[test]
fn a_placement_saves_against_first_fit_and_a_price_needs_watts() {
    let desk = Desk::new();
    desk.run("solve fleet.json --evaluations 100 --price 0.2 -o p.json")
        .says(0, &["against first-fit; cooling is not counted"]);
    let plan: Value = serde_json::from_str(&desk.read("p.json")).unwrap();
    let audit = desk.run("check fleet.json p.json --price 0.2 --json").json();
    assert!(plan["breakdown"]["money_per_year"].as_f64().unwrap() > 0.0);
    assert_eq!(plan["breakdown"], audit["breakdown"]);
    desk.write("bins.vbp", "1\n10\n1\n5 2\n");
    desk.run("solve bins.vbp --price 0.2").says(2, &["no `power`"]);
    desk.run("solve tasks.json --carbon 0.2").says(2, &["does not apply to a mapping"]);
    desk.run("solve fleet.json --carbon 400").says(2, &["350g"]);
}

#[test]
fn every_figure_from_estimated_curves_is_called_an_estimate() {
    let desk = desk_with(&fleet());
    let solved = desk.run(&format!("{SOLVE} --price 0.2 -o p.json --commands p.sh")).out;
    for text in [solved, desk.run("check f.json p.json").out, desk.read("p.sh")] {
        let figures: Vec<_> =
            text.lines().filter(|l| l.contains(" W ") || l.contains("Wh")).collect();
        assert!(figures.len() > 2 && figures.iter().all(|l| l.ends_with("(estimate)")), "{text}");
        assert!(text.contains("local disks"), "{text}");
    }
    assert!(desk.read("p.json").contains(r#""estimated": true"#));
}

/// The fleet with all four VMs bound for a host that is off, one in each wave. One is a container.
fn evacuation() -> Desk {
    let mut fleet = fleet();
    let spare = json!({"id": "a'b; $(c)", "capacity": {"cpu": 16}, "power": [100, 200]});
    fleet["hosts"].as_array_mut().unwrap().push(spare);
    (fleet["rules"], fleet["migration"]) = (json!([]), json!({"per_host": 1}));
    fleet["vms"][2]["container"] = json!(true);
    let desk = desk_with(&fleet);
    desk.run(&format!("{SOLVE} --drain h -o p.json")).says(0, &["4 in 4 waves"]);
    desk
}

#[test]
fn a_table_has_the_steps_in_order_and_keeps_names_as_text() {
    let desk = evacuation();
    desk.run("check f.json p.json --csv p.csv").says(0, &[]);
    let rows = table(&desk);
    let actions: Vec<_> = rows.iter().map(|row| row[1].as_str()).collect();
    assert_eq!(
        actions,
        [&["switch on"][..], &["move"; 4], &["switch off"; 4], &["not checked"]].concat()
    );
    for name in [NAMES[0], "'=1+1", NAMES[2], NAMES[3]] {
        assert!(rows.iter().any(|row| row[3] == name), "{name}");
    }
}

#[test]
fn every_problem_has_a_table() {
    let desk = Desk::new();
    for instance in ["fleet.json", "tasks.json", "survey.dax", "clusters.json"] {
        let plan = desk
            .run(&format!("solve {instance} --evaluations 500 --threads 1 --json --csv p.csv"))
            .json();
        let rows = table(&desk);
        assert_eq!(rows.len(), plan["assignment"].as_object().unwrap().len());
        assert!(rows.iter().all(|row| row.iter().any(|cell| plan["assignment"][&row[0]] == *cell)));
    }
}

#[test]
fn exports_that_cannot_work_are_refused_before_the_search() {
    let desk = evacuation();
    desk.run("solve running.json --commands p.sh").says(2, &["--hypervisor"]);
    desk.run("solve fleet.json --commands p.sh").says(2, &["no moves"]);
    desk.run("solve f.json --csv no/p.csv").says(2, &["directory does not exist"]);
    desk.run("solve f.json --csv x -o ./x").says(2, &["another output"]);
    desk.run("check f.json p.json --csv p.json").says(2, &["it is the input"]);
}

#[test]
fn powercli_gets_names_as_exact_strings() {
    let desk = evacuation();
    desk.run("check f.json p.json --commands p.ps1 --hypervisor vsphere").says(0, &[]);
    let script = desk.read("p.ps1");
    assert!(script.starts_with('\u{feff}') && !script.contains("\ntouch"));
    for string in ["'数据库 ’’*['", "('a''b; c' + [char]10 + 'touch broken')", "-To 'a''b; $(c)'"]
    {
        assert!(script.contains(string), "no {string} in:\n{script}");
    }
}

#[test]
fn vms_that_a_script_could_not_find_are_pointed_out() {
    let mut fleet = fleet();
    fleet["vms"][1] = json!({"id": "twin", "name": NAMES[0], "demand": {"cpu": 2}, "host": "h-1"});
    let desk = desk_with(&fleet);
    for (hypervisor, caution) in
        [("proxmox", "`twin` is not one"), ("vsphere", "several VMs on h-1")]
    {
        let ran = desk.run(&format!("{SOLVE} --commands p --hypervisor {hypervisor}"));
        assert!(ran.err.contains(caution) && desk.read("p").contains(caution), "{ran:?}");
    }
}
