//! What a pod requests, as the scheduler adds it up.

use std::collections::BTreeMap;

use super::objects::{Container, Object, Resources};
use super::quantity::Scale;

/// Amounts by resource, in the units of its [`Scale`].
pub(super) type Amounts<'a> = BTreeMap<&'a str, i128>;
type Sums<'a> = BTreeMap<&'a str, f64>;

/// The larger of what the pod takes while it runs and while any init container does, plus its
/// overhead. A sidecar is an init container that goes on running.
pub(super) fn compute_requests(pod: &Object) -> Amounts<'_> {
    let spec = &pod.spec;
    let mut running = Sums::new();
    let mut starting = Sums::new();
    for container in &spec.init_containers {
        let mut sums = running.clone();
        add_requests(&mut sums, &container.resources);
        if container.is_sidecar() {
            running.clone_from(&sums);
        }
        raise_sums(&mut starting, sums);
    }
    // During a resize, the containers may hold more than their specifications.
    let mut held = running.clone();
    for resources in pod.status.container_statuses.iter().filter_map(|it| it.resources.as_ref()) {
        add_requests(&mut held, resources);
    }
    for container in &spec.containers {
        add_requests(&mut running, &container.resources);
    }
    raise_sums(&mut running, held);
    raise_sums(&mut running, starting);
    running.extend(spec.resources.requests.iter().map(|(name, quantity)| (name, quantity.0)));
    for (name, quantity) in spec.overhead.iter() {
        *running.entry(name).or_default() += quantity.0;
    }
    running.insert("pods", 1.0);
    running.retain(|_, value| *value > 0.0);
    let convert = |(name, value)| (name, Scale::of_resource(name).convert_to_units(value));
    running.into_iter().map(convert).collect()
}

/// A limit without a request is the request too.
fn add_requests<'a>(sums: &mut Sums<'a>, resources: &'a Resources) {
    let requests = &resources.requests;
    let limits = resources.limits.iter().filter(|(name, _)| requests.get(name).is_none());
    for (name, quantity) in requests.iter().chain(limits) {
        *sums.entry(name).or_default() += quantity.0;
    }
}

fn raise_sums<'a>(sums: &mut Sums<'a>, others: Sums<'a>) {
    for (name, value) in others {
        let sum = sums.entry(name).or_default();
        *sum = sum.max(value);
    }
}

impl Container {
    pub fn is_sidecar(&self) -> bool {
        self.restart_policy == "Always"
    }
}
