//! One run as one offline web page.

mod clusters;
mod context;
mod domain_loss;
mod fleet;
mod host_labels;
mod lead;
mod penalties;
mod plan;
mod run;
mod switch_off;
mod tasks;

use self::context::ReportContext;
use self::host_labels::HostLabels;
use crate::analysis::Analysis;
use crate::analysis::report_data::ReportData;
use crate::engine::Progress;
use crate::formats::{Model, Solution};
use crate::problems::Invalid;
use crate::problems::placement::Fleet;
use crate::report::html::page;

/// A page on a `solution` of `model` and its `analysis`. It needs no other file and no network.
/// `trace` is what the run's observer received, and may be empty. `fleet` is what `model` was built
/// from, if it has hosts.
///
/// It fails if the solution names things that the model lacks.
pub fn html(
    title: &str,
    model: &dyn Model,
    fleet: Option<&Fleet>,
    solution: &Solution,
    analysis: Option<&Analysis>,
    trace: &[Progress],
) -> Result<String, Invalid> {
    let data = solution.answer.as_ref().map(|answer| model.portrait(answer)).transpose()?;
    let about = solution.premises.about.as_ref();
    let report = ReportContext { solution, analysis };
    let mut sections = Vec::from_iter(run::faults(solution));
    match &data.flatten() {
        Some(ReportData::Fleet(data)) => {
            let ids: Vec<_> = data.hosts.iter().map(|host| host.id).collect();
            let labels = HostLabels::new(&ids, fleet);
            sections.push(fleet::hosts(report, data, &labels));
            sections.extend(report.get_fleet().and_then(penalties::create_section));
            let is_valid_plan = data.plan.is_some() && !report.has_violations();
            if let Some((fleet, answer)) =
                fleet.zip(solution.answer.as_ref()).filter(|_| is_valid_plan)
            {
                sections.extend(switch_off::create_section(fleet, answer, &labels));
            }
            sections.extend(data.plan.iter().filter_map(|it| plan::moves(report, it, &labels)));
            let domain_loss = report.get_fleet().and_then(|fleet| fleet.domain_loss.as_ref());
            sections.extend(domain_loss.map(domain_loss::create_section));
            sections.extend(fleet::create_cause_section(report, data, &labels));
        }
        Some(ReportData::Tasks(data)) => sections.extend(tasks::sections(data)),
        None => {}
    }
    sections.extend(about.and_then(run::assumptions));
    sections.push(run::run(report, trace));
    let kind = format!("{} report", solution.problem.replace('-', " "));
    Ok(page(&kind, title, lead::lead(report), &sections))
}
