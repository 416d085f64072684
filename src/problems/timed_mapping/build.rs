//! Makes the model from a workload, or says where its values make no sense.

use std::iter::repeat_n;

use super::{Cluster, Job, Link, Power, Site, Task, TimedMapping, Workload};
use crate::energy::{FULL, Share, StepTable};
use crate::math::SharedSort;
use crate::problems::{Ids, Invalid, Shown, limits};

const SHORTEST: f64 = 0.001;
/// The cost in a score of the dearest schedule without needless waiting.
const DEAREST: f64 = (1u64 << 56) as f64;

impl TimedMapping {
    /// Validates a workload.
    pub fn new(workload: &Workload) -> Result<Self, Invalid> {
        let Workload { power, max_wait, clusters, links, tasks } = workload;
        let table = step_table(power).map_err(|e| e.at("power"))?;
        max_wait.map_or(Ok(()), Invalid::unless_quantity).map_err(|e| e.at("max_wait"))?;
        let site_ids = site_ids(clusters)?;
        let entries = clusters.iter().map(|cluster| (cluster.id.as_str(), Some(cluster.vms)));
        let vm_ids = Ids::expand("clusters", "VM", limits::BINS, entries)?;
        let entries = tasks.iter().map(|task| (task.id.as_str(), task.count));
        let task_ids = Ids::expand("tasks", "task", limits::ITEMS, entries)?;
        let tolls = tolls(links, &site_ids, power.transfer)?;
        let mut jobs = Vec::with_capacity(task_ids.len());
        for (index, task) in tasks.iter().enumerate() {
            let job = job(task, &site_ids).map_err(|e| e.at_entry("tasks", index))?;
            jobs.extend(repeat_n(job, task.count.unwrap_or(1)));
        }
        let (mut sites, mut site_of) = (Vec::new(), Vec::new());
        for (site, cluster) in clusters.iter().enumerate() {
            let row = &tolls[site * clusters.len()..][..clusters.len()];
            let mut reach: Vec<_> = (0..row.len()).filter(|&to| row[to].is_finite()).collect();
            reach.sort_by_comparator(|&a, &b| {
                (a != site).cmp(&(b != site)).then(row[a].total_cmp(&row[b]))
            });
            sites.push(Site { vms: site_of.len()..site_of.len() + cluster.vms, reach });
            site_of.extend(repeat_n(site, cluster.vms));
        }
        let mut by_arrival: Vec<_> = (0..jobs.len()).collect();
        by_arrival.sort_by_scalar(|&index| jobs[index].arrival);
        let mut ranks = vec![0; jobs.len()];
        by_arrival.iter().enumerate().for_each(|(rank, &task)| ranks[task] = rank);
        let scale = scale(&jobs, table.peak() * site_of.len() as f64, &tolls);
        let (power, max_wait) = (table, *max_wait);
        Ok(Self {
            task_ids,
            vm_ids,
            power,
            max_wait,
            jobs,
            sites,
            site_of,
            tolls,
            by_arrival,
            ranks,
            scale,
        })
    }
}

fn scale(jobs: &[Job], watts: f64, tolls: &[f64]) -> f64 {
    let toll = tolls.iter().copied().filter(|toll| toll.is_finite()).fold(0.0, f64::max);
    let last = jobs.iter().map(|job| job.arrival).fold(0.0, f64::max);
    let joules: f64 = jobs.iter().map(|job| watts * job.duration + toll * job.data).sum();
    DEAREST / (joules + watts * last).max(1e-9)
}

fn site_ids(clusters: &[Cluster]) -> Result<Ids, Invalid> {
    if clusters.is_empty() {
        return Err(Invalid::new("there is no cluster", "give one or more").at("clusters"));
    }
    Invalid::unless_within(clusters.len(), limits::CLUSTERS, "clusters")
        .map_err(|e| e.at("clusters"))?;
    let mut total = 0usize;
    for (index, cluster) in clusters.iter().enumerate() {
        total = total.saturating_add(cluster.vms);
        match cluster.vms {
            0 => Err(Invalid::new("the cluster has no VM", "give it 1 or more")),
            _ => Invalid::unless_within(total, limits::BINS, "VMs"),
        }
        .map_err(|e| e.at("vms").at_entry("clusters", index))?;
    }
    let entries = clusters.iter().map(|cluster| (cluster.id.as_str(), None));
    Ids::expand("clusters", "cluster", limits::CLUSTERS, entries)
}

fn step_table(power: &Power) -> Result<StepTable, Invalid> {
    Invalid::unless_quantity(power.idle).map_err(|e| e.at("idle"))?;
    Invalid::unless_quantity(power.transfer).map_err(|e| e.at("transfer"))?;
    Invalid::unless_within(power.steps.len(), limits::STEPS, "steps").map_err(|e| e.at("steps"))?;
    let (mut steps, mut below) = (Vec::new(), (0, 0.0));
    for (index, step) in power.steps.iter().enumerate() {
        let at = |key| move |invalid: Invalid| invalid.at(key).at_entry("steps", index);
        let up_to = share(step.up_to).map_err(at("up_to"))?;
        Invalid::unless_quantity(step.watts).map_err(at("watts"))?;
        if up_to <= below.0 {
            let cause = "this step ends no higher than the one before";
            return Err(at("up_to")(Invalid::new(cause, "list the steps from low to high")));
        }
        if step.watts < below.1 {
            let cause = format!(
                "{} W is less than the {} W of the step before",
                Shown(step.watts),
                Shown(below.1)
            );
            let remedy = "give all that the step draws on top of `idle`";
            return Err(at("watts")(Invalid::new(cause, remedy)));
        }
        below = (up_to, step.watts);
        steps.push(below);
    }
    if below.0 != FULL {
        let remedy = "give `up_to` in percent, and end with a step up to 100";
        return Err(Invalid::new("the steps stop short of 100%", remedy).at("steps"));
    }
    Ok(StepTable::new(power.idle, steps))
}

fn share(percent: f64) -> Result<Share, Invalid> {
    let hundredths = (percent * 100.0).round();
    if (1.0..=FULL as f64).contains(&hundredths) && (percent * 100.0 - hundredths).abs() < 1e-6 {
        return Ok(hundredths as Share);
    }
    let remedy = "give a percentage from 0.01 to 100, with at most two decimals";
    Err(Invalid::new(format!("{} is not a share of a CPU", Shown(percent)), remedy))
}

fn tolls(links: &[Link], sites: &Ids, watts: f64) -> Result<Vec<f64>, Invalid> {
    let mut tolls = vec![f64::INFINITY; sites.len() * sites.len()];
    tolls.iter_mut().step_by(sites.len() + 1).for_each(|toll| *toll = 0.0);
    let mut add = |Link { between, bandwidth }: &Link| {
        let fault = |cause, remedy| Err(Invalid::new(cause, remedy).at("between"));
        let end = |at: usize| sites.index(&between[at]).map_err(|e| e.at_entry("between", at));
        if between.len() != 2 || between[0] == between[1] {
            return fault("a link joins two different clusters", r#"name them, as in ["a", "b"]"#);
        }
        let (one, other) = (end(0)?, end(1)?);
        if tolls[one * sites.len() + other].is_finite() {
            return fault("these clusters have a link already", "give it once: it runs both ways");
        }
        Invalid::unless_quantity(*bandwidth).map_err(|e| e.at("bandwidth"))?;
        if *bandwidth < 1.0 / limits::MAGNITUDE {
            let remedy = "give more than 0, or remove the link";
            return Err(Invalid::new("the link has no bandwidth", remedy).at("bandwidth"));
        }
        tolls[one * sites.len() + other] = watts / bandwidth;
        tolls[other * sites.len() + one] = watts / bandwidth;
        Ok(())
    };
    for (index, link) in links.iter().enumerate() {
        add(link).map_err(|e| e.at_entry("links", index))?;
    }
    Ok(tolls)
}

fn job(task: &Task, sites: &Ids) -> Result<Job, Invalid> {
    let seconds = |value: f64, least: f64, key| {
        (least..=limits::SECONDS).contains(&value).then_some(value.abs()).ok_or_else(|| {
            let cause =
                format!("{} s is not between {least} and {:e}", Shown(value), limits::SECONDS);
            Invalid::new(cause, "give seconds, and count them from the start of the schedule")
                .at(key)
        })
    };
    Invalid::unless_quantity(task.data).map_err(|e| e.at("data"))?;
    Ok(Job {
        home: sites.index(&task.cluster).map_err(|e| e.at("cluster"))?,
        arrival: seconds(task.arrival, 0.0, "arrival")?,
        duration: seconds(task.duration, SHORTEST, "duration")?,
        cpu: share(task.cpu).map_err(|e| e.at("cpu"))?,
        data: task.data,
    })
}
