//! The sheet vInfo, and the joining of other sheets to its rows.

use std::collections::hash_map::Entry;

use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use super::hosts::{NO_VMOTION, describe_storage, read_evc_mode};
use super::sheets::{
    ColumnName, Export, POWER_STATE, Sheet, VCENTER, VM_CPUS, VM_HOST, VM_MEMORY, VM_NAME,
};
use crate::import::host_index::HostIndex;
use crate::import::processor::CpuNeed;
use crate::import::records::{Inventory, VmRecord, VmState};
use crate::import::summary_rows::remove_summary_rows;
use crate::import::units::{MIB, read_count, read_size};
use crate::io::ReadError;
use crate::io::table::{Cell, Row, key};

const VM_ID: ColumnName = ("VM ID", "ObjectID");
const VM_UUID: ColumnName = ("VM UUID", "UUID");
const FT_STATE: ColumnName = ("FT State", "FaultToleranceState");

/// The start of the name of a storage controller VM, in lower case, with the storage that it serves.
const CONTROLLERS: [(&str, &str); 4] = [
    ("ntnx-", "Nutanix storage"),
    ("stctlvm", "HyperFlex storage"),
    ("omnistackvc", "SimpliVity storage"),
    ("scaleio-", "PowerFlex storage"),
];

/// The row of vInfo for each of the inventory's VMs.
pub(super) struct VmRows<'a> {
    pub sheet: &'a Sheet,
    pub rows: Vec<Row<'a>>,
}

pub(super) fn read_vms<'a>(
    export: &'a Export,
    host_index: &HostIndex,
    inventory: &mut Inventory,
) -> Result<VmRows<'a>, ReadError> {
    let sheet = &export.vms;
    let name = sheet.find_column(VM_NAME)?;
    let host = sheet.find_column(VM_HOST)?;
    let vcenter = sheet.find_column(VCENTER)?;
    let vcpus = sheet.find_column(VM_CPUS)?;
    let memory = sheet.find_column(VM_MEMORY)?;
    let power = sheet.find_column(POWER_STATE)?;
    let vm_id = sheet.find_column(VM_ID)?;
    let uuid = sheet.find_column(VM_UUID)?;
    let template = sheet.find_column(("Template", "Template"))?;
    let connection = sheet.find_column(("Connection state", "ConnectionState"))?;
    let evc_mode = sheet.find_column(("min Required EVC Mode Key", "minRequiredEVCModeKey"))?;

    let has_host = |row| !host.text(row).is_empty();
    let sizes = [&vcpus, &memory];
    let rows = remove_summary_rows(sheet.rows(), &name, sizes, has_host, &mut inventory.left_out);
    let rows = remove_repeated_rows(sheet, rows, inventory)?;
    let references = rows.iter().map(|&row| (vcenter.text(row), host.text(row)));
    let host_indices = host_index.join_vms(sheet.get_location(), references)?;
    for (&row, host_index) in rows.iter().zip(host_indices) {
        let connection = key(connection.text(row));
        let state = read_state(power.at(row), &connection, template.at(row).flag()?)?;
        let name = name.at(row).name()?.to_owned();
        let mut vm = VmRecord {
            id: name.clone(),
            name,
            host: host_index,
            state,
            cpu_need: read_evc_mode(evc_mode.at(row)).map_or(CpuNeed::Host, CpuNeed::Level),
            ..VmRecord::default()
        };
        if vm.is_running() {
            host.at(row).name()?;
            vm.vcpus = read_count(vcpus.at(row))?;
            vm.memory = read_size(memory.at(row), MIB)?;
        }
        if let Some(host) = host_index.map(|index| &mut inventory.hosts[index]) {
            host.is_offline |= connection == "disconnected";
            let id = [vm_id.text(row), uuid.text(row)].into_iter().find(|id| !id.is_empty());
            vm.unique_id = id.map(|id| match host.vcenter.as_str() {
                "" => id.to_owned(),
                vcenter => format!("{vcenter}/{id}"),
            });
            if host.closed_by == Some(NO_VMOTION) && vm.is_running() {
                vm.forbid_migration("its host does not support vMotion");
            }
        }
        inventory.vms.push(vm);
    }
    let vm_rows = VmRows { sheet, rows };
    protect_system_vms(&vm_rows, inventory)?;
    Ok(vm_rows)
}

fn read_state(power: Cell, connection: &str, is_template: bool) -> Result<VmState, ReadError> {
    Ok(match (key(power.name()?).as_str(), connection) {
        _ if is_template => VmState::Template,
        ("poweredon", "" | "connected") => VmState::Running,
        ("poweredoff", "" | "connected") => VmState::Stopped,
        ("suspended", "" | "connected") => VmState::Suspended,
        (_, "" | "connected") => {
            return Err(power.unfit("is no power state", "write poweredOn or poweredOff"));
        }
        (_, "orphaned") => VmState::Unreachable,
        _ => VmState::Unknown,
    })
}

/// Keeps the first of the rows that describe one VM.
fn remove_repeated_rows<'a>(
    sheet: &'a Sheet,
    rows: Vec<Row<'a>>,
    inventory: &mut Inventory,
) -> Result<Vec<Row<'a>>, ReadError> {
    // A clone may keep its source's UUID, and a Fault Tolerance secondary has its primary's.
    let name = sheet.find_column(VM_NAME)?;
    let vm_id = sheet.find_column(VM_ID)?;
    let uuid = sheet.find_column(VM_UUID)?;
    let vcenter = sheet.find_column(VCENTER)?;
    let host = sheet.find_column(VM_HOST)?;
    let ft_state = sheet.find_column(FT_STATE)?;
    let mut first_rows = FxHashMap::<_, Row>::default();
    let (mut kept, mut repeated) = (Vec::new(), Vec::new());
    for row in rows {
        let ft_host = if is_fault_tolerant(ft_state.at(row)) { host.text(row) } else { "" };
        let identity = ([&name, &vm_id, &uuid, &vcenter].map(|column| column.text(row)), ft_host);
        match first_rows.entry(identity) {
            _ if vm_id.at(row).is_blank() && uuid.at(row).is_blank() => kept.push(row),
            Entry::Vacant(entry) => kept.push(*entry.insert(row)),
            Entry::Occupied(first)
                if host.text(*first.get()).eq_ignore_ascii_case(host.text(row)) =>
            {
                repeated.push(name.text(row));
            }
            Entry::Occupied(first) => {
                let cause =
                    format!("is not the host of the same VM in row {}", first.get().number());
                return Err(host.at(row).unfit(&cause, "keep the rows of the latest export only"));
            }
        }
    }
    inventory.assumptions.add_list("These VMs are listed more than once, and count once", repeated);
    Ok(kept)
}

fn is_fault_tolerant(state: Cell) -> bool {
    !state.is_blank() && key(state.text()) != "notconfigured"
}

/// Keeps in place the VMs that vSphere or a storage product manages.
fn protect_system_vms(vm_rows: &VmRows, inventory: &mut Inventory) -> Result<(), ReadError> {
    let sheet = vm_rows.sheet;
    let ft_state = sheet.find_column(FT_STATE)?;
    let placeholder = sheet.find_column(("SRM Placeholder", "SRMPlaceHolder"))?;
    let pool = sheet.find_column(("Resource pool", "Resourcepool"))?;
    inventory.require_data(ft_state.exists(), "Fault Tolerance pairs", "vInfo `FT State`");
    for (index, &row) in vm_rows.rows.iter().enumerate() {
        let vm = &mut inventory.vms[index];
        let name = vm.name.to_lowercase();
        let controller = CONTROLLERS.iter().find(|(prefix, _)| name.starts_with(prefix));
        let controller = controller.filter(|_| !name.starts_with("ntnx-") || name.contains("cvm"));
        if let Some(((_, storage), host)) = controller.zip(vm.host) {
            vm.confine_to_host("it is a storage controller");
            inventory.hosts[host].storage_sign = Some(describe_storage(storage));
        } else if ["vcls-", "vcls ("].iter().any(|prefix| name.starts_with(prefix)) {
            vm.confine_to_host("vSphere manages it as a vCLS VM");
        } else if pool.text(row).ends_with("ESX Agents") {
            vm.confine_to_host("vSphere manages it as an agent of its host");
        } else if placeholder.at(row).flag()? {
            vm.confine_to_host("it is an SRM placeholder");
        } else if is_fault_tolerant(ft_state.at(row)) {
            vm.forbid_migration("it runs under Fault Tolerance");
            let pair =
                ["(primary)", "(secondary)"].iter().fold(name, |name, role| name.replace(role, ""));
            inventory.add_to_group(index, format!("Fault Tolerance pair {}", pair.trim()), false);
        }
    }
    Ok(())
}

impl<'a> VmRows<'a> {
    /// Each row of another sheet, with the VMs that it may describe. Those are several if they share
    /// a name and a host, and the sheets have no id in common.
    pub fn join_sheet(&self, other: &'a Sheet) -> Result<Vec<JoinedRow<'a>>, ReadError> {
        let find_pair = |name| -> Result<_, ReadError> {
            let pair = [self.sheet.find_column(name)?, other.find_column(name)?];
            Ok(pair.iter().all(|column| column.exists()).then_some(pair))
        };
        let id = find_pair(VM_ID)?.or(find_pair(VM_UUID)?);
        let tiebreakers = [find_pair(VCENTER)?, id, find_pair(VM_HOST)?];
        let own_name = self.sheet.find_column(VM_NAME)?;
        let other_name = other.find_column(VM_NAME)?;
        let get_id = |side: usize, row| tiebreakers[1].as_ref().map(|pair| pair[side].text(row));
        // Under no id, a name lists all its bearers, for the rows whose id matches none.
        let mut indices_by_key = FxHashMap::<_, SmallVec<[usize; 1]>>::default();
        for (index, &row) in self.rows.iter().enumerate() {
            for id in [None].into_iter().chain(get_id(0, row).map(Some)) {
                indices_by_key.entry((own_name.text(row), id)).or_default().push(index);
            }
        }
        let join_row = |row| {
            let find_by_id = |id| indices_by_key.get(&(other_name.text(row), id));
            let mut indices = find_by_id(get_id(1, row)).or_else(|| find_by_id(None))?.clone();
            for [own, other] in tiebreakers.iter().flatten() {
                let is_match = |index: &usize| own.text(self.rows[*index]) == other.text(row);
                if indices.iter().any(is_match) {
                    indices.retain(|index| is_match(index));
                }
            }
            Some((row, indices))
        };
        Ok(other.rows().filter_map(join_row).collect())
    }
}

pub(super) type JoinedRow<'a> = (Row<'a>, SmallVec<[usize; 1]>);
