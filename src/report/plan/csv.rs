//! An answer as a table for a spreadsheet.

use std::io::{self, Write};

use super::steps::{Names, Steps};
use crate::formats::{Answer, Instance, Run, Transfer};
use crate::problems::placement::Fleet;
use crate::report::text::{BYTE_ORDER_MARK, defuse};

/// Writes the steps of a redistribution, the schedule of timed tasks, or else the assignment.
pub fn csv(instance: &Instance, answer: &Answer, mut out: impl Write) -> io::Result<()> {
    out.write_all(BYTE_ORDER_MARK.as_bytes())?;
    let mut sheet = Sheet(csv::Writer::from_writer(out));
    match instance {
        Instance::Redistribution(fleet) => sheet.steps(fleet, answer),
        Instance::Placement(fleet) => sheet.placement(fleet, answer),
        Instance::Mapping(_) => sheet.mapping(answer),
        Instance::Workflow(_) | Instance::TimedMapping(_) => sheet.schedule(answer),
    }?;
    sheet.0.flush()
}

struct Sheet<W: Write>(csv::Writer<W>);

impl<W: Write> Sheet<W> {
    fn row<const N: usize>(&mut self, cells: [&str; N]) -> io::Result<()> {
        Ok(self.0.write_record(cells.map(defuse).iter().map(|cell| cell.as_bytes()))?)
    }

    fn steps(&mut self, fleet: &Fleet, answer: &Answer) -> io::Result<()> {
        let steps = Steps::of(fleet, answer);
        let name = |vm| steps.names.get(vm).unwrap_or(vm);
        self.row(["wave", "action", "vm", "name", "from", "to", "note"])?;
        for host in &steps.switch_on {
            self.row(["", "switch on", "", "", "", host, ""])?;
        }
        for (number, wave) in (1..).zip(steps.waves) {
            for Transfer { vm, from, to } in wave {
                let [action, note] = match fleet.evictions {
                    Some(_) => ["evict", "the scheduler may choose another node"],
                    None => ["move", ""],
                };
                self.row([&format!("{number}"), action, vm, name(vm), from, to, note])?;
            }
        }
        for &(vm, host) in &steps.starts {
            self.row(["", "start", vm, name(vm), "", host, ""])?;
        }
        for host in &steps.switch_off {
            self.row(["", "switch off", "", "", host, "", ""])?;
        }
        let mut unchecked = fleet.about.iter().flat_map(|about| &about.unchecked);
        unchecked.try_for_each(|what| self.row(["", "not checked", "", "", "", "", what]))
    }

    fn placement(&mut self, fleet: &Fleet, answer: &Answer) -> io::Result<()> {
        let names = Names::of(fleet);
        self.row(["vm", "name", "host"])?;
        for (vm, host) in answer.assignment.iter() {
            self.row([vm, names.get(vm).unwrap_or(vm), host])?;
        }
        answer.spare.iter().flatten().try_for_each(|host| self.row(["", "", host]))
    }

    fn mapping(&mut self, answer: &Answer) -> io::Result<()> {
        self.row(["task", "vm"])?;
        answer.assignment.iter().try_for_each(|(task, vm)| self.row([task, vm]))
    }

    fn schedule(&mut self, answer: &Answer) -> io::Result<()> {
        self.row(["task", "vm", "start", "end", "frequency"])?;
        answer.schedule.iter().flatten().try_for_each(|Run { task, vm, start, end, frequency }| {
            let [start, end, frequency] =
                [*start, *end, frequency.unwrap_or(1.0)].map(|figure| figure.to_string());
            self.row([task, vm, &start, &end, &frequency])
        })
    }
}
