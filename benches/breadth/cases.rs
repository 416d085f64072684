//! The rows of the table.

use std::time::Duration;

use wattpack::formats::Documented;
use wattpack::simulation::replay::own_policies;
use wattpack::{Mapping, Placement, Redistribution, TimedMapping, Workflow};

/// The time limits of a search at the three sizes.
const SEARCH: [Duration; 3] =
    [Duration::from_millis(50), Duration::from_millis(200), Duration::from_millis(500)];
/// A one-pass solver gets time enough to show how it grows.
pub const ONE_PASS: [Duration; 3] = [Duration::from_secs(2); 3];

/// The name, the usual size, the command and the library call. Either may be empty.
#[rustfmt::skip]
const JOBS: &[(&str, usize, &str, &str)] = &[
    ("solvers", 0, "solvers", ""),
    ("schema", 0, "schema", "schema"),
    ("completions", 0, "completions bash", ""),

    ("read JSON, placement", 10_000, "solve placement.json --solver first-fit", "read placement.json"),
    ("read JSON, redistribution", 5_000, "check redistribution.json redistribution.out", "read redistribution.json"),
    ("read JSON, mapping", 2_000, "solve mapping.json --solver first-fit", "read mapping.json"),
    ("read JSON, workflow", 1_000, "solve workflow.json --solver heft", "read workflow.json"),
    ("read JSON, timed-mapping", 1_000, "solve timed-mapping.json --solver eti", "read timed-mapping.json"),
    ("read vbp", 2_000, "solve items.vbp --solver first-fit", "read items.vbp"),
    ("read vmp", 2_000, "solve vms.vmp --solver first-fit", "read vms.vmp"),
    ("read etc", 2_000, "solve times.etc --solver first-fit", "read times.etc"),
    ("read DAX", 1_000, "solve jobs.dax --solver heft", "read jobs.dax"),
    ("read WfFormat", 1_000, "solve wfformat.json --solver heft", "read wfformat.json"),
    ("read traces", 1_000, "replay traces.csv --policy none", "traces traces.csv"),
    ("import table", 5_000, "import table hosts.csv vms.csv", "import hosts.csv vms.csv"),
    ("import rvtools", 5_000, "import rvtools rvtools.xlsx", "import rvtools.xlsx"),
    ("import proxmox", 5_000, "import proxmox proxmox.json", "import proxmox.json"),

    ("report summary", 10_000, "", "report summary placement.json placement.out"),
    ("report JSON", 10_000, "solve placement.json --solver first-fit --json", "report json placement.json placement.out"),
    ("report CSV", 10_000, "check placement.json placement.out --csv out.csv", "report csv placement.json placement.out"),
    ("report commands", 5_000, "check redistribution.json redistribution.out --hypervisor vsphere --commands out.ps1", "report commands redistribution.json redistribution.out"),
    ("report replay", 100, "replay traces.csv --policy none --report out.html", "replay traces.csv none page"),
    ("report queue", 2_000, "queue pool.json --report out.html", "queue pool.json page"),
    ("report leaderboard", 200, "bench suite.toml --out merged --merge campaign", "standings campaign"),

    ("bench", 200, "bench suite.toml --out by-binary", "bench suite.toml by-library"),
    ("queue exact", 30, "queue station.json", "queue station.json"),
    ("queue simulate", 200, "queue station.json --method simulate --horizon {n}", "queue station.json {n}"),
    ("queue load-balancing", 2_000, "queue pool.json", "queue pool.json"),
    ("generate traces", 1_000, "generate traces --vms {n}", "generate traces {n}"),
];

/// One job, to be done at each size by the binary and by the library.
pub struct Case {
    pub name: String,
    /// Small, usual and ten times that. A job without a size has one 0.
    pub sizes: Vec<usize>,
    pub limits: Option<[Duration; 3]>,
    /// The arguments of each door. They may hold `{n}`, `{limit}` and the names of inputs.
    pub binary: String,
    pub library: String,
}

impl Case {
    fn new(name: &str, usual: usize, binary: &str, library: &str) -> Self {
        let sizes = if usual == 0 { vec![0] } else { vec![10.max(usual / 100), usual, 10 * usual] };
        Self {
            name: name.into(),
            sizes,
            limits: None,
            binary: binary.into(),
            library: library.into(),
        }
    }
}

pub fn all() -> Vec<Case> {
    let jobs = JOBS.iter().map(|&(name, usual, binary, call)| Case::new(name, usual, binary, call));
    let replays = own_policies().chain(["redistribute"]).map(|policy| {
        let (binary, library) = ("replay traces.csv --policy", "replay traces.csv");
        let name = format!("replay {policy}");
        Case::new(&name, 100, &format!("{binary} {policy}"), &format!("{library} {policy}"))
    });
    let problems = [
        of_problem::<Placement>("placement", 10_000),
        of_problem::<Redistribution>("redistribution", 5_000),
        of_problem::<Mapping>("mapping", 2_000),
        of_problem::<Workflow>("workflow", 1_000),
        of_problem::<Workflow>("deadline", 1_000),
        of_problem::<TimedMapping>("timed-mapping", 1_000),
        list_solver_cases::<Placement>("dense-rules", 2_000),
        list_solver_cases::<Placement>("planted", 2_000),
        list_solver_cases::<Mapping>("identical-vms", 1_000),
        list_solver_cases::<Workflow>("slow-edges", 1_000),
    ];
    jobs.chain(replays).chain(problems.into_iter().flatten()).collect()
}

/// Generating, checking, reporting and every solver, on the inputs that are named after `stem`.
fn of_problem<P: Documented>(stem: &str, usual: usize) -> Vec<Case> {
    let case = |name: &str, binary: &str, library: &str| {
        Case::new(&format!("{name} {stem}"), usual, binary, library)
    };
    let recipe = |extension| crate::inputs::command(&format!("{stem}.{extension}")).unwrap_or("");
    let files = format!("{stem}.json {stem}.out");
    let mut cases = vec![
        case("generate", recipe("json"), &format!("generate {stem} {{n}}")),
        case("check", &format!("check {files}"), &format!("check {files}")),
        case(
            "report page,",
            &format!("{} --report out.html", recipe("out")),
            &format!("report page {files}"),
        ),
    ];
    cases.extend(list_solver_cases::<P>(stem, usual));
    cases
}

/// Every solver on the instance that is named after `stem`.
fn list_solver_cases<P: Documented>(stem: &str, usual: usize) -> Vec<Case> {
    let create_case = |solver: &str| {
        let is_one_pass = P::solver(solver, &[]).is_ok_and(|solver| solver.is_one_pass());
        let binary = format!("solve {stem}.json --solver {solver} --time-limit {{limit}}");
        let library = format!("solve {stem}.json {solver} {{limit}}");
        Case {
            limits: Some(if is_one_pass { ONE_PASS } else { SEARCH }),
            ..Case::new(&format!("solve {stem}, {solver}"), usual, &binary, &library)
        }
    };
    P::solvers().iter().map(|entry| create_case(entry.name)).collect()
}
