//! Scheduling benchmarks as mappings and workflows.

use serde_json::{Value, json};

use super::fields::{Conversion, parse_field, parse_numbers, split_rows};

/// A `scenario` row is a machine's cores, operations a second, idle watts and busy watts.
pub(super) fn convert_etc_energy(scenario: &[u8], work: &[u8]) -> Conversion {
    let scenario = parse_numbers(scenario)?;
    let machines = scenario.as_chunks::<4>().0;
    let work = parse_numbers(work)?;
    if machines.is_empty() || work.len() % machines.len() != 0 {
        return Err("the workload does not match the number of machines".into());
    }
    let mut vms = Vec::new();
    for (index, [_, _, idle, busy]) in machines.iter().enumerate() {
        vms.push(json!({"id": format!("vm{index}"), "power": [idle, busy], "always_on": true}));
    }
    let mut tasks = Vec::new();
    for (index, row) in work.chunks(machines.len()).enumerate() {
        let mut times = Vec::new();
        for (work, [cores, operations, ..]) in row.iter().zip(machines) {
            let seconds = work / (operations / cores / 1000.0);
            times.push(format!("{seconds:.6e}").parse::<f64>()?);
        }
        tasks.push(json!({"id": format!("t{index}"), "times": times}));
    }
    Ok(json!({"problem": "mapping", "objective": "energy", "vms": vms, "tasks": tasks}))
}

/// Both inputs are labelled matrices with a row for each task.
pub(super) fn convert_heft(times: &[u8], transfers: &[u8]) -> Conversion {
    /// The Gbit/s at which a GiB takes one second.
    const BANDWIDTH: f64 = 8.589934592;
    let format_id = |index: usize| format!("n{}", index + 1);
    let times = parse_matrix(times)?;
    let vms =
        json!([{"id": "p", "count": times.first().map_or(0, Vec::len), "bandwidth": BANDWIDTH}]);
    let tasks: Value = (times.iter().enumerate())
        .map(|(index, row)| json!({"id": format_id(index), "times": row}))
        .collect();
    let mut edges = Vec::new();
    for (from, row) in parse_matrix(transfers)?.iter().enumerate() {
        for (to, data) in row.iter().enumerate().filter(|&(_, &data)| data > 0.0) {
            edges.push(json!({"from": format_id(from), "to": format_id(to), "data": data}));
        }
    }
    Ok(json!({
        "problem": "workflow", "objective": "makespan", "vms": vms, "tasks": tasks, "edges": edges,
    }))
}

fn parse_matrix(content: &[u8]) -> Conversion<Vec<Vec<f64>>> {
    let parse_row = |row: &Vec<&str>| (1..row.len()).map(|index| parse_field(row, index)).collect();
    split_rows(content, ',')?.iter().map(parse_row).collect()
}
