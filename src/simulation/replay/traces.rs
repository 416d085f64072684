//! The CPU use of VMs over time.

use crate::problems::Invalid;

/// For each VM, the share of its CPU that it uses at evenly spaced times.
#[derive(Clone, Debug, PartialEq)]
pub struct Traces {
    names: Vec<String>,
    shares: Vec<Vec<f64>>,
    tick_seconds: f64,
}

impl Traces {
    /// The time between samples where nothing says otherwise, which is PlanetLab's.
    pub const DEFAULT_TICK_SECONDS: f64 = 300.0;
    /// The most VMs.
    pub const MAX_VMS: usize = 20_000;
    /// The most samples of all VMs together.
    pub const MAX_SAMPLES: usize = 50_000_000;

    /// Traces from the name of each VM and its shares, which are equally many and from 0 to 1.
    pub fn new(vms: Vec<(String, Vec<f64>)>, tick_seconds: f64) -> Result<Self, Invalid> {
        let Some((first, samples)) = vms.first().map(|(name, shares)| (name, shares.len())) else {
            return Err(Invalid::new("there are no traces", "give one for each VM"));
        };
        Self::within_limits(vms.len(), samples)?;
        if !(1e-3..=1e9).contains(&tick_seconds) {
            let cause = format!("the samples are {tick_seconds} s apart");
            return Err(Invalid::new(cause, "give a tick from 1ms to 30 years"));
        }
        for (name, shares) in &vms {
            if shares.len() != samples {
                let cause =
                    format!("`{name}` has {} samples, and `{first}` {samples}", shares.len());
                return Err(Invalid::new(cause, "make the traces equally long"));
            }
            if shares.is_empty() || !shares.iter().all(|share| (0.0..=1.0).contains(share)) {
                let cause = format!("`{name}` is not a series of shares");
                return Err(Invalid::new(cause, "give one or more, each from 0 to 1"));
            }
        }
        let (names, shares) = vms.into_iter().unzip();
        Ok(Self { names, shares, tick_seconds })
    }

    /// Refuses so many `vms` with so many `samples` each, if that is past a limit.
    pub fn within_limits(vms: usize, samples: usize) -> Result<(), Invalid> {
        Invalid::unless_within(vms, Self::MAX_VMS, "traces")?;
        Invalid::unless_within(vms.saturating_mul(samples), Self::MAX_SAMPLES, "samples")
    }

    /// The names of the VMs.
    pub fn names(&self) -> &[String] {
        &self.names
    }

    /// The shares of one VM.
    pub fn of(&self, vm: usize) -> &[f64] {
        &self.shares[vm]
    }

    /// The number of samples of each VM.
    pub fn samples(&self) -> usize {
        self.shares[0].len()
    }

    /// The time between samples.
    pub fn tick_seconds(&self) -> f64 {
        self.tick_seconds
    }
}
