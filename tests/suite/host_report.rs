//! Clusters, short names and the hosts to switch off in the page of a fleet.

use serde_json::{Value, json};

use crate::support::command::Desk;

/// The page for `hosts` that are all on, with one VM fixed to `vm_host`.
fn create_page(mut hosts: Value, vm_host: &str, vm_cpu: u32) -> String {
    for host in hosts.as_array_mut().unwrap() {
        host["capacity"] = json!({"cpu": 8});
        host["power"] = json!([100, 200]);
        host["on"] = json!(true);
    }
    let vms = json!([{"id": "vm", "demand": {"cpu": vm_cpu}, "host": vm_host, "movable": false}]);
    let fleet = json!({"format": 1, "problem": "redistribution", "hosts": hosts, "vms": vms});
    let directory = Desk::new();
    directory.write("hosts.json", fleet.to_string());
    directory.run("solve hosts.json --evaluations 100 --threads 1 --report page.html");
    directory.read("page.html")
}

/// The first cell of each row of the table called `label`.
fn get_row_names<'a>(page: &'a str, label: &str) -> Vec<&'a str> {
    let table = page.split_once(&format!("aria-label=\"{label}\"")).unwrap().1;
    let rows = table.split_once("</table>").unwrap().0.split("scope=\"row\"").skip(1);
    rows.map(|row| row.split_once("</div>").unwrap().0.rsplit('>').next().unwrap()).collect()
}

#[test]
fn hosts_are_grouped_by_cluster_label_or_else_path() {
    let hosts = json!([
        {"id": "a", "labels": {"cluster": "Z\u{fc}rich", "model": "<b>R740"}, "cluster": "other"},
        {"id": "b", "cluster": "<b>row/rack"},
        {"id": "c", "labels": {"cluster": "Zu\u{308}rich", "model": "<b>R740"}},
        {"id": "d"},
    ]);
    let page = create_page(hosts, "a", 1);
    let clusters = get_row_names(&page, "Cluster by cluster");
    assert_eq!(clusters, ["Z\u{fc}rich", "&lt;b&gt;row/rack", "No cluster"]);
    assert_eq!(get_row_names(&page, "Host by host"), ["a", "c", "b", "d"]);
    assert!(page.contains("Z\u{fc}rich: 2 of 2 on") && page.contains("Z\u{fc}rich: 1 of 2 on"));
    assert!(page.contains("2 × &lt;b&gt;R740") && !page.contains("<b>"));
}

#[test]
fn short_names_are_distinct_and_full_names_are_kept() {
    let hosts = json!([
        {"id": "esx1.east.corp.example"},
        {"id": "esx1.west.corp.example"},
        {"id": "esx2.east.corp.example"},
        {"id": "10.0.0.1"},
        {"id": "11.0.0.1"},
        {"id": "host-\"7", "name": "esx3.east.corp.example"},
        {"id": "host-8", "name": "twin"},
        {"id": "host-9", "name": "twin"},
    ]);
    let page = create_page(hosts, "esx1.east.corp.example", 1);
    let expected =
        ["esx1.east", "esx1.west", "esx2", "10.0.0.1", "11.0.0.1", "esx3", "host-8", "host-9"];
    assert_eq!(get_row_names(&page, "Host by host"), expected);
    assert!(page.contains("<title>esx2.east.corp.example: off</title>"));
    assert!(page.contains("title=\"esx3.east.corp.example (host-&quot;7)\""));
    let switched_off = get_row_names(&page, "Hosts to switch off");
    assert_eq!(switched_off[..2], ["esx1.west.corp.example", "esx2.east.corp.example"]);
    assert_eq!(switched_off[5..], ["twin (host-8)", "twin (host-9)"]);
}

#[test]
fn the_list_of_hosts_to_switch_off_is_not_truncated() {
    let page = create_page(json!([{"id": "node", "count": 5_100}]), "node-1", 1);
    let expected: Vec<_> = (2..=5_100).map(|number| format!("node-{number}")).collect();
    assert_eq!(get_row_names(&page, "Hosts to switch off"), expected);
}

#[test]
fn an_invalid_plan_lists_no_host_to_switch_off() {
    let page = create_page(json!([{"id": "node", "count": 3}]), "node-1", 9);
    assert!(!page.contains("Hosts to switch off"));
}
