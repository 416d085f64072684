//! A user's table of hosts.

use rustc_hash::FxHashSet;

use super::columns::ColumnReader;
use super::values::{CPU_USAGE, find_memory_unit, read_load, read_state, report_missing_unit};
use crate::import::power::CurveColumns;
use crate::import::processor::{HostCpu, parse_clock};
use crate::import::records::{HostRecord, Inventory, VmState};
use crate::import::summary_rows::remove_summary_rows;
use crate::import::units::{read_clock, read_count, read_share, read_size};
use crate::io::ReadError;
use crate::io::table::{Row, key};

pub(super) const NAME: &[&str] =
    &["host", "host name", "name", "server", "server name", "node", "id"];
pub(super) const CORES: &[&str] = &["cores", "cpu cores", "physical cores", "cpus", "cpu", "vcpus"];
const CLOCK: &[&str] = &[
    "speed",
    "clock",
    "mhz",
    "ghz",
    "cpu mhz",
    "cpu ghz",
    "speed mhz",
    "speed ghz",
    "clock speed",
];
const MAINTENANCE: &[&str] =
    &["maintenance", "in maintenance", "maintenance mode", "in maintenance mode", "drain"];
const MEMORY_USAGE: &[&str] = &["memory usage %", "memory used %", "ram usage %", "mem usage %"];
/// The columns that become labels.
const LABELS: [&str; 8] =
    ["rack", "zone", "row", "room", "site", "datacenter", "chassis", "availability zone"];
/// More GiB than a host has: such a number is in another unit.
const MAX_UNITLESS_MEMORY: f64 = 16_000.0;

/// Returns the row of each host. `occupied` has the hosts that VMs name, in lower case.
pub(super) fn read_hosts<'a>(
    columns: &mut ColumnReader<'a>,
    memory_names: &[&str],
    occupied: &FxHashSet<String>,
    inventory: &mut Inventory,
) -> Result<Vec<Row<'a>>, ReadError> {
    let name = columns.take_column(NAME)?;
    let cores = columns.take_column(CORES)?;
    let memory = columns.take_column(memory_names)?;
    let threads = columns.take_column(&["threads"])?;
    let sockets = columns.take_column(&["sockets"])?;
    let clock = columns.take_column(CLOCK)?;
    let cluster = columns.take_column(&["cluster", "cluster name"])?;
    let model = columns.take_column(&["model"])?;
    let cpu_model = columns.take_column(&["cpu model", "processor"])?;
    let maintenance = columns.take_column(MAINTENANCE)?;
    let quarantine = columns.take_column(&["quarantine", "in quarantine", "quarantine mode"])?;
    let always_on = columns.take_column(&["always on", "keep on", "stays on"])?;
    let storage = columns.take_column(&["serves storage"])?;
    let cpu_usage = columns.take_column(CPU_USAGE)?;
    let memory_usage = columns.take_column(MEMORY_USAGE)?;
    let state = columns.take_column(&["state", "status", "power state"])?;
    let labels = LABELS.iter().map(|&label| Ok((label, columns.take_column(&[label])?)));
    let labels = labels.collect::<Result<Vec<_>, ReadError>>()?;
    let curves = CurveColumns::new(columns.table)?;
    for title in curves.get_titles() {
        columns.mark_read(title);
    }

    let is_host =
        |row| occupied.contains(&name.text(row).to_lowercase()) || !state.at(row).is_blank();
    let rows = columns.table.rows();
    let rows =
        remove_summary_rows(rows, &name, [&cores, &memory], is_host, &mut inventory.left_out);
    let unit = find_memory_unit(memory.title());
    let has_clusters = rows.iter().any(|&row| !cluster.text(row).is_empty());
    for &row in &rows {
        let name = name.at(row).name()?;
        let cores = read_count(cores.at(row))?;
        let size = read_size(memory.at(row), unit.unwrap_or(1.0))?;
        if unit.is_none() && size > MAX_UNITLESS_MEMORY && memory.at(row).number(&[]).is_ok() {
            return Err(report_missing_unit(memory.at(row), "is too much to be GiB"));
        }
        let is_drained = key(state.text(row)).contains("maintenance");
        let labels =
            labels.iter().map(|(label, column)| (label.to_string(), column.text(row).into()));
        inventory.hosts.push(HostRecord {
            name: name.to_owned(),
            cluster: if has_clusters { cluster.at(row).name()? } else { "" }.to_owned(),
            model: model.text(row).to_owned(),
            labels: labels.collect(),
            cpu: HostCpu { model: cpu_model.text(row).to_owned(), ..HostCpu::default() },
            sockets: sockets.at(row).optional(read_count)?,
            cores,
            threads: threads.at(row).optional(read_count)?.unwrap_or(cores),
            clock_mhz: clock.at(row).optional(read_clock)?.or(parse_clock(cpu_model.text(row))),
            memory: size,
            cpu_usage: cpu_usage.at(row).optional(|cell| Ok(read_load(cell, cores)? / cores))?,
            memory_usage: memory_usage.at(row).optional(read_share)?,
            power: curves.read_curve(row)?,
            is_offline: !is_drained && read_state(state.at(row))? != VmState::Running,
            is_in_maintenance: is_drained || maintenance.at(row).flag()?,
            closed_by: quarantine.at(row).flag()?.then_some("quarantine"),
            storage_sign: storage.at(row).flag()?.then(|| "it serves storage".to_owned()),
            stay_reason: (always_on.at(row).flag()?)
                .then(|| format!("its row says `{}`", always_on.title())),
            ..HostRecord::default()
        });
    }
    for (column, subject) in
        [(&cpu_model, "CPU compatibility"), (&storage, "hosts that serve storage")]
    {
        inventory.unchecked.extend((!column.exists()).then(|| subject.to_owned()));
    }
    Ok(rows)
}
