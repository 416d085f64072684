//! The nodes and guests of `/cluster/resources`.

use serde::Deserialize;
use serde_json::Value;

use super::details::{Details, is_true};
use crate::import::host_index::HostIndex;
use crate::import::notes::join_names;
use crate::import::processor::{HostCpu, parse_clock};
use crate::import::records::{HostRecord, Inventory, VmRecord, VmState};
use crate::io::{GIB, ReadError, Source, parse_json};
use crate::math::SharedSort;

const EXPORT: &str = "export it with `pvesh get /cluster/resources --output-format json`";
/// The values of `hastate` in which the HA manager accepts a request to migrate a guest.
const SETTLED_HA_STATES: [&str; 6] =
    ["started", "enabled", "stopped", "disabled", "ignored", "queued"];

#[derive(Deserialize)]
struct Response {
    data: Option<Vec<Resource>>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
pub(super) struct Resource {
    r#type: String,
    pub node: String,
    pub status: String,
    name: Option<String>,
    pub vmid: Option<u64>,
    template: Value,
    maxcpu: Option<f64>,
    maxmem: Option<f64>,
    cpu: Option<f64>,
    mem: Option<f64>,
    /// The memory of its node that a guest takes, where `mem` is as the guest sees it.
    memhost: Option<f64>,
    pub hastate: Option<String>,
    lock: Option<String>,
    pub tags: Option<String>,
    pub storage: String,
    pub plugintype: Option<String>,
    pub shared: Value,
    pub content: Option<String>,
}

/// The resources by type. Nodes and guests are in the order of the inventory's hosts and VMs.
#[derive(Default)]
pub(super) struct Resources {
    nodes: Vec<Resource>,
    pub guests: Vec<Resource>,
    pub storages: Vec<Resource>,
}

impl Resources {
    pub fn parse(source: &Source) -> Result<Self, ReadError> {
        let refuse = |cause: String| Err(ReadError::new(source.name(), cause, EXPORT));
        let entries: Vec<Resource> = match source.text().trim_start().chars().next() {
            Some('[') => parse_json(source)?,
            Some('{') => parse_json::<Response>(source)?.data.unwrap_or_default(),
            _ => return refuse("this is not JSON".to_owned()),
        };
        let mut resources = Self::default();
        for entry in entries {
            match (entry.r#type.as_str(), entry.vmid) {
                ("qemu" | "lxc", _) => resources.guests.push(entry),
                (other, Some(vmid)) => {
                    return refuse(format!(
                        "guest {vmid} has the type `{other}`, not `qemu` or `lxc`"
                    ));
                }
                ("node", _) => resources.nodes.push(entry),
                ("storage", _) => resources.storages.push(entry),
                _ => {}
            }
        }
        if resources.nodes.is_empty() {
            let remedy = format!("{EXPORT}, without `--type`, and give that file first");
            return Err(ReadError::new(source.name(), "it lists no nodes", remedy));
        }
        // The API lists them in no fixed order.
        resources.nodes.sort_by_comparator(|a, b| a.node.cmp(&b.node));
        resources.guests.sort_by_composite(|guest| guest.vmid);
        let find_repeat = |pair: &[Resource]| pair[0].vmid.filter(|&id| pair[1].vmid == Some(id));
        match resources.guests.windows(2).find_map(find_repeat) {
            Some(vmid) => refuse(format!("the vmid {vmid} is listed twice")),
            None => Ok(resources),
        }
    }

    pub fn add_nodes(
        &self,
        details: &Details,
        inventory: &mut Inventory,
    ) -> Result<HostIndex, ReadError> {
        let mut without_status = Vec::new();
        for node in &self.nodes {
            let is_offline = !["online", ""].contains(&node.status.as_str());
            let size = node.get_size().or(is_offline.then_some((0.0, 0.0)));
            let (threads, memory) = size.ok_or_else(|| {
                let cause =
                    format!("the node `{}` is online but shows no CPUs or memory", node.node);
                let remedy = "export as a user or token that has Sys.Audit on /nodes";
                ReadError::new(&inventory.file, cause, remedy)
            })?;
            let cpu = details.node_cpus.get(&node.node);
            without_status.extend((cpu.is_none() && !is_offline).then_some(node.node.as_str()));
            let model = cpu.map(|cpu| cpu.model.clone()).unwrap_or_default();
            let assumed_cores = if threads % 2.0 == 0.0 { threads / 2.0 } else { threads };
            let cores =
                cpu.and_then(|cpu| cpu.cores).filter(|&cores| cores >= 1.0 && cores <= threads);
            inventory.hosts.push(HostRecord {
                name: node.node.clone(),
                sockets: cpu.and_then(|cpu| cpu.sockets).filter(|&count| count >= 1.0),
                cores: cores.unwrap_or(assumed_cores),
                threads,
                clock_mhz: parse_clock(&model),
                cpu: HostCpu { model, ..HostCpu::default() },
                memory,
                cpu_usage: node.get_cpu_usage(),
                memory_usage: node.mem.map(|bytes| (bytes / GIB / memory).clamp(0.0, 1.0)),
                is_offline,
                is_in_maintenance: node.hastate.as_deref() == Some("maintenance"),
                ..HostRecord::default()
            });
        }
        if !without_status.is_empty() {
            let heading = "`maxcpu` counts threads, and two are taken for one core on";
            inventory.assumptions.add_list(heading, without_status.iter().copied());
            inventory.unchecked.push(format!(
                "the CPU compatibility of {} (needs the output of `pvesh get /nodes/NODE/status` as NODE.json)",
                join_names(without_status)
            ));
        }
        HostIndex::new(&inventory.file, &mut inventory.hosts)
    }

    pub fn add_guests(
        &self,
        nodes: &HostIndex,
        inventory: &mut Inventory,
    ) -> Result<(), ReadError> {
        let references = self.guests.iter().map(|guest| ("", guest.node.as_str()));
        let mut unlimited = Vec::new();
        for (guest, host) in self.guests.iter().zip(nodes.join_vms(&inventory.file, references)?) {
            let mut vm = guest.build_record(&inventory.file, host)?;
            if let Some(node) = host.map(|index| &inventory.hosts[index]).filter(|n| !n.is_offline)
            {
                let busy_threads = guest.get_cpu_usage().map(|share| share * vm.vcpus);
                vm.load = busy_threads.map(|threads| threads * node.cores / node.threads);
                vm.cores_per_vcpu = Some(node.cores / node.threads);
                if vm.is_container && vm.is_running() && vm.vcpus >= node.threads {
                    vm.visible_vcpus = Some(vm.vcpus);
                    vm.vcpus =
                        busy_threads.map_or(1.0, |threads| (1e2 * threads).ceil().max(1.0) / 1e2);
                    unlimited.push(format!("{} ({})", vm.name, vm.id));
                }
            }
            inventory.vms.push(vm);
        }
        let heading = "These containers may use all CPUs of their node, and count by their load";
        inventory.assumptions.add_list(heading, unlimited);
        Ok(())
    }
}

impl Resource {
    /// Its logical CPUs and GiB, if it has both.
    fn get_size(&self) -> Option<(f64, f64)> {
        Some((self.maxcpu?, self.maxmem? / GIB)).filter(|size| size.0 > 0.0 && size.1 > 0.0)
    }

    fn get_cpu_usage(&self) -> Option<f64> {
        self.cpu.map(|share| share.clamp(0.0, 1.0))
    }

    fn build_record(&self, file: &str, host: Option<usize>) -> Result<VmRecord, ReadError> {
        let report_missing = |key: &str| {
            let guest = self.vmid.map_or("a guest".to_owned(), |vmid| format!("guest {vmid}"));
            ReadError::new(file, format!("{guest} on `{}` has no {key}", self.node), EXPORT)
        };
        let id = self.vmid.ok_or_else(|| report_missing("`vmid`"))?.to_string();
        let state = match self.status.as_str() {
            _ if is_true(&self.template) => VmState::Template,
            "stopped" => VmState::Stopped,
            "unknown" => VmState::Unknown,
            "" => return Err(report_missing("`status`")),
            // A paused guest still holds its memory.
            _ => VmState::Running,
        };
        let size = if state == VmState::Running { self.get_size() } else { Some((0.0, 0.0)) };
        let (vcpus, memory) = size.ok_or_else(|| report_missing("`maxcpu` or `maxmem`"))?;
        let mut vm = VmRecord {
            name: self.name.clone().filter(|name| !name.is_empty()).unwrap_or_else(|| id.clone()),
            id,
            host,
            state,
            vcpus,
            memory,
            memory_in_use: self.memhost.filter(|&bytes| bytes > 0.0).or(self.mem).map(|b| b / GIB),
            is_container: self.r#type == "lxc",
            ..VmRecord::default()
        };
        if let Some(lock) = self.lock.as_ref().filter(|lock| !lock.is_empty()) {
            vm.forbid_migration(format!("it has the lock `{lock}`"));
        }
        if let Some(state) = self.hastate.as_deref().filter(|s| !SETTLED_HA_STATES.contains(s)) {
            vm.forbid_migration(format!("its HA state is `{state}`"));
        }
        if state == VmState::Running && self.status != "running" {
            vm.forbid_migration(format!("its status is `{}`", self.status));
        }
        Ok(vm)
    }
}
