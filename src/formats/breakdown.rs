//! An analysis as a [`Breakdown`]: its figures under their keys in solution files, and its rows.

use indexmap::IndexMap;

use super::Breakdown;
use crate::analysis::{
    Analysis, FleetAnalysis, FleetSnapshot, PlanAnalysis, TaskAnalysis, TimedTaskAnalysis,
    YearlyEstimate, YearlySaving,
};
use crate::engine::Problem;
use crate::messages::list_rows;
use crate::problems::Named;

pub(super) fn build_breakdown(analysis: &Analysis) -> Breakdown {
    let mut figures = Figures::default();
    match analysis {
        Analysis::Fleet(fleet) => figures.add_fleet(fleet),
        Analysis::Tasks(tasks) => figures.add_tasks(tasks),
        Analysis::TimedTasks(tasks) => figures.add_timed_tasks(tasks),
    }
    let rows = list_rows(analysis).into_iter().map(|row| row.into_labelled_text());
    Breakdown { figures: figures.0, rows: rows.collect() }
}

#[derive(Default)]
struct Figures(Named<f64>);

impl Figures {
    fn add_figure(&mut self, key: &str, value: f64) {
        self.0.0.push((key.into(), value));
    }

    fn add_count(&mut self, key: &str, count: usize) {
        self.add_figure(key, count as f64);
    }

    fn add_fleet(&mut self, fleet: &FleetAnalysis) {
        if let Some(plan) = &fleet.plan {
            self.add_plan_energy(plan);
        }
        self.add_count("vms", fleet.placement.items());
        self.add_count("hosts", fleet.placement.bins());
        if let Some(plan) = &fleet.plan {
            let [before, after] = [0, 1].map(|time| plan.watts.map(|watts| ("watts", watts[time])));
            self.add_snapshot(&plan.before, before.as_slice(), "_before");
            self.add_snapshot(&fleet.after, after.as_slice(), "");
            if let Some(peak) = plan.peak_before {
                self.add_figure("peak_share_before", peak.share);
            }
            self.add_count("moves", plan.count_moves());
            self.add_count("waves", plan.waves.len());
        } else if let Some(power) = fleet.power_parts {
            let watts = [
                ("idle_watts", power.idle),
                ("load_watts", power.load),
                ("activity_watts", power.activity),
            ];
            self.add_snapshot(&fleet.after, &watts, "");
        } else {
            self.add_snapshot(&fleet.after, &[], "");
        }
        self.add_terms(fleet);
        if fleet.exempt_vms.count() > 0 {
            self.add_count("unprotected_vms", fleet.exempt_vms.count());
        }
        if let Some(YearlyEstimate::Known(saving)) = fleet.yearly {
            self.add_yearly_saving(saving);
        }
    }

    fn add_terms(&mut self, fleet: &FleetAnalysis) {
        let terms = &fleet.terms;
        if let Some(peak) = terms.peak {
            self.add_figure("peak_share", peak.share);
        }
        if !fleet.placement.soft_rules.is_empty() {
            self.add_figure("objective_without_penalties", terms.base);
            self.add_figure("penalties", terms.sum_penalties());
        }
        // Rules may share a name, and keys may not.
        let mut amounts = IndexMap::<_, f64>::new();
        for penalty in &terms.penalties {
            *amounts.entry(&penalty.constraint.name).or_default() += penalty.amount;
        }
        for (name, amount) in amounts {
            self.add_figure(&format!("penalty of {name}"), amount);
        }
    }

    fn add_snapshot(&mut self, snapshot: &FleetSnapshot, watts: &[(&str, f64)], suffix: &str) {
        self.add_count(&format!("hosts_used{suffix}"), snapshot.powered_hosts.len());
        for &(key, value) in watts {
            self.add_figure(&format!("{key}{suffix}"), value);
        }
        for &(resource, share) in &snapshot.utilisation {
            self.add_figure(&format!("{resource}_utilisation{suffix}"), share);
        }
    }

    fn add_plan_energy(&mut self, plan: &PlanAnalysis) {
        if let Some(left_alone) = plan.left_alone {
            self.add_figure("left_alone_wh", left_alone.wh);
        }
        if let Some(saving) = plan.saving {
            self.add_figure("saving_wh", saving.wh);
            self.add_figure("saving_watts", saving.watts);
            if let Some(seconds) = saving.payback_seconds {
                self.add_figure("payback_seconds", seconds);
            }
        }
        if let Some(energy) = plan.energy {
            self.add_figure("static_wh", energy.static_wh);
            self.add_figure("migration_wh", energy.migration_wh);
            self.add_figure("overhead_wh", energy.overhead_wh);
        }
    }

    fn add_yearly_saving(&mut self, saving: YearlySaving) {
        self.add_figure("kwh_per_year", saving.kwh);
        if let Some(money) = saving.money {
            self.add_figure("price_per_kwh", money.per_kwh);
            self.add_figure("money_per_year", money.per_year);
        }
        if let Some(co2_kg) = saving.co2_kg {
            self.add_figure("co2_kg_per_kwh", co2_kg.per_kwh);
            self.add_figure("co2_kg_per_year", co2_kg.per_year);
        }
    }

    fn add_tasks(&mut self, tasks: &TaskAnalysis) {
        self.add_count("tasks", tasks.task_count);
        self.add_count("vms", tasks.vm_count);
        self.add_count("vms_used", tasks.used_vm_count);
        self.add_figure("makespan", tasks.makespan);
        if let Some(energy) = tasks.energy {
            self.add_figure("busy_wh", energy.busy_wh);
            self.add_figure("idle_wh", energy.idle_wh);
        }
        if let Some(share) = tasks.utilisation {
            self.add_figure("utilisation", share);
        }
    }

    fn add_timed_tasks(&mut self, tasks: &TimedTaskAnalysis) {
        let usage = &tasks.usage;
        self.add_count("tasks", tasks.task_count);
        self.add_count("vms", tasks.vm_count);
        self.add_count("transfers", usage.transfers);
        self.add_figure("makespan", usage.makespan);
        self.add_figure("mean_wait", usage.mean_wait);
        self.add_figure("longest_wait", usage.longest_wait);
        self.add_figure("idle_wh", usage.idle_energy);
        self.add_figure("load_wh", usage.load_energy);
        self.add_figure("transfer_wh", usage.transfer_energy);
    }
}
