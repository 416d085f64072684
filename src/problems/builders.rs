//! Chainable ways to describe each problem in code. They only fill in fields: `new` validates.

use super::{Named, mapping, placement, timed_mapping};

/// Methods that set the field of their name.
macro_rules! setters {
    ($($field:ident: $type:ty => $value:expr),* $(,)?) => {$(
        #[doc = concat!("Sets [`", stringify!($field), "`](#structfield.", stringify!($field), ").")]
        #[must_use]
        pub fn $field(mut self, $field: $type) -> Self {
            self.$field = $value;
            self
        }
    )*};
}

/// Methods that add one entry to a list.
macro_rules! adders {
    ($($entry:ident: $type:ty => $list:ident),* $(,)?) => {$(
        #[doc = concat!("Adds to [`", stringify!($list), "`](#structfield.", stringify!($list), ").")]
        #[must_use]
        pub fn $entry(mut self, $entry: $type) -> Self {
            self.$list.push($entry);
            self
        }
    )*};
}

fn strings(ids: impl IntoIterator<Item: Into<String>>) -> Vec<String> {
    ids.into_iter().map(Into::into).collect()
}

impl placement::Fleet {
    adders!(host: placement::Host => hosts, vm: placement::Vm => vms, rule: placement::Rule => rules);
    setters! {
        objective: placement::FleetObjective => Some(objective),
        min_hosts: usize => min_hosts,
        survive_host_loss: bool => survive_host_loss,
        host_failures: usize => Some(host_failures),
        survive_domain_loss: impl Into<String> => Some(survive_domain_loss.into()),
        horizon: f64 => Some(horizon),
        migration: placement::Migration => Some(migration),
    }
}

impl placement::Host {
    /// A host with so much of each resource.
    pub fn new<'a>(
        id: impl Into<String>,
        capacity: impl IntoIterator<Item = (&'a str, f64)>,
    ) -> Self {
        Self { id: id.into(), capacity: Named::from_iter(capacity), ..Self::default() }
    }

    setters! {
        count: usize => Some(count),
        power: impl Into<Vec<f64>> => Some(power.into()),
        always_on: bool => always_on,
        cluster: impl Into<String> => Some(cluster.into()),
        bandwidth: f64 => Some(bandwidth),
        drain: bool => drain,
        on: bool => Some(on),
        stays_on: bool => stays_on,
        cost: f64 => Some(cost),
        reason: impl Into<String> => Some(reason.into()),
        host_failures: usize => Some(host_failures),
    }

    /// Lets VMs be allocated this `multiple` of the capacity of a resource.
    #[must_use]
    pub fn limit(mut self, resource: &str, multiple: f64) -> Self {
        self.limit.0.push((resource.into(), multiple));
        self
    }

    /// Gives it a `value`, such as its rack, that rules refer to by `level`.
    #[must_use]
    pub fn label(mut self, level: &str, value: impl Into<String>) -> Self {
        self.labels.0.push((level.into(), value.into()));
        self
    }
}

impl placement::Vm {
    /// A VM that is allocated so much of each resource.
    pub fn new<'a>(
        id: impl Into<String>,
        demand: impl IntoIterator<Item = (&'a str, f64)>,
    ) -> Self {
        Self { id: id.into(), demand: Named::from_iter(demand), ..Self::default() }
    }

    setters! {
        count: usize => Some(count),
        load: impl Into<placement::Quantity> => Some(load.into()),
        package: impl Into<String> => Some(package.into()),
        host: impl Into<String> => Some(host.into()),
        movable: bool => Some(movable),
        name: impl Into<String> => Some(name.into()),
        reason: impl Into<String> => Some(reason.into()),
        stopped: bool => stopped,
        local_disks: bool => local_disks,
    }
}

impl placement::Rule {
    /// A rule of this `kind` on these VMs.
    pub fn new(kind: placement::RuleKind, vms: impl IntoIterator<Item: Into<String>>) -> Self {
        Self {
            kind,
            vms: strings(vms),
            others: None,
            hosts: None,
            level: None,
            max: None,
            max_skew: None,
            arrival_skew: None,
            penalty: None,
            name: None,
        }
    }

    setters! {
        others: impl IntoIterator<Item: Into<String>> => Some(strings(others)),
        hosts: impl IntoIterator<Item: Into<String>> => Some(strings(hosts)),
        level: impl Into<String> => Some(level.into()),
        max: usize => Some(max),
        max_skew: usize => Some(max_skew),
        penalty: f64 => Some(penalty),
        name: impl Into<String> => Some(name.into()),
    }
}

impl mapping::Workload {
    /// No VMs and no tasks yet.
    pub fn new(objective: mapping::Objective) -> Self {
        Self { objective, ..Self::default() }
    }

    adders!(vm: mapping::Vm => vms, task: mapping::Task => tasks);
    setters!(deadline: f64 => Some(deadline));

    /// Makes the task `to` of a workflow wait for `from`, and for so many GiB of its `data`.
    #[must_use]
    pub fn edge(mut self, from: impl Into<String>, to: impl Into<String>, data: f64) -> Self {
        self.edges.push(mapping::Edge { from: from.into(), to: to.into(), data });
        self
    }
}

impl mapping::Vm {
    /// A VM that works off so much length in a second.
    pub fn new(id: impl Into<String>, speed: f64) -> Self {
        Self { id: id.into(), speed: Some(speed), ..Self::default() }
    }

    adders!(level: mapping::Level => levels);
    setters! {
        count: usize => Some(count),
        power: [f64; 2] => Some(power.into()),
        always_on: bool => always_on,
        failure_rate: f64 => failure_rate,
        bandwidth: f64 => Some(bandwidth),
    }
}

impl mapping::Task {
    /// A task of so much work.
    pub fn new(id: impl Into<String>, length: f64) -> Self {
        Self { id: id.into(), length: Some(length), ..Self::default() }
    }

    setters!(count: usize => Some(count), reliability: f64 => reliability);
}

impl timed_mapping::Workload {
    /// No clusters and no tasks yet.
    pub fn new(power: timed_mapping::Power) -> Self {
        Self { power, ..Self::default() }
    }

    adders!(task: timed_mapping::Task => tasks);
    setters!(max_wait: f64 => Some(max_wait));

    /// Adds a cluster of so many VMs.
    #[must_use]
    pub fn cluster(mut self, id: impl Into<String>, vms: usize) -> Self {
        self.clusters.push(timed_mapping::Cluster { id: id.into(), vms });
        self
    }

    /// Lets two clusters run each other's tasks.
    #[must_use]
    pub fn link(mut self, between: [&str; 2], bandwidth: f64) -> Self {
        self.links.push(timed_mapping::Link { between: strings(between), bandwidth });
        self
    }
}

impl timed_mapping::Power {
    /// The `idle` watts of a VM, and its steps: up to which percent it draws how many watts more.
    pub fn new(idle: f64, steps: impl IntoIterator<Item = (f64, f64)>) -> Self {
        let step = |(up_to, watts)| timed_mapping::PowerStep { up_to, watts };
        Self { idle, steps: steps.into_iter().map(step).collect(), transfer: 0.0 }
    }

    setters!(transfer: f64 => transfer);
}

impl timed_mapping::Task {
    /// A task that arrives at `cluster`, and holds `cpu` percent of a VM for `duration` seconds.
    pub fn new(id: impl Into<String>, cluster: impl Into<String>, duration: f64, cpu: f64) -> Self {
        Self { id: id.into(), cluster: cluster.into(), duration, cpu, ..Self::default() }
    }

    setters!(count: usize => Some(count), arrival: f64 => arrival, data: f64 => data);
}
