//! Estimates of a server's watts, from one SPECpower_ssj2008 result for each processor generation.
//!
//! The results are published by the Standard Performance Evaluation Corporation. They were read in
//! `data/SPECpower-2023-05-01.csv` of `cloud-carbon-footprint/cloud-carbon-coefficients`.

use indexmap::IndexSet;

use crate::import::notes::join_names;
use crate::import::processor::find_generation;
use crate::import::records::{HostRecord, Inventory};

/// A tested server: its watts at active idle and at full load.
struct Reference {
    name: &'static str,
    sockets: f64,
    cores: f64,
    idle: f64,
    peak: f64,
}

const fn tested(name: &'static str, sockets: u8, cores: u8, idle: f64, peak: f64) -> Reference {
    Reference { name, sockets: sockets as f64, cores: cores as f64, idle, peak }
}

const ENTRY: Reference = tested("Dell R240, Xeon E-2176G", 1, 6, 20.0, 93.1);
const WESTMERE: Reference = tested("Dell R710, Xeon X5675", 2, 12, 62.2, 227.0);
const SANDY_BRIDGE: Reference = tested("Acer AR380 F2, Xeon E5-2665", 2, 16, 103.0, 409.0);
const IVY_BRIDGE: Reference = tested("DEPO Storm 3350V2, Xeon E5-2660 v2", 2, 20, 97.1, 232.0);
const HASWELL: Reference = tested("Dell R630, Xeon E5-2699 v3", 2, 36, 51.2, 287.0);
const BROADWELL: Reference = tested("Dell R630, Xeon E5-2699 v4", 2, 44, 46.7, 279.0);
const SKYLAKE: Reference = tested("Dell R640, Xeon Platinum 8180", 2, 56, 55.0, 469.0);
const CASCADE_LAKE: Reference = tested("Fujitsu RX2520 M5, Xeon Gold 5220", 2, 36, 61.5, 318.0);
const ICE_LAKE: Reference = tested("ASUS RS720-E10, Xeon Platinum 8380", 2, 80, 110.0, 623.0);
const SAPPHIRE: Reference = tested("Fujitsu RX2540 M7, Xeon Platinum 8480+", 2, 112, 182.0, 989.0);
const NAPLES: Reference = tested("Dell R7425, EPYC 7601", 2, 64, 84.9, 287.0);
const ROME: Reference = tested("Dell R6525, EPYC 7702", 2, 128, 81.6, 404.0);
const MILAN: Reference = tested("ASUS RS700A-E11, EPYC 7763", 2, 128, 94.6, 408.0);
const GENOA: Reference = tested("ASUS RS720A-E12, EPYC 9654", 2, 192, 128.0, 817.0);

impl Inventory {
    /// Gives every host a power curve. Returns whether any is an estimate.
    pub(in crate::import) fn estimate_power(&mut self) -> bool {
        let mut host_ids = Vec::new();
        let mut references = IndexSet::new();
        for host in self.hosts.iter_mut().filter(|host| !host.is_excluded && host.power.is_none()) {
            let reference = find_reference(host);
            // Idle power grows with sockets, and the rest with cores.
            let idle =
                reference.idle * host.sockets.unwrap_or(reference.sockets) / reference.sockets;
            let peak = idle + (reference.peak - reference.idle) * host.cores / reference.cores;
            host.power = Some(vec![idle.round(), peak.round()]);
            references.insert(reference.name);
            host_ids.push(host.id.as_str());
        }
        if !references.is_empty() {
            self.assumptions.add_sentence(format!(
                "The watts of {} are an estimate, scaled from SPECpower_ssj2008 results ({}). Give measured ones with --power.",
                join_names(host_ids),
                Vec::from_iter(references.iter().copied()).join("; ")
            ));
        }
        !references.is_empty()
    }
}

fn find_reference(host: &HostRecord) -> &'static Reference {
    let model = host.cpu.model.to_lowercase();
    match find_generation(&model).unwrap_or_default() {
        _ if ["epyc 4", "e3-", " e-2"].iter().any(|series| model.contains(series)) => &ENTRY,
        "intel-nehalem" | "intel-westmere" => &WESTMERE,
        "intel-sandybridge" => &SANDY_BRIDGE,
        "intel-ivybridge" => &IVY_BRIDGE,
        "intel-haswell" => &HASWELL,
        "intel-broadwell" => &BROADWELL,
        "intel-skylake" => &SKYLAKE,
        "intel-cascadelake" => &CASCADE_LAKE,
        "intel-icelake" | "intel-cooperlake" => &ICE_LAKE,
        "amd-zen" => &NAPLES,
        "amd-zen2" => &ROME,
        "amd-zen3" => &MILAN,
        generation if generation.starts_with("amd") => &GENOA,
        generation if generation.starts_with("intel") => &SAPPHIRE,
        _ if host.cores <= 12.0 => &ENTRY,
        _ if host.cores <= 64.0 => &CASCADE_LAKE,
        _ => &ICE_LAKE,
    }
}
