//! Production clusters as fleets. Only PlanetLab's experiment has power curves of its own.

use std::cmp::Reverse;
use std::collections::BTreeMap;
use std::io::Write;

use indexmap::IndexMap;
use serde_json::{Value, json};

use super::fields::{Conversion, get_array, get_number, parse_field, parse_numbers, split_rows};
use crate::io::table::Book;

/// SPECpower_ssj2008 results of two-socket servers: watts from idle to full load.
const CURVES: [[f64; 11]; 6] = [
    [51.0, 75.0, 84.5, 95.0, 110.0, 120.0, 137.0, 159.0, 187.0, 217.0, 231.0],
    [88.3, 137.0, 148.0, 160.0, 172.0, 184.0, 199.0, 218.0, 246.0, 269.0, 295.0],
    [44.6, 84.8, 102.0, 120.0, 136.0, 150.0, 163.0, 181.0, 205.0, 238.0, 272.0],
    [52.3, 129.0, 147.0, 170.0, 195.0, 224.0, 255.0, 292.0, 344.0, 408.0, 457.0],
    [67.7, 114.0, 136.0, 157.0, 178.0, 201.0, 225.0, 250.0, 273.0, 305.0, 352.0],
    [108.0, 171.0, 192.0, 215.0, 237.0, 256.0, 281.0, 304.0, 331.0, 382.0, 455.0],
];
const MIB_PER_GIB: f64 = 1024.0;

pub(super) fn convert_alibaba(nodes: &[u8], pods: &[u8]) -> Conversion {
    const POD_COUNT: usize = 5000;
    const GPU_WATTS: f64 = 40.0;
    let mut counts_by_shape = IndexMap::<_, u32>::new();
    for row in split_rows(nodes, ',')? {
        let cpu = parse_field(&row, 1)? / 1000.0;
        let memory = parse_field(&row, 2)? / MIB_PER_GIB;
        let shape = [cpu, memory, parse_field(&row, 3)?].map(|size| size as u32);
        *counts_by_shape.entry(shape).or_default() += 1;
    }
    let mut hosts = BTreeMap::new();
    for (index, ([cpu, memory, gpu], count)) in counts_by_shape.into_iter().enumerate() {
        let curve = match cpu {
            ..=32 => CURVES[0],
            33..=95 => CURVES[1],
            96..=103 => CURVES[3],
            104..=127 => CURVES[4],
            128.. => CURVES[5],
        };
        let host = json!({
            "id": format!("c{cpu}m{memory}g{gpu}"),
            "count": count,
            "capacity": {"cpu": cpu, "memory": memory, "gpu": gpu},
            "power": curve.map(|watts| ((watts + GPU_WATTS * f64::from(gpu)) * 10.0).round() / 10.0),
        });
        hosts.insert((Reverse(count), index), host);
    }
    let mut vms = Vec::new();
    for (index, row) in split_rows(pods, ',')?.iter().take(POD_COUNT).enumerate() {
        let demand = json!({
            "cpu": parse_field(row, 1)? / 1000.0,
            "memory": (parse_field(row, 2)? / MIB_PER_GIB * 1000.0).round_ties_even() / 1000.0,
            "gpu": parse_field(row, 3)? * parse_field(row, 4)? / 1000.0,
        });
        vms.push(json!({"id": format!("pod-{index:04}"), "demand": demand}));
    }
    Ok(json!({"problem": "placement", "hosts": Value::from_iter(hosts.into_values()), "vms": vms}))
}

/// A server is the CPU and memory of two NUMA nodes. A request is CPU, memory, NUMA nodes, a
/// strategy and a group.
pub(super) fn convert_huawei(servers: &[u8], requests: &[u8]) -> Conversion {
    const RACK_SIZE: usize = 18;
    let mut hosts = Vec::new();
    for (index, row) in read_workbook(servers)?.iter().enumerate() {
        let rack = index / RACK_SIZE;
        let curve = CURVES[[2, 4, 1][rack % 3]];
        let capacity = json!({
            "cpu": parse_field(row, 0)? + parse_field(row, 2)?,
            "memory": parse_field(row, 1)? + parse_field(row, 3)?,
        });
        let labels = json!({"rack": format!("r{rack}")});
        let id = format!("h{index}");
        hosts.push(json!({"id": id, "capacity": capacity, "power": curve, "labels": labels}));
    }
    let requests = read_workbook(requests)?;
    let mut vms = Vec::new();
    let mut groups = IndexMap::<_, Vec<_>>::new();
    for (index, row) in requests.iter().enumerate() {
        let id = format!("v{index}");
        let demand = json!({"cpu": parse_field(row, 0)?, "memory": parse_field(row, 1)?});
        vms.push(json!({"id": id, "demand": demand}));
        if let [_, _, _, strategy, group, ..] = row.as_slice() {
            groups.entry((strategy.as_str(), group)).or_default().push(id);
        }
    }
    let mut rules = Vec::new();
    for ((strategy, _), members) in groups.iter().filter(|(_, members)| members.len() > 1) {
        match *strategy {
            "anti-affinity" => rules.push(json!({"kind": "apart", "vms": members})),
            "affinity" => rules.push(json!({"kind": "together", "level": "rack", "vms": members})),
            _ => {}
        }
    }
    Ok(json!({"problem": "placement", "hosts": hosts, "vms": vms, "rules": rules}))
}

/// Returns the cells below the header of the first sheet.
fn read_workbook(content: &[u8]) -> Conversion<Vec<Vec<String>>> {
    let mut file = tempfile::Builder::new().suffix(".xlsx").tempfile()?;
    file.write_all(content)?;
    let book = Book::open(file.path())?;
    let sheet = book.sheet(book.names().first().ok_or("the workbook has no sheet")?)?;
    let rows = sheet.rows().skip(1);
    Ok(rows.map(|row| (0..row.width()).map(|column| row.text(column).into()).collect()).collect())
}

/// Makes a redistribution if `keeps_hosts`, and otherwise a placement.
pub(super) fn convert_bytedance(content: &[u8], keeps_hosts: bool) -> Conversion {
    const HOSTS_PER_CURVE: usize = 10;
    let source: Value = serde_json::from_slice(content)?;
    let mut hosts = Vec::new();
    let mut vms = Vec::new();
    for cluster in get_array(&source, "cluster_list")? {
        for host in get_array(cluster, "host_info")? {
            let memory = (get_number(host, "node_mem_mb")? / MIB_PER_GIB).round();
            let capacity = json!({"cpu": host["node_cpu"], "memory": memory});
            let curve = CURVES[[2, 4, 3][hosts.len() / HOSTS_PER_CURVE % 3]];
            hosts.push(json!({"id": host["node_id"], "capacity": capacity, "power": curve}));
        }
        for instance in get_array(cluster, "vm_instance")? {
            let nodes = get_array(instance, "numa")?;
            let sum_nodes =
                |key| nodes.iter().map(|node| get_number(node, key)).sum::<Conversion<f64>>();
            let memory = (sum_nodes("mem_mb")? / MIB_PER_GIB).round();
            let demand = json!({"cpu": sum_nodes("cpu")?, "memory": memory});
            let mut vm = json!({"id": instance["instance_id"], "demand": demand});
            if keeps_hosts {
                vm["host"] = instance["host_id"].clone();
            }
            vms.push(vm);
        }
    }
    let mut instance = json!({"problem": "placement", "hosts": hosts, "vms": vms});
    if keeps_hosts {
        instance["problem"] = "redistribution".into();
        instance["horizon"] = 86_400.into();
        instance["migration"] = json!({"power": 40, "overhead": 20, "per_host": 2});
    }
    Ok(instance)
}

/// Makes a VM of each trace of CPU percentages, with the machines of CloudSim's experiment.
pub(super) fn convert_planetlab(traces: &[&[u8]]) -> Conversion {
    const VM_MIPS: [f64; 4] = [2500.0, 2000.0, 1000.0, 500.0];
    const SAMPLES_PER_HOUR: usize = 12;
    let mut vms = Vec::new();
    for (index, trace) in traces.iter().enumerate() {
        let mips = VM_MIPS[index / traces.len().div_ceil(VM_MIPS.len())];
        let compute_demand = |samples: &[f64]| {
            let mean = samples.iter().sum::<f64>() / samples.len() as f64;
            (mean * mips / 100.0).round_ties_even() as u32
        };
        let cpu: Value =
            parse_numbers(trace)?.chunks(SAMPLES_PER_HOUR).map(compute_demand).collect();
        vms.push(json!({"id": format!("v{index}"), "demand": {"cpu": cpu}}));
    }
    let g4_curve = [86.0, 89.4, 92.6, 96.0, 99.5, 102.0, 106.0, 108.0, 112.0, 114.0, 117.0];
    let g5_curve = [93.7, 97.0, 101.0, 105.0, 110.0, 116.0, 121.0, 125.0, 129.0, 133.0, 135.0];
    let hosts = json!([
        {"id": "g4", "count": 400, "capacity": {"cpu": 3720}, "power": g4_curve},
        {"id": "g5", "count": 400, "capacity": {"cpu": 5320}, "power": g5_curve},
    ]);
    Ok(json!({"problem": "placement", "hosts": hosts, "vms": vms}))
}
