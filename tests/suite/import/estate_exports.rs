//! Writes an estate as each hypervisor exports it. Host `i` is `h{i}`, and VM `i` has the id `100 + i`.

use std::fmt::Write;

use serde_json::json;

use super::estate::{CPUS, Estate, HOST_CORES, HOST_GIB, RuleKind, VmKind};
use crate::support::command::Desk;

const GIB: f64 = (1u64 << 30) as f64;

impl Estate {
    fn list_residents(&self, host: usize) -> impl Iterator<Item = usize> + Clone {
        (0..self.vms.len()).filter(move |&vm| self.vms[vm].host == host)
    }

    fn list_rules_of(&self, vm: usize) -> impl Iterator<Item = (usize, RuleKind)> {
        let rules = self.rules.iter().enumerate().filter(move |(_, rule)| rule.1.contains(&vm));
        rules.map(|(index, rule)| (index, rule.0))
    }

    /// Returns the arguments of the import.
    pub fn write_rvtools(&self, directory: &Desk) -> &'static str {
        let write_sheet = |name: &str, header: &str, rows: &mut dyn Iterator<Item = String>| {
            let text = rows.fold(format!("{header}\r\n"), |text, row| text + &row + "\r\n");
            directory.write(&format!("RVTools_tab{name}.csv"), text);
        };
        let header = "Host,Cluster,in Maintenance Mode,in Quarantine Mode,CPU Model,Speed,# Cores,\
            # Memory,Memory usage %,# VMs total,Current EVC,Max EVC,Vendor";
        write_sheet(
            "vHost",
            header,
            &mut self.hosts.iter().enumerate().map(|(index, host)| {
                let (model, mode, mhz) = CPUS[host.cpu];
                let percent = 100.0 * self.sum_memory(index, self.list_residents(index)) / HOST_GIB;
                format!(
                    "h{index},c{},{},{},{model},{mhz},{HOST_CORES},{},{percent:.4},{},,{mode},{}",
                    host.cluster,
                    host.is_in_maintenance,
                    host.is_quarantined,
                    1024.0 * HOST_GIB,
                    self.list_residents(index).count() + usize::from(host.has_hidden_vms),
                    if host.serves_storage { "Nutanix" } else { "Dell Inc." }
                )
            }),
        );
        let get_name = |vm: usize| match self.vms[vm].kind {
            VmKind::System => format!("vCLS-{}", 100 + vm),
            _ => format!("vm-{}", 100 + vm),
        };
        let vms = || self.vms.iter().enumerate();
        let header = "VM,Powerstate,CPUs,Memory,Fixed Passthru HotPlug,min Required EVC Mode Key,\
            FT State,Cluster rule(s),Cluster rule name(s),Path,Host";
        write_sheet(
            "vInfo",
            header,
            &mut vms().map(|(index, vm)| {
                let describe_kind = |kind| match kind {
                    RuleKind::Apart => "Anti Affinity",
                    RuleKind::Together => "Affinity",
                    RuleKind::HostGroup => "VM-Host Affinity",
                };
                let rules = self.list_rules_of(index);
                let (kinds, names): (Vec<_>, Vec<_>) =
                    rules.map(|(rule, kind)| (describe_kind(kind), format!("r{rule}"))).unzip();
                format!(
                    "{},{},{},{},{},{},{},\"{}\",\"{}\",[ds{}] vm.vmx,h{}",
                    get_name(index),
                    if vm.kind == VmKind::Stopped { "poweredOff" } else { "poweredOn" },
                    vm.vcpus,
                    1024.0 * vm.gib,
                    vm.kind == VmKind::Passthrough,
                    CPUS[vm.cpu].1,
                    if vm.kind == VmKind::Locked { "running" } else { "notConfigured" },
                    kinds.join(", "),
                    names.join(", "),
                    vm.datastores[0],
                    vm.host
                )
            }),
        );
        write_sheet(
            "vCPU",
            "VM,Overall",
            &mut vms().map(|(i, vm)| format!("{},{}", get_name(i), vm.mhz)),
        );
        let mut disks =
            vms().map(|(i, vm)| format!("{},[ds{}] vm.vmdk", get_name(i), vm.datastores[1]));
        write_sheet("vDisk", "VM,Path", &mut disks);
        let mut datastores = self.datastores.iter().enumerate().map(|(index, hosts)| {
            let names: Vec<_> = hosts.iter().map(|host| format!("h{host}")).collect();
            format!("ds{index},VMFS,{},\"{}\"", hosts.len(), names.join(", "))
        });
        write_sheet("vDatastore", "Name,Type,# Hosts,Hosts", &mut datastores);
        let levels = self.failover_levels.iter().enumerate();
        let mut clusters = levels.map(|(index, level)| format!("c{index},True,{level}"));
        write_sheet("vCluster", "Name,HA enabled,Failover Level", &mut clusters);
        "rvtools ."
    }

    /// Returns the arguments of the import. The estate has one cluster, and no quarantine.
    pub fn write_proxmox(&self, directory: &Desk) -> &'static str {
        std::fs::create_dir(directory.path("more")).unwrap();
        let mut resources = Vec::new();
        for (index, host) in self.hosts.iter().enumerate() {
            resources.push(json!({
                "type": "node", "node": format!("h{index}"), "status": "online",
                "maxcpu": 2.0 * HOST_CORES, "maxmem": HOST_GIB * GIB,
                "mem": self.sum_memory(index, self.list_residents(index)) * GIB,
                "hastate": if host.is_in_maintenance { "maintenance" } else { "online" },
            }));
            let status = json!({"cpuinfo": {"model": CPUS[host.cpu].0, "cores": HOST_CORES}});
            directory.write(&format!("more/h{index}.json"), status.to_string());
        }
        for (index, hosts) in self.datastores.iter().enumerate() {
            resources.extend(hosts.iter().map(|host| {
                json!({
                    "type": "storage", "node": format!("h{host}"), "storage": format!("ds{index}"),
                    "plugintype": "lvm", "shared": u8::from(hosts.len() > 1), "status": "available",
                })
            }));
        }
        for (index, vm) in self.vms.iter().enumerate() {
            let rules = self.list_rules_of(index).filter(|(_, kind)| *kind == RuleKind::Together);
            let tags: Vec<_> = rules.map(|(rule, _)| format!("plb_affinity_{rule}")).collect();
            resources.push(json!({
                "type": "qemu", "vmid": 100 + index, "node": format!("h{}", vm.host),
                "status": if vm.kind == VmKind::Stopped { "stopped" } else { "running" },
                "maxcpu": vm.vcpus, "maxmem": vm.gib * GIB, "tags": tags.join(";"),
                "cpu": 2.0 * vm.mhz / CPUS[self.hosts[vm.host].cpu].2 / vm.vcpus,
                "lock": (vm.kind == VmKind::Locked).then_some("backup"),
            }));
            let [first, second] = vm.datastores;
            let mut config = format!("cpu: host\nscsi0: ds{first}:a\nscsi1: ds{second}:b\n");
            if [VmKind::System, VmKind::Passthrough].contains(&vm.kind) {
                writeln!(config, "hostpci0: 01:00").unwrap();
            }
            directory.write(&format!("more/{}.conf", 100 + index), config);
        }
        let rules = self.rules.iter().enumerate().filter(|(_, rule)| rule.0 != RuleKind::Together);
        let rules = rules.map(|(index, (kind, members))| {
            let join_members = |name: &dyn Fn(usize) -> String| {
                Vec::from_iter(members.iter().map(|&vm| name(vm))).join(",")
            };
            let is_apart = *kind == RuleKind::Apart;
            json!({
                "rule": format!("r{index}"), "strict": 1,
                "type": if is_apart { "resource-affinity" } else { "node-affinity" },
                "affinity": if is_apart { "negative" } else { "positive" },
                "resources": join_members(&|vm| format!("vm:{}", 100 + vm)),
                "nodes": join_members(&|vm| format!("h{}", self.vms[vm].host)),
            })
        });
        directory.write("more/rules.json", json!(Vec::from_iter(rules)).to_string());
        directory.write("resources.json", json!(resources).to_string());
        "proxmox resources.json more"
    }
}
