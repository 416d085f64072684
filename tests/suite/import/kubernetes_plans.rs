//! Plans of evictions.

use serde_json::{Value, json};

use super::manifests::*;
use super::{ImportedPlan, get_items};

fn create_sized_pod(name: &str, node: &str, cpu: &str) -> Value {
    create_pod(name, node, json!({"spec": {"containers": [create_container(cpu)]}}))
}

/// Node `a` stays, and node `b` has five pods of which a budget allows two to be disrupted.
fn create_budget_cluster() -> Vec<Value> {
    let pods = (1..=5).map(|index| create_pod(&format!("web-{index}"), "b", json!({})));
    let others = [create_bare_pod("a"), create_budget("web", 2)];
    create_nodes(&["a", "b"]).into_iter().chain(pods).chain(others).collect()
}

#[test]
fn waves_keep_the_disruption_budget() {
    let directory = write_export(&create_budget_cluster());
    let mut plan = ImportedPlan::new(&directory, "kubernetes cluster.json", "--commands plan.sh");
    let waves = get_items(&plan.solution["waves"]);
    assert_eq!(Vec::from_iter(waves.iter().map(|wave| get_items(wave).len())), [2, 2, 1]);
    let script = directory.read("plan.sh");
    assert!(script.contains("\nadd_node b\n"), "{script}");
    assert_eq!(script.matches("\nadd_eviction 1 default web-").count(), 2);

    plan.solution["waves"] = json!([Vec::from_iter(waves.iter().flat_map(get_items))]);
    directory.write("plan.json", plan.solution.to_string());
    let fault = "it evicts 5 VMs of the disruption budget default/web, which allows 2";
    directory.run("check f.json plan.json").says(1, &[fault]);
}

#[test]
fn a_workload_without_a_budget_loses_one_replica_at_a_time() {
    let mut objects = create_budget_cluster();
    objects.retain(|object| object["kind"] != "PodDisruptionBudget");
    assert_eq!(get_items(&plan_cluster(&objects).solution["waves"]).len(), 5);
}

/// The scheduler sends every small pod to the emptiest node, the only one with room for the large.
#[test]
fn a_large_pod_goes_first_if_small_pods_would_take_its_only_node() {
    let mut objects = Vec::new();
    for index in 0..=30 {
        let node = format!("n{index}");
        let cores = if index == 0 { "500m" } else { "6500m" };
        let mut pod = create_sized_pod(&format!("bare{index}"), &node, cores);
        pod["metadata"]["ownerReferences"] = json!([]);
        objects.extend([create_node(&node, json!({})), pod]);
    }
    objects.extend([create_node("last", json!({})), create_sized_pod("large", "last", "1600m")]);
    objects.extend((0..4).map(|index| create_sized_pod(&format!("small{index}"), "last", "1500m")));
    let directory = write_export(&objects);
    let mut plan = ImportedPlan::new(&directory, "kubernetes cluster.json", "");
    let waves = get_items(&plan.solution["waves"]);
    assert_eq!(waves[0], json!([{"vm": "default/large", "from": "last", "to": "n0"}]));

    plan.solution["waves"] = json!([Vec::from_iter(waves.iter().flat_map(get_items))]);
    directory.write("plan.json", plan.solution.to_string());
    let fault = "the scheduler could leave default/large";
    directory.run("check f.json plan.json").says(1, &[fault]);
}

#[test]
fn every_solver_gives_a_plan_of_evictions() {
    let directory = write_export(&create_budget_cluster());
    for solver in ["first-fit-decreasing", "genetic", "ruin-recreate", "ilp"] {
        let options = format!("--solver {solver}");
        let plan = ImportedPlan::new(&directory, "kubernetes cluster.json", &options);
        assert_eq!(plan.list_hosts_on(), ["a"].into(), "{solver}");
    }
}

/// The pods of `c` fit as 3 + 3 on `a` and 4 on `b`, but the scheduler may put a 3 on each.
#[test]
fn a_node_stays_if_only_some_choices_of_the_scheduler_empty_it() {
    let mut objects = create_nodes(&["a", "b", "c"]);
    objects[2]["status"]["allocatable"]["cpu"] = json!("10");
    objects[1]["status"]["allocatable"]["cpu"] = json!("5");
    objects[0]["status"]["allocatable"]["cpu"] = json!("7");
    objects.extend([create_bare_pod("a"), create_bare_pod("b")]);
    objects.extend(
        [("x", "3"), ("y", "3"), ("z", "4")].map(|(name, cpu)| create_sized_pod(name, "c", cpu)),
    );
    let directory = write_export(&objects);
    let mut plan = ImportedPlan::new(&directory, "kubernetes cluster.json", "");
    assert_eq!(plan.list_moves().len(), 0);

    let mut moves = Vec::new();
    for (pod, to) in [("default/x", "a"), ("default/y", "a"), ("default/z", "b")] {
        plan.solution["assignment"][pod] = json!(to);
        moves.push(json!({"vm": pod, "from": "c", "to": to}));
    }
    plan.solution["waves"] = json!([moves]);
    directory.write("plan.json", plan.solution.to_string());
    directory.run("check f.json plan.json").says(1, &["the scheduler could leave default/"]);
}

/// The emptiest node is the only one that has room for the pods of the others.
#[test]
fn the_search_removes_more_nodes_than_emptiest_first() {
    let mut objects = create_nodes(&["a", "b", "c", "large"]);
    objects[3]["status"]["allocatable"]["cpu"] = json!("32");
    objects.extend(["a", "b", "c"].map(|node| create_sized_pod(node, node, "5")));
    objects.push(create_pod("small", "large", json!({})));
    let directory = write_export(&objects);
    let plan = ImportedPlan::new(&directory, "kubernetes cluster.json", "--evaluations 100000");
    assert_eq!(plan.list_hosts_on(), ["large"].into());
}

/// A cordoned node still counts as a domain, so its zone must keep a node for its own pods. A skew
/// that is too high already keeps no further node.
#[test]
fn topology_spread_keeps_a_node_in_each_zone() {
    let constraint = json!({
        "maxSkew": 1,
        "topologyKey": ZONE,
        "whenUnsatisfiable": "DoNotSchedule",
        "labelSelector": select_app("web"),
    });
    for pod_nodes in [&["a", "b", "c", "d"][..], &["a", "a", "a", "a", "c", "d"]] {
        let mut objects = Vec::new();
        for (node, zone) in [("a", "east"), ("b", "east"), ("c", "west"), ("d", "west")] {
            objects.push(create_node(node, json!({"metadata": {"labels": {ZONE: zone}}})));
        }
        for (index, node) in pod_nodes.iter().enumerate() {
            let patch = json!({"spec": {"topologySpreadConstraints": [constraint]}});
            objects.push(create_pod(&format!("web-{index}"), node, patch));
        }
        let plan = plan_cluster(&objects);
        let kept_nodes = Vec::from_iter(plan.list_hosts_on());
        assert!(matches!(kept_nodes[..], ["a" | "b", "c" | "d"]), "{kept_nodes:?}");
    }
}

#[test]
fn pods_are_evicted_only_from_the_nodes_that_go() {
    let directory = crate::support::command::Desk::new();
    let export = concat!(env!("CARGO_MANIFEST_DIR"), "/instances/inventories/kubernetes.json");
    directory.write("cluster.json", std::fs::read(export).unwrap());
    let plan = ImportedPlan::new(&directory, "kubernetes cluster.json", "");
    let kept_nodes = plan.list_hosts_on();
    assert!(!plan.list_moves().is_empty());
    assert!(plan.list_moves().iter().all(|[_, from, _]| !kept_nodes.contains(from)));
}
