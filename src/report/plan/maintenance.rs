//! A script that takes the batches of a maintenance one by one.

use indexmap::IndexSet;

use super::script::{Script, caution, dialect};
use super::steps::Names;
use crate::formats::Maintenance;
use crate::problems::placement::{Fleet, Hypervisor};
use crate::report::maintenance::{describe_moves, list_batch_warnings, list_skipped_hosts};

/// The hosts of earlier or later batches that a batch may also ask for the cluster's state.
const FALLBACK_QUERY_HOST_COUNT: usize = 3;

/// A script that empties the hosts of each batch, verifies that, and waits until the operator has
/// maintained them and they are up again.
pub fn build_maintenance_script(
    hypervisor: Hypervisor,
    fleet: &Fleet,
    maintenance: &Maintenance,
) -> String {
    let Some(dialect) = dialect(hypervisor, fleet) else {
        return "# Kubernetes cannot migrate a pod to a chosen node.\n".to_owned();
    };
    let names = Names::of(fleet);
    let batches = &maintenance.batches;
    let mut script = Script(dialect.opening().to_owned());
    script.comment("A maintenance plan from wattpack. Read it before you run it.");
    script.comment("It empties the hosts of each batch, verifies that, and waits for you.");
    script.comment("To resume at batch N, set the environment variable WATTPACK_FIRST_BATCH=N.");
    script.line("#");
    script.comment(&format!("Moves: {}", describe_moves(maintenance)));
    script.write_premises(&maintenance.premises);
    script.list("Caution:", caution(hypervisor, fleet));
    script.list("These hosts are not emptied:", list_skipped_hosts(maintenance));
    script.list("This is still broken after the last batch:", &maintenance.violations);
    script.list("Switch these hosts on first, if they are off:", &maintenance.switch_on);
    if batches.is_empty() {
        return script.0;
    }
    script.line("");
    script.0 += dialect.preamble();
    script.0 += dialect.get_maintenance_preamble();
    script.line(&format!("\n{}", dialect.start_maintenance(batches.len())));
    for (number, batch) in (1..).zip(batches) {
        script.line("");
        script.comment(&format!("Batch {number} of {}: {}", batches.len(), batch.hosts.join(", ")));
        script.write_moves(&*dialect, &batch.waves, &names);
        for host in &batch.hosts {
            script.line(&dialect.expect_empty(host));
        }
        // The batch's own hosts go last, as they may be down when the script resumes.
        let targets = batch.waves.iter().flatten().map(|transfer| &transfer.to);
        let others = batches[number..].iter().chain(&batches[..number - 1]);
        let others = others.flat_map(|batch| &batch.hosts).take(FALLBACK_QUERY_HOST_COUNT);
        let query_hosts: IndexSet<_> = targets.chain(others).chain(&batch.hosts).collect();
        let query_hosts: Vec<_> = query_hosts.into_iter().map(String::as_str).collect();
        script.line(&dialect.run_batch(
            number,
            &list_batch_warnings(batch).join("; "),
            &query_hosts,
        ));
    }
    script.0
}
