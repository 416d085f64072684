//! The web page of `solve --report`.

use std::fs;
use std::os::unix::fs::MetadataExt;
use std::process::Command;

use serde_json::json;
use wattpack::analysis::report_data::ReportData;
use wattpack::engine::Budget;
use wattpack::formats::load;

use crate::support::command::Desk;

const NAMES: [&str; 4] = ["<b>x</b>", "=1+1", "a'b; c", "数据库"];
const EXAMPLES: [(&str, &str); 5] = [
    ("fleet.json", "VM by VM"),
    ("running.json", "Saving against moves"),
    ("tasks.json", "Gantt chart"),
    ("survey.dax", "Power over time"),
    ("clusters.json", "Power over time"),
];

fn page(desk: &Desk, instance: &str, code: i32) -> String {
    let options = "--evaluations 300 --threads 1 --report page.html";
    desk.run(&format!("solve {instance} {options}")).says(code, &[]);
    desk.read("page.html")
}

/// A desk with an estimated fleet in `odd.json`, whose hosts, VMs and notes have odd names.
fn odd_desk() -> Desk {
    let hosts = NAMES.map(|id| json!({"id": id, "capacity": {"cpu": 8}, "power": [90, 200]}));
    let vm = |id| json!({"id": id, "name": format!("the {id}"), "demand": {"cpu": 1}, "host": id});
    let about = json!({"estimated": true, "assumptions": NAMES, "unchecked": NAMES});
    let fleet = json!({
        "format": 1, "problem": "redistribution", "hosts": hosts, "vms": NAMES.map(vm), "about": about
    });
    let desk = Desk::new();
    desk.write("odd.json", fleet.to_string());
    desk
}

#[test]
fn every_problem_has_its_charts() {
    let desk = Desk::new();
    for (instance, chart) in EXAMPLES {
        let page = page(&desk, instance, 0);
        for title in [chart, "Convergence"] {
            assert!(page.contains(&format!("aria-label=\"{title}\"")), "{instance}: {title}");
        }
        assert!(!page.contains("NaN") && !page.contains("estimate"), "{instance}");
    }
}

#[test]
fn names_stay_text_and_estimates_are_called_so() {
    let page = page(&odd_desk(), "odd.json", 0);
    let phrases = ["&lt;b&gt;x&lt;/b&gt;", "a'b; c", "数据库", "<div>the ", "Saving (estimate)"];
    phrases.iter().for_each(|phrase| assert!(page.contains(phrase), "{phrase}"));
    assert!(!page.contains("<b>"));
}

#[test]
fn the_curve_of_savings_ends_at_the_saving() {
    let desk = odd_desk();
    let model = load(&desk.path("odd.json"), None).unwrap();
    let solution = model.solve("auto", &[], &Budget::evaluations(50_000).into()).unwrap();
    let portrait = model.portrait(solution.answer.as_ref().unwrap()).unwrap();
    let Some(ReportData::Fleet(fleet)) = portrait else { panic!("a fleet has a portrait") };
    let savings = fleet.plan.unwrap().savings;
    assert_eq!(savings.len(), 4);
    assert!((savings[3] - solution.breakdown.figures.get("saving_wh").unwrap()).abs() < 1e-6);
}

#[test]
fn an_infeasible_fleet_gets_a_page_that_says_why() {
    let desk = Desk::new();
    assert!(page(&desk, "running.json --max-moves 0", 1).contains("Why no answer can exist"));
}

#[test]
fn plan_with_violations_has_waves_but_no_savings_curve() {
    let desk = Desk::new();
    let host = |id| json!({"id": id, "capacity": {"cpu": 8}, "power": [90, 200]});
    let vm = |id| json!({"id": id, "demand": {"cpu": 5}, "host": "a"});
    let fleet = json!({
        "format": 1, "problem": "redistribution",
        "hosts": (["a", "b"].map(host)), "vms": (["x", "y", "z"].map(vm))
    });
    desk.write("overloaded.json", fleet.to_string());
    let page = page(&desk, "overloaded.json", 1);
    assert!(page.contains("aria-label=\"Waves\""));
    assert!(!page.contains("Saving"));
}

#[test]
fn a_path_that_cannot_be_written_is_refused() {
    let desk = Desk::new();
    desk.run("solve fleet.json --report no/page.html").says(2, &["does not exist"]);
    desk.run("solve fleet.json --report fleet.json").says(2, &["it is the input"]);
}

/// Leaves its findings in the page, once that has loaded and each table has been sorted.
const PROBE: &str = r#"<script>
const faults = [];
addEventListener("error", (event) => faults.push(event.message ?? "a resource failed"), true);
addEventListener("load", () => {
  document.querySelectorAll("thead button").forEach((button) => button.click());
  if (document.querySelector("table") && !document.querySelector("th[aria-sort]")) faults.push("unsorted");
  const foreign = 'b, [src], [href]:not([href^="\\23"], [href^="data:"])';
  document.querySelectorAll(foreign).forEach((element) => faults.push(element.outerHTML));
  performance.getEntriesByType("resource").forEach((entry) => faults.push(entry.name));
  document.body.textContent = `faults: [${faults}]`;
});
</script>"#;

#[test]
#[ignore = "needs chromium on PATH"]
fn a_browser_finds_no_script_error_injected_element_or_outside_resource() {
    let desk = odd_desk();
    let is_root = fs::metadata(desk.path("odd.json")).unwrap().uid() == 0;
    for instance in EXAMPLES.map(|example| example.0).into_iter().chain(["odd.json"]) {
        let page = page(&desk, instance, 0);
        desk.write("probed.html", page.replacen("<head>", &format!("<head>{PROBE}"), 1));
        let output = Command::new("chromium")
            .args(["--headless", "--disable-gpu", "--disable-quic", "--no-first-run", "--dump-dom"])
            .args(["--disable-background-networking", "--disable-component-update"])
            .arg("--disable-sync")
            .args(is_root.then_some("--no-sandbox"))
            .arg(format!("--user-data-dir={}", desk.path("profile").display()))
            .arg(desk.path("probed.html"))
            .output()
            .expect("chromium is on PATH");
        let dom = String::from_utf8_lossy(&output.stdout);
        assert!(dom.contains("<body>faults: []"), "{instance}: {:?}", dom.split("<body>").last());
    }
}
