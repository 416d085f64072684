//! Expected times to compute: a line with the numbers of tasks and machines, then the times, task
//! by task.

use super::fields::Fields;
use crate::io::{ReadError, Source};
use crate::problems::limits;
use crate::problems::mapping::{Task, Vm, Workload};

/// The tasks and machines of the Braun set, whose copies often lack the first line.
const BRAUN: (usize, usize) = (512, 16);

pub(crate) fn read(source: &Source) -> Result<Workload, ReadError> {
    let ((tasks, machines), mut fields) = dimensions(source)?;
    let mut times = fields.read_quantities("a time", tasks * machines)?.into_iter().map(Some);
    let create_task = |index: usize| {
        let times = Some(times.by_ref().take(machines).collect());
        Task { id: index.to_string(), times, ..Task::default() }
    };
    let tasks = (0..tasks).map(create_task).collect();
    fields.end("correct the number of tasks or of machines, and write decimals with a point")?;
    let vms = (0..machines).map(|index| Vm { id: index.to_string(), ..Vm::default() }).collect();
    Ok(Workload { vms, tasks, ..Workload::default() })
}

/// The numbers of tasks and machines, and the fields from the first time on.
fn dimensions(source: &Source) -> Result<((usize, usize), Fields<'_>), ReadError> {
    let mut fields = Fields::new(source);
    let mut header = fields.line("the numbers of tasks and machines")?;
    if matches!(header.left(), 2 | 3) {
        let tasks = header.count("the number of tasks", limits::ITEMS)?;
        let most = limits::BINS.min(limits::TIMES / tasks.max(1));
        return Ok(((tasks, header.count("the number of machines", most)?), fields));
    }
    let (count, bare) = (header.left() + fields.left(), BRAUN.0 * BRAUN.1);
    if count == bare {
        return Ok((BRAUN, Fields::new(source)));
    }
    let cause = "the first line does not give the numbers of tasks and machines";
    let remedy = format!(
        "start with a line such as `512 16`; only {bare} times need none, and this has {count} fields"
    );
    Err(source.error(0..0, cause, remedy))
}
