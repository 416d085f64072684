//! Redistribution in files.

use std::time::Duration;

use super::{Answer, Documented, Transfer};
use crate::analysis::report_data::{FleetData, ReportData};
use crate::analysis::{Analysis, FleetAnalysis, Unit};
use crate::engine::{Problem, UNASSIGNED};
use crate::problems::placement::{Fleet, Placement};
use crate::problems::redistribution::{Hop, Plan, Redistribution};
use crate::problems::{Ids, Invalid};

impl Documented for Redistribution {
    const NAME: &str = "redistribution";
    const OFFERS_INFEASIBLE: bool = true;
    const WRITING: Duration = Duration::from_nanos(2_500);
    type Description = Fleet;

    fn build(fleet: &Fleet) -> Result<Self, Invalid> {
        Self::new(fleet)
    }

    fn unit(&self) -> &'static str {
        Unit::of_fleet(self.placement(), true).get_symbol()
    }

    fn item_ids(&self) -> &Ids {
        self.placement().vm_ids()
    }

    fn get_bin_ids(&self) -> Option<&Ids> {
        Some(self.placement().host_ids())
    }

    fn write_answer(&self, plan: &Plan) -> Answer {
        let waves = write_waves(self.placement(), &plan.waves);
        Answer { waves: Some(waves), ..self.placement().write_answer(&plan.layout) }
    }

    fn read_answer(&self, answer: &Answer) -> Result<Plan, Invalid> {
        let (vms, hosts) = (self.item_ids(), self.placement().host_ids());
        let hop = |transfer: &Transfer| -> Result<Hop, Invalid> {
            Ok(Hop {
                vm: vms.index(&transfer.vm).map_err(|e| e.at("vm"))?,
                from: hosts.index(&transfer.from).map_err(|e| e.at("from"))?,
                to: hosts.index(&transfer.to).map_err(|e| e.at("to"))?,
            })
        };
        let wave = |(index, wave): (usize, &Vec<Transfer>)| {
            let hops = wave.iter().enumerate().map(|(at, m)| hop(m).map_err(|e| e.at_index(at)));
            hops.collect::<Result<_, _>>().map_err(|e| e.at_entry("waves", index))
        };
        Ok(Plan {
            layout: self.placement().read_answer(answer)?,
            waves: answer.waves.iter().flatten().enumerate().map(wave).collect::<Result<_, _>>()?,
        })
    }

    fn plan_waves(&self, answer: &Answer) -> Option<Answer> {
        let layout = self.placement().read_answer(answer).ok()?;
        let assignment: &[_] = layout.as_ref();
        let plan = (!assignment.contains(&UNASSIGNED)).then(|| self.finish(assignment))??;
        Some(self.write_answer(&plan))
    }

    fn portray(&self, plan: &Plan) -> Option<ReportData<'_>> {
        Some(ReportData::Fleet(FleetData::from_plan(self, plan)))
    }

    fn analyse(&self, plan: &Plan) -> Option<Analysis<'_>> {
        Some(Analysis::Fleet(FleetAnalysis::from_plan(self, plan).into()))
    }
}

pub(super) fn write_waves(placement: &Placement, waves: &[Vec<Hop>]) -> Vec<Vec<Transfer>> {
    let hosts = placement.host_ids();
    let write_transfer = |hop: &Hop| Transfer {
        vm: placement.vm_ids().name(hop.vm).to_owned(),
        from: hosts.name(hop.from).to_owned(),
        to: hosts.name(hop.to).to_owned(),
    };
    waves.iter().map(|wave| wave.iter().map(write_transfer).collect()).collect()
}
