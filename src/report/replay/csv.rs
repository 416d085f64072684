//! The migrations of a replay as a table for a spreadsheet.

use std::io::{self, Write};

use super::Replayed;
use crate::report::plan::Names;
use crate::report::text::{BYTE_ORDER_MARK, defuse, trimmed};
use crate::simulation::replay::{Datacentre, MigrationRecord};

const HEADER: [&str; 8] =
    ["policy", "tick", "start_seconds", "duration_seconds", "vm", "name", "from", "to"];

/// Writes a row for each of the `moves` of each policy. `trace_names` replace the VMs' ids, which
/// the standard experiment only generates.
pub fn write_csv(
    all: &[Replayed],
    datacentre: &Datacentre,
    trace_names: Option<&[String]>,
    mut out: impl Write,
) -> io::Result<()> {
    out.write_all(BYTE_ORDER_MARK.as_bytes())?;
    let mut writer = csv::Writer::from_writer(out);
    writer.write_record(HEADER)?;
    let names = Names::of(datacentre.get_fleet());
    let vm_ids = datacentre.placement.vm_ids();
    let host_ids = datacentre.placement.host_ids();
    for replayed in all {
        for &MigrationRecord { tick, vm, from, to } in &replayed.moves {
            let id = trace_names.map_or(vm_ids.name(vm), |names| &names[vm]);
            let cells = [
                &replayed.policy,
                &tick.to_string(),
                &trimmed(tick as f64 * replayed.tick_seconds, 12),
                &trimmed(datacentre.migration_seconds(vm, from, to), 5),
                id,
                names.get(id).unwrap_or(id),
                host_ids.name(from),
                host_ids.name(to),
            ];
            writer.write_record(cells.map(defuse).iter().map(|cell| cell.as_bytes()))?;
        }
    }
    writer.flush()
}
