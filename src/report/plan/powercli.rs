//! Moves for VMware vSphere, as a PowerCLI script.

use rustc_hash::FxHashMap;

use super::dialect::Dialect;
use super::entries::Entries;
use super::steps::Steps;
use crate::formats::Transfer;
use crate::problems::placement::{Fleet, Vm};
use crate::report::text::{BYTE_ORDER_MARK, is_printable};

/// The host label that names its vCenter.
const SERVER_LABEL: &str = "vcenter";

pub(super) struct PowerCli<'a> {
    entries: Entries<'a>,
}

impl<'a> PowerCli<'a> {
    pub fn new(fleet: &'a Fleet) -> Self {
        Self { entries: Entries::new(fleet) }
    }

    fn get_server(&self, host: &str) -> Option<&'a str> {
        self.entries.get_host(host)?.labels.get(SERVER_LABEL).map(String::as_str)
    }

    fn quote_host(&self, host: &str) -> String {
        quote_string(self.entries.get_host_name(host))
    }
}

impl Dialect for PowerCli<'_> {
    fn caution(&self, fleet: &Fleet) -> Option<String> {
        let mut vm_counts: FxHashMap<_, usize> = FxHashMap::default();
        for vm in &fleet.vms {
            // The copies of an entry share its `name`, but not its id.
            let copy_count = vm.name.as_ref().and(vm.count).unwrap_or(1);
            let vm_count = vm_counts.entry((get_name(vm), &vm.host)).or_default();
            *vm_count = vm_count.saturating_add(copy_count);
        }
        let (name, host) = fleet
            .vms
            .iter()
            .filter(|vm| vm.movable != Some(false) && get_vsphere_id(vm).is_none())
            .filter(|vm| vm_counts[&(get_name(vm), &vm.host)] > 1)
            .find_map(|vm| Some((get_name(vm), vm.host.as_ref()?)))?;
        Some(format!(
            "several VMs on {host} are called `{name}`; the script can move one of them only if its id is its VM ID, such as vm-42"
        ))
    }

    fn opening(&self) -> &'static str {
        BYTE_ORDER_MARK
    }

    fn preamble(&self) -> &'static str {
        include_str!("powercli.ps1")
    }

    fn declare_vm(&self, vm_number: usize, first_move: &Transfer) -> Option<String> {
        let vm = self.entries.get_vm(&first_move.vm);
        let name = quote_string(vm.and_then(|vm| vm.name.as_ref()).unwrap_or(&first_move.vm));
        let id = format_parameter("Id", vm.and_then(get_vsphere_id));
        let server = format_parameter("Server", self.get_server(&first_move.from));
        let stopped = if vm.is_some_and(|vm| vm.stopped) { " -Stopped" } else { "" };
        Some(format!("$vm{vm_number} = Add-PlanVM {name}{id}{server}{stopped}"))
    }

    fn add_move(&self, wave: usize, vm_number: usize, transfer: &Transfer) -> String {
        let source = self.quote_host(&transfer.from);
        let target = self.quote_host(&transfer.to);
        let source_server = self.get_server(&transfer.from);
        let other_server = self.get_server(&transfer.to).filter(|&to| Some(to) != source_server);
        let server = format_parameter("ToServer", other_server);
        format!("Add-PlanMove -Wave {wave} -VM $vm{vm_number} -From {source} -To {target}{server}")
    }

    fn expect_empty(&self, host: &str) -> String {
        let server = format_parameter("Server", self.get_server(host));
        format!("Add-EmptyHost {}{server}", self.quote_host(host))
    }

    fn run_plan(&self, _: &Steps) -> String {
        "Invoke-Plan".to_owned()
    }

    fn get_maintenance_preamble(&self) -> &'static str {
        include_str!("powercli_maintenance.ps1")
    }

    fn start_maintenance(&self, batch_count: usize) -> String {
        format!("Start-Maintenance {batch_count}")
    }

    fn run_batch(&self, number: usize, warnings: &str, _: &[&str]) -> String {
        format!("Invoke-Batch {number} {}", quote_string(warnings))
    }
}

fn get_name(vm: &Vm) -> &str {
    vm.name.as_ref().unwrap_or(&vm.id)
}

/// The managed object id or instance UUID in the id of `vm`, without any `vcenter/` prefix.
fn get_vsphere_id(vm: &Vm) -> Option<&str> {
    let id = vm.id.rsplit('/').next()?;
    let is_object_id = id.strip_prefix("vm-").is_some_and(|number| number.parse::<u64>().is_ok());
    let is_uuid = id.split('-').map(str::len).eq([8, 4, 4, 4, 12])
        && id.chars().all(|c| c == '-' || c.is_ascii_hexdigit());
    let is_name = get_name(vm) == vm.id || get_name(vm) == id;
    ((is_object_id || is_uuid) && !is_name && vm.count.is_none()).then_some(id)
}

/// ` -name 'value'`, or nothing without a `value`.
fn format_parameter(name: &str, value: Option<&str>) -> String {
    value.map(|value| format!(" -{name} {}", quote_string(value))).unwrap_or_default()
}

/// An expression for exactly `text`. PowerShell takes curly quotes for straight ones.
fn quote_string(text: &str) -> String {
    let mut quoted = String::new();
    for c in text.chars() {
        match c {
            '\'' | '\u{2018}'..='\u{201b}' => quoted.extend([c, c]),
            _ if is_printable(c) => quoted.push(c),
            _ => quoted += &format!("' + [char]{} + '", u32::from(c)),
        }
    }
    if text.chars().all(is_printable) { format!("'{quoted}'") } else { format!("('{quoted}')") }
}
