//! Every input, by its name, for a size `n`.

use std::io::{Cursor, Write};

use serde_json::json;
use zip::write::SimpleFileOptions;

/// The inputs that the binary makes. A `.out` is a solution, and its command ends with its solver.
const COMMANDS: &[(&str, &str)] = &[
    ("placement.json", "generate placement --vms {n}"),
    ("placement.out", "solve placement.json --solver first-fit"),
    ("redistribution.json", "generate redistribution --vms {n}"),
    ("redistribution.out", "solve redistribution.json --time-limit 1s --solver first-fit"),
    ("mapping.json", "generate mapping --tasks {n} --vms 64"),
    ("mapping.out", "solve mapping.json --solver best-fit"),
    ("workflow.json", "generate workflow --tasks {n}"),
    ("workflow.out", "solve workflow.json --solver heft"),
    ("deadline.json", "generate workflow --tasks {n} --deadline 1.5x"),
    ("deadline.out", "solve deadline.json --solver ees"),
    ("slow-edges.json", "generate workflow --tasks {n} --data-intensity 20"),
    ("planted.json", "generate placement --planted --vms {n} --seed 3"),
    ("timed-mapping.json", "generate timed-mapping --tasks {n} --window {n}"),
    ("timed-mapping.out", "solve timed-mapping.json --solver eti"),
    ("traces.csv", "generate traces --vms {n}"),
    ("campaign", "bench suite.toml"),
];

/// An inventory has so many VMs on a host, and hosts in a cluster.
const CROWD: usize = 20;

pub fn command(name: &str) -> Option<&'static str> {
    COMMANDS.iter().find(|input| input.0 == name).map(|input| input.1)
}

/// What gives the bytes of an input that the binary cannot make.
pub fn writer(name: &str) -> Option<fn(usize) -> Vec<u8>> {
    Some(match name {
        "items.vbp" => |n| {
            let item = |at| format!("{} {} 1\n", vary(at, 400), vary(n + at, 400));
            format!("2\n1000 1000\n{n}\n{}", each(n, item)).into()
        },
        "vms.vmp" => |n| {
            let vm = |at| format!("{} {} 0\n", vary(at, 8), vary(n + at, 16));
            format!("made\n{n}\n32\n64\n{n}\n{}", each(n, vm)).into()
        },
        "times.etc" => {
            |n| format!("{n} 64\n{}", each(64 * n, |at| format!("{}.5\n", vary(at, 9_000)))).into()
        }
        "dense-rules.json" => write_dense_rules,
        "identical-vms.json" => write_identical_vms,
        "jobs.dax" => dax,
        "wfformat.json" => wfformat,
        "hosts.csv" => |n| {
            let host = |at| format!("h{at},32,512 GiB,135,420\n");
            format!("host,cores,memory,idle watts,peak watts\n{}", each(hosts(n), host)).into()
        },
        "vms.csv" => |n| {
            let vm =
                |at| format!("v{at},{},{} GiB,h{}\n", vary(at, 4), vary(n + at, 16), at / CROWD);
            format!("vm,vcpus,memory,host\n{}", each(n, vm)).into()
        },
        "proxmox.json" => proxmox,
        "rvtools.xlsx" => rvtools,
        "station.json" => {
            |n| example(include_str!("../../instances/queue/case-study.json"), "/queue_capacity", n)
        }
        "pool.json" => |n| {
            example(include_str!("../../instances/queue/load-balancing.json"), "/tasks/count", n)
        },
        "suite.toml" => suite,
        _ => return None,
    })
}

fn each(n: usize, text: impl Fn(usize) -> String) -> String {
    (0..n).map(text).collect()
}

/// A number from 1 to `most` that looks random.
fn vary(at: usize, most: u64) -> u64 {
    1 + xxhash_rust::xxh3::xxh3_64(&(at as u64).to_le_bytes()) % most
}

fn hosts(vms: usize) -> usize {
    vms / CROWD + 3
}

/// 40 overlapping `apart` rules, each of about an eighth of the `vm_count` VMs.
fn write_dense_rules(vm_count: usize) -> Vec<u8> {
    let create_vm = |index| {
        let demand = json!({"cpu": vary(index, 6), "memory": vary(vm_count + index, 24)});
        json!({"id": format!("v{index}"), "demand": demand})
    };
    let create_rule = |rule: usize| {
        let members = (0..vm_count).filter(|index| vary((2 + rule) * vm_count + index, 8) == 1);
        json!({"kind": "apart", "vms": Vec::from_iter(members.map(|index| format!("v{index}")))})
    };
    let capacity = json!({"cpu": 32, "memory": 128});
    let fleet = json!({
        "format": 1, "problem": "placement",
        "hosts": [{"id": "h", "count": vm_count / 2 + 8, "capacity": capacity, "power": [100, 250]}],
        "vms": Vec::from_iter((0..vm_count).map(create_vm)),
        "rules": Vec::from_iter((0..40).map(create_rule)),
    });
    fleet.to_string().into()
}

/// Four tasks for each VM, with whole lengths.
fn write_identical_vms(task_count: usize) -> Vec<u8> {
    let create_task = |index| json!({"id": format!("t{index}"), "length": vary(index, 1_000)});
    let workload = json!({
        "format": 1, "problem": "mapping", "objective": "makespan",
        "vms": [{"id": "v", "count": task_count.div_ceil(4), "speed": 1}],
        "tasks": Vec::from_iter((0..task_count).map(create_task)),
    });
    workload.to_string().into()
}

/// The two earlier tasks that a task reads from.
fn parents(task: usize) -> impl Iterator<Item = usize> {
    [31, 40].into_iter().filter_map(move |back| task.checked_sub(back))
}

fn dax(n: usize) -> Vec<u8> {
    let uses = |file, link| format!(r#"<uses file="f{file}" link="{link}" size="50000000"/>"#);
    let job = |at| {
        let (seconds, output) = (vary(at, 100), uses(at, "output"));
        let inputs: String = parents(at).map(|parent| uses(parent, "input")).collect();
        format!("<job id=\"t{at}\" runtime=\"{seconds}\">{inputs}{output}</job>\n")
    };
    let child = |at| {
        let links: String = parents(at).map(|at| format!(r#"<parent ref="t{at}"/>"#)).collect();
        format!("<child ref=\"t{at}\">{links}</child>\n")
    };
    format!("<adag>\n{}{}</adag>\n", each(n, job), each(n, child)).into()
}

fn wfformat(n: usize) -> Vec<u8> {
    let list = |entry: fn(usize) -> serde_json::Value| (0..n).map(entry).collect::<Vec<_>>();
    let tasks = list(|at| {
        let (id, from): (_, Vec<_>) =
            (at.to_string(), parents(at).map(|at| at.to_string()).collect());
        json!({"id": id, "parents": from, "inputFiles": from, "outputFiles": [id]})
    });
    let files = list(|at| json!({"id": at.to_string(), "sizeInBytes": 5e7}));
    let runs = list(|at| json!({"id": at.to_string(), "runtimeInSeconds": vary(at, 100)}));
    let parts =
        json!({"specification": {"tasks": tasks, "files": files}, "execution": {"tasks": runs}});
    json!({"schemaVersion": "1.5", "workflow": parts}).to_string().into()
}

fn proxmox(n: usize) -> Vec<u8> {
    let nodes = (0..hosts(n)).map(|at| {
        json!({"id": format!("node/h{at}"), "type": "node", "node": format!("h{at}"),
            "status": "online", "maxcpu": 64, "maxmem": 512u64 << 30, "cpu": 0.2})
    });
    let vms = (0..n).map(|at| {
        json!({"id": format!("qemu/{}", 100 + at), "type": "qemu", "vmid": 100 + at,
            "name": format!("v{at}"), "node": format!("h{}", at / CROWD), "status": "running",
            "maxcpu": vary(at, 4), "maxmem": vary(n + at, 16) << 30, "cpu": 0.2})
    });
    serde_json::Value::from_iter(nodes.chain(vms)).to_string().into()
}

fn rvtools(n: usize) -> Vec<u8> {
    let vms = each(n, |at| {
        let (cpus, memory, host) = (vary(at, 4), vary(n + at, 16) << 10, at / CROWD);
        format!("v{at},poweredOn,{cpus},{memory},c{},h{host}\n", host / CROWD)
    });
    let hosts = each(hosts(n), |at| format!("h{at},c{},2,32,20,524288\n", at / CROWD));
    workbook(&[
        ("vInfo", format!("VM,Powerstate,CPUs,Memory,Cluster,Host\n{vms}")),
        ("vHost", format!("Host,Cluster,# CPU,# Cores,CPU usage %,# Memory\n{hosts}")),
    ])
}

/// The least that makes a workbook of these named sheets of CSV.
fn workbook(sheets: &[(&str, String)]) -> Vec<u8> {
    let all = |text: fn(&str) -> String| each(sheets.len(), |at| text(sheets[at].0));
    let names = all(|name| format!(r#"<sheet name="{name}" r:id="{name}"/>"#));
    let link = |id: &str, kind: &str, target: &str| {
        let kind =
            format!("http://schemas.openxmlformats.org/officeDocument/2006/relationships/{kind}");
        format!(r#"<Relationship Id="{id}" Type="{kind}" Target="{target}"/>"#)
    };
    let links =
        each(sheets.len(), |at| link(sheets[at].0, "worksheet", &format!("worksheets/{at}.xml")));
    let root = link("book", "officeDocument", "xl/workbook.xml");
    let mut parts = vec![
        ("_rels/.rels".to_owned(), format!("<Relationships>{root}</Relationships>")),
        ("xl/workbook.xml".to_owned(), format!("<workbook><sheets>{names}</sheets></workbook>")),
        (
            "xl/_rels/workbook.xml.rels".to_owned(),
            format!("<Relationships>{links}</Relationships>"),
        ),
    ];
    for (at, (_, csv)) in sheets.iter().enumerate() {
        let cell = |text: &str| format!(r#"<c t="inlineStr"><is><t>{text}</t></is></c>"#);
        let row =
            |line: &str| format!("<row>{}</row>", line.split(',').map(cell).collect::<String>());
        let rows: String = csv.lines().map(row).collect();
        let sheet = format!("<worksheet><sheetData>{rows}</sheetData></worksheet>");
        parts.push((format!("xl/worksheets/{at}.xml"), sheet));
    }
    let mut archive = zip::ZipWriter::new(Cursor::new(Vec::new()));
    for (name, text) in parts {
        archive.start_file(name, SimpleFileOptions::default()).expect("memory takes any file");
        archive.write_all(text.as_bytes()).expect("memory takes any text");
    }
    archive.finish().expect("memory takes any archive").into_inner()
}

/// One of the example models, with `n` at the place that `pointer` names.
fn example(text: &str, pointer: &str, n: usize) -> Vec<u8> {
    let mut model: serde_json::Value = serde_json::from_str(text).expect("the examples are JSON");
    *model.pointer_mut(pointer).expect("the example has this key") = n.into();
    model.to_string().into()
}

/// Three quick solvers on `n` small instances.
fn suite(n: usize) -> Vec<u8> {
    let set = format!(
        r#"problem = "mapping", sizes = [20], vms = 4, seeds = {:?}"#,
        Vec::from_iter(0..n)
    );
    let solvers = ["first-fit", "best-fit", "min-min"]
        .map(|name| format!("[[solvers]]\nsolver = \"{name}\"\n"));
    format!(
        "evaluations = 10\n[[sets]]\nname = \"made\"\ngenerate = {{ {set} }}\n{}",
        solvers.concat()
    )
    .into()
}
