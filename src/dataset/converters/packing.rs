//! Packing, assignment and colouring benchmarks as placements.

use std::collections::BTreeSet;

use serde_json::{Value, json};

use super::fields::{
    Conversion, create_permutation, get_array, parse_field, parse_numbers, split_rows,
};

/// Shuffles the item rows, whose published order is the planted solution.
pub(super) fn shuffle_vbp(content: &[u8]) -> Conversion<Vec<u8>> {
    let lines: Vec<_> = str::from_utf8(content)?.trim_end().lines().collect();
    let (header, rows) = lines.split_at_checked(3).ok_or("the header is incomplete")?;
    let mut shuffled = header.to_vec();
    shuffled.extend(create_permutation(rows.len()).into_iter().map(|index| rows[index]));
    Ok((shuffled.join("\n") + "\n").into_bytes())
}

pub(super) fn convert_cloud_balancing(content: &[u8]) -> Conversion {
    let source: Value = serde_json::from_slice(content)?;
    let convert_computer = |computer: &Value| {
        let capacity = json!({
            "cpu": computer["cpuPower"],
            "memory": computer["memory"],
            "network": computer["networkBandwidth"],
        });
        let power = [&computer["cost"]; 2];
        json!({"id": format!("h{}", computer["id"]), "capacity": capacity, "power": power})
    };
    let convert_process = |process: &Value| {
        let demand = json!({
            "cpu": process["requiredCpuPower"],
            "memory": process["requiredMemory"],
            "network": process["requiredNetworkBandwidth"],
        });
        json!({"id": format!("p{}", process["id"]), "demand": demand})
    };
    let hosts: Value = get_array(&source, "computerList")?.iter().map(convert_computer).collect();
    let vms: Value = get_array(&source, "processList")?.iter().map(convert_process).collect();
    Ok(json!({"problem": "placement", "hosts": hosts, "vms": vms}))
}

/// Agent `i` is a host that limits only the resource `r{i}`, and charges only the activity `a{i}`.
pub(super) fn convert_gap(content: &[u8]) -> Conversion {
    let numbers = parse_numbers(content)?;
    let [agent_count, job_count, values @ ..] = numbers.as_slice() else {
        return Err("the header is incomplete".into());
    };
    let agent_count = *agent_count as usize;
    let job_count = *job_count as usize;
    let cell_count = agent_count.saturating_mul(job_count);
    if cell_count == 0 || values.len() != cell_count.saturating_mul(2).saturating_add(agent_count) {
        return Err("the number of values does not match the header".into());
    }
    let (costs, values) = values.split_at(cell_count);
    let (weights, capacities) = values.split_at(cell_count);
    let mut unlimited_capacity = json!({"cpu": job_count});
    let mut vms: Vec<_> =
        (0..job_count).map(|job| json!({"id": format!("v{job}"), "demand": {"cpu": 1}})).collect();
    for (agent, row) in weights.chunks(job_count).enumerate() {
        unlimited_capacity[format!("r{agent}")] = row.iter().sum::<f64>().into();
        for (job, vm) in vms.iter_mut().enumerate() {
            vm["demand"][format!("r{agent}")] = row[job].into();
            vm["activity"][format!("a{agent}")] = costs[agent * job_count + job].into();
        }
    }
    let create_host = |agent: usize| {
        let mut host =
            json!({"id": format!("h{agent}"), "power": [0, 0], "capacity": unlimited_capacity});
        host["capacity"][format!("r{agent}")] = capacities[agent].into();
        host["joules_per"][format!("a{agent}")] = 1.into();
        host
    };
    let hosts: Value = (0..agent_count).map(create_host).collect();
    Ok(json!({"problem": "placement", "hosts": hosts, "vms": vms}))
}

/// Makes a VM of each vertex of a DIMACS graph, in shuffled order, and a rule of each edge.
pub(super) fn convert_conflicts(graph: &[u8]) -> Conversion {
    let mut vm_by_vertex = Vec::new();
    let mut edges = BTreeSet::new();
    for line in String::from_utf8_lossy(graph).lines() {
        let get_vm = |vertex: &str| -> Conversion<usize> {
            let vm = vm_by_vertex.get(vertex.parse::<usize>()?.wrapping_sub(1));
            Ok(*vm.ok_or_else(|| format!("vertex {vertex} is out of range"))?)
        };
        match line.split_whitespace().collect::<Vec<_>>()[..] {
            ["p", _, vertex_count, ..] => vm_by_vertex = create_permutation(vertex_count.parse()?),
            ["e", first, second] if first != second => {
                let ends = [get_vm(first)?, get_vm(second)?];
                edges.insert([ends[0].min(ends[1]), ends[0].max(ends[1])]);
            }
            _ => {}
        }
    }
    let vm_count = vm_by_vertex.len();
    let format_id = |vm: usize| format!("v{vm}");
    let hosts = json!([{"id": "h", "count": vm_count, "capacity": {"cpu": vm_count}}]);
    let vms: Value =
        (0..vm_count).map(|vm| json!({"id": format_id(vm), "demand": {"cpu": 1}})).collect();
    let rules: Value =
        edges.iter().map(|edge| json!({"kind": "apart", "vms": edge.map(format_id)})).collect();
    Ok(json!({"problem": "placement", "hosts": hosts, "vms": vms, "rules": rules}))
}

/// A row is an id, replicas, cores, memory, a degree, and `[(other id, max), ...]`.
pub(super) fn convert_affinity(applications: &[u8]) -> Conversion {
    let mut vms = Vec::new();
    let mut rules = Vec::new();
    for row in split_rows(applications, '\t')? {
        let id = format!("a{}", parse_field(&row, 0)?);
        let demand = json!({"cpu": parse_field(&row, 2)?, "memory": parse_field(&row, 3)?});
        vms.push(json!({"id": id, "count": parse_field(&row, 1)? as u64, "demand": demand}));
        let pairs = row.get(5).ok_or("a row has no affinities")?;
        let pairs = parse_numbers(pairs.replace(['[', ']', '(', ')', ','], " ").as_bytes())?;
        for &[other, max] in pairs.as_chunks().0 {
            let others = [format!("a{other}")];
            rules.push(json!({"kind": "avoid", "vms": [id], "others": others, "max": max as u64}));
        }
    }
    let hosts = json!([{"id": "h", "count": 7000, "capacity": {"cpu": 64, "memory": 128}}]);
    Ok(json!({"problem": "placement", "hosts": hosts, "vms": vms, "rules": rules}))
}
