//! How the objects of a Kubernetes export become hosts, VMs and rules.

use serde_json::{Value, json};

use super::manifests::*;
use super::{ImportedPlan, get_items};

/// The demand of a pod with the given `spec`.
fn import_demand(spec: Value) -> Value {
    let pod = create_pod("web", "a", json!({"spec": spec}));
    plan_cluster(&[create_node("a", json!({})), pod]).get_entry("vms", "default/web")["demand"]
        .clone()
}

/// Whether a pod with the given `spec` leaves node `b` for node `a`, which stays and has `patch`.
fn is_evicted(spec: Value, patch: Value, others: &[Value]) -> bool {
    let pod = create_pod("web", "b", json!({"spec": spec}));
    let objects = [create_node("a", patch), create_node("b", json!({})), create_bare_pod("a"), pod];
    plan_cluster(&[&objects, others].concat()).get_host_of("default/web") == "a"
}

#[test]
fn quantities_take_every_suffix() {
    let cases = [
        ("250m", "512Mi", 0.25, 0.5),
        ("0.1", "1048576Ki", 0.1, 1.0),
        ("1500000u", "1.5Gi", 1.5, 1.5),
        ("2000000000n", "0.015625Ti", 2.0, 16.0),
        ("1e-3", "1073741824", 0.001, 1.0),
        ("0.0001", "1073.741824M", 0.001, 1.0),
        ("0.002k", "1.073741824E9", 2.0, 1.0),
        ("+1.", "2147483648000m", 1.0, 2.0),
    ];
    for (cpu, memory, expected_cores, expected_gib) in cases {
        let requests = json!({"cpu": cpu, "memory": memory});
        let demand = import_demand(json!({"containers": [{"resources": {"requests": requests}}]}));
        assert_eq!(demand["cpu"].as_f64(), Some(expected_cores), "{cpu}");
        assert_eq!(demand["memory"].as_f64(), Some(expected_gib), "{memory}");
    }
}

#[test]
fn requests_count_init_containers_sidecars_overhead_and_limits() {
    let sidecar = apply_patch(create_container("500m"), json!({"restartPolicy": "Always"}));
    let init = create_container("2");
    let cases = [
        (json!({"initContainers": [init]}), 2.0),
        (json!({"initContainers": [sidecar]}), 1.5),
        (json!({"initContainers": [sidecar, init]}), 2.5),
        (json!({"initContainers": [init, sidecar]}), 2.0),
        (json!({"initContainers": [init], "overhead": {"cpu": "250m"}}), 2.25),
        (json!({"containers": [{"resources": {"limits": {"cpu": "3"}}}]}), 3.0),
        (json!({"resources": {"requests": {"cpu": "4"}}}), 4.0),
    ];
    for (spec, expected_cores) in cases {
        assert_eq!(import_demand(spec.clone())["cpu"].as_f64(), Some(expected_cores), "{spec}");
    }
}

#[test]
fn daemon_and_static_pods_go_with_their_node_and_finished_pods_do_not_count() {
    let owner =
        |kind| json!({"metadata": {"ownerReferences": [{"kind": kind, "controller": true}]}});
    let mut objects = create_nodes(&["a", "b"]);
    objects.extend([
        create_bare_pod("a"),
        create_pod("agent-a", "a", owner("DaemonSet")),
        create_pod("agent-b", "b", owner("DaemonSet")),
        create_pod("proxy-b", "b", owner("Node")),
        create_pod("job", "b", json!({"status": {"phase": "Succeeded"}})),
    ]);
    let plan = plan_cluster(&objects);
    assert_eq!(get_items(&plan.fleet["vms"]).len(), 1);
    assert_eq!(plan.get_entry("hosts", "b")["capacity"]["cpu"].as_f64(), Some(6.0));
    assert_eq!(plan.list_hosts_on(), ["a"].into());
    plan.assert_output(&["because they have finished: default/job"]);
}

#[test]
fn node_filters_decide_whether_a_pod_is_evicted() {
    let label = json!({"metadata": {"labels": {"generation": "7"}}});
    let taint =
        |effect| json!({"spec": {"taints": [{"key": "k", "value": "v", "effect": effect}]}});
    let require = |operator, value| {
        let expression = json!({"key": "generation", "operator": operator, "values": [value]});
        let terms = json!({"nodeSelectorTerms": [{"matchExpressions": [expression]}]});
        json!({"affinity": {"nodeAffinity": {REQUIRED: terms}}})
    };
    let gpu_pod = json!({"containers": [{"resources": {"limits": {"nvidia.com/gpu": "1"}}}]});
    let allocatable = |resources| json!({"status": {"allocatable": resources}});
    let not_ready = json!({"status": {"conditions": [{"type": "Ready", "status": "Unknown"}]}});
    let cases = [
        (json!({}), json!({}), true),
        (json!({"nodeSelector": {"generation": "7"}}), label.clone(), true),
        (json!({"nodeSelector": {"generation": "8"}}), label.clone(), false),
        (require("Gt", "6"), label.clone(), true),
        (require("Lt", "7"), label.clone(), false),
        (require("NotIn", "7"), label, false),
        (json!({}), taint("NoSchedule"), false),
        (json!({}), taint("PreferNoSchedule"), true),
        (json!({"tolerations": [{"key": "k", "value": "v"}]}), taint("NoExecute"), true),
        (json!({"tolerations": [{"key": "k", "value": "w"}]}), taint("NoExecute"), false),
        (json!({}), json!({"spec": {"unschedulable": true}}), false),
        (json!({}), not_ready, false),
        (json!({}), allocatable(json!({"pods": "1"})), false),
        (gpu_pod.clone(), json!({}), false),
        (gpu_pod, allocatable(json!({"nvidia.com/gpu": "2"})), true),
    ];
    for (spec, patch, expected) in cases {
        assert_eq!(is_evicted(spec.clone(), patch.clone(), &[]), expected, "{spec} {patch}");
    }
}

#[test]
fn other_pods_decide_whether_a_pod_is_evicted() {
    let term = |app| json!({"labelSelector": select_app(app), "topologyKey": HOSTNAME});
    let require = |kind: &str, term| json!({"affinity": {kind: {REQUIRED: [term]}}});
    let preference = json!([{"weight": 100, "podAffinityTerm": term("bare")}]);
    let elsewhere = apply_patch(term("bare"), json!({"namespaces": ["other"]}));
    let port =
        |protocol| json!({"containers": [{"ports": [{"hostPort": 80, "protocol": protocol}]}]});
    let cases = [
        (require("podAntiAffinity", term("bare")), json!({}), false),
        (require("podAntiAffinity", elsewhere), json!({}), true),
        (json!({}), require("podAntiAffinity", term("web")), false),
        (json!({"affinity": {"podAntiAffinity": {PREFERRED: preference}}}), json!({}), true),
        (require("podAffinity", term("bare")), json!({}), true),
        (require("podAffinity", term("absent")), json!({}), false),
        (port("TCP"), port("TCP"), false),
        (port("TCP"), port("UDP"), true),
    ];
    for (spec, other_spec, expected) in cases {
        let other = create_pod("other", "a", json!({"spec": other_spec}));
        assert_eq!(is_evicted(spec.clone(), json!({}), &[other]), expected, "{spec} {other_spec}");
    }
}

#[test]
fn a_volume_limits_its_pod_to_its_zone() {
    let spec = json!({"volumes": [{"persistentVolumeClaim": {"claimName": "data"}}]});
    let expression = json!({"key": ZONE, "operator": "In", "values": ["east"]});
    let affinity = json!({"required": {"nodeSelectorTerms": [{"matchExpressions": [expression]}]}});
    let storage = [
        json!({"kind": "PersistentVolumeClaim", "metadata": {"name": "data"}, "spec": {"volumeName": "v"}}),
        json!({"kind": "PersistentVolume", "metadata": {"name": "v"}, "spec": {"nodeAffinity": affinity}}),
    ];
    let zone = |name| json!({"metadata": {"labels": {ZONE: name}}});
    assert!(is_evicted(spec.clone(), zone("east"), &storage));
    assert!(!is_evicted(spec.clone(), zone("west"), &storage));
    assert!(!is_evicted(spec, zone("east"), &[]));
}

#[test]
fn a_pod_that_keeps_its_node_is_named_with_the_cause() {
    let annotate = |key: &str, value| json!({"metadata": {"annotations": {key: value}}});
    let cases = [
        (json!({"metadata": {"ownerReferences": []}}), "it has no controller"),
        (json!({"spec": {"volumes": [{"name": "cache", "emptyDir": {}}]}}), "it has local data"),
        (
            json!({"metadata": {"ownerReferences": [{"kind": "Workflow", "controller": true}]}}),
            "its custom controller",
        ),
        (json!({"spec": {"tolerations": [{"operator": "Exists"}]}}), "it tolerates a cordon"),
        (annotate("karpenter.sh/do-not-disrupt", "true"), "it has the annotation"),
        (
            annotate("cluster-autoscaler.kubernetes.io/safe-to-evict", "false"),
            "it has the annotation",
        ),
        (
            json!({"metadata": {"labels": {"app": "db"}}}),
            "the disruption budget default/db allows no",
        ),
    ];
    let control_plane =
        json!({"metadata": {"labels": {"node-role.kubernetes.io/control-plane": ""}}});
    for (patch, cause) in cases {
        let plan = plan_cluster(&[
            create_node("a", control_plane.clone()),
            create_node("b", json!({})),
            create_pod("other", "b", json!({})),
            create_pod("web", "b", patch),
            create_budget("db", 0),
        ]);
        assert_eq!(plan.list_hosts_on(), ["a", "b"].into());
        let row = format!("b: default/web cannot move: {cause}");
        plan.assert_output(&["a: it is a control-plane node", &row]);
    }
}

#[test]
fn a_flag_releases_pods_with_an_empty_directory() {
    let pod =
        create_pod("web", "b", json!({"spec": {"volumes": [{"name": "cache", "emptyDir": {}}]}}));
    let directory =
        write_export(&[create_nodes(&["a", "b"]), vec![create_bare_pod("a"), pod]].concat());
    let plan = ImportedPlan::new(&directory, "kubernetes cluster.json --delete-emptydir-data", "");
    assert_eq!(plan.list_hosts_on(), ["a"].into());
}

#[test]
fn a_local_volume_without_a_pod_keeps_its_node() {
    let expression = json!({"key": HOSTNAME, "operator": "In", "values": ["b"]});
    let affinity = json!({"required": {"nodeSelectorTerms": [{"matchExpressions": [expression]}]}});
    let volume = json!({
        "kind": "PersistentVolume",
        "spec": {"local": {"path": "/data"}, "nodeAffinity": affinity},
        "status": {"phase": "Bound"},
    });
    let plan = plan_cluster(
        &[create_nodes(&["a", "b", "c"]), vec![create_bare_pod("a"), volume]].concat(),
    );
    assert_eq!(plan.list_hosts_on(), ["a", "b"].into());
    plan.assert_output(&["b: it holds a local persistent volume"]);
}

#[test]
fn a_pod_under_a_resize_takes_the_larger_request() {
    let pod =
        create_pod("web", "a", json!({"status": {"containerStatuses": [create_container("6")]}}));
    let plan = plan_cluster(&[create_node("a", json!({})), pod]);
    assert_eq!(plan.get_entry("vms", "default/web")["demand"]["cpu"].as_f64(), Some(6.0));
}

#[test]
fn several_files_and_utf16_give_the_instance_of_one_list() {
    let nodes = create_nodes(&["a", "b"]);
    let pods = [create_pod("web-1", "a", json!({})), create_pod("web-2", "b", json!({}))];
    let directory = write_export(&[&nodes[..], &pods].concat());
    let expected = ImportedPlan::new(&directory, "kubernetes cluster.json", "").fleet;
    let text =
        format!("\u{feff}{:#}", json!({"kind": "List", "items": nodes})).replace('\n', "\r\n");
    directory.write("nodes.json", Vec::from_iter(text.encode_utf16().flat_map(u16::to_le_bytes)));
    // The API server's own lists name the kind only once.
    let pods = pods.map(|pod| apply_patch(pod, json!({"kind": ""})));
    directory.write("pods.json", json!({"kind": "PodList", "items": pods}).to_string());
    assert_eq!(
        ImportedPlan::new(&directory, "kubernetes pods.json nodes.json", "").fleet,
        expected
    );
}

#[test]
fn bad_exports_are_refused_with_the_cause() {
    let pod =
        create_pod("web", "a", json!({"spec": {"containers": [create_container("2 cores")]}}));
    let import = "import kubernetes cluster.json";
    let nodes = create_nodes(&["a"]);
    write_export(&[nodes[0].clone(), pod])
        .run(import)
        .says(2, &["cluster.json:", "2 cores", "250m"]);
    write_export(&[nodes[0].clone(), create_bare_pod("other")])
        .run(import)
        .says(2, &["no pod is on one of the nodes"]);
    let directory = write_export(&nodes);
    directory.run(import).says(2, &["there are no pods", "kubectl get"]);
    directory.run(&format!("{import} --cpu-ratio 2")).says(2, &["--cpu-ratio does not apply"]);
    directory.write("cluster.json", "apiVersion: v1\nitems: []\n");
    directory.run(import).says(2, &["no JSON", "-o json"]);
}
