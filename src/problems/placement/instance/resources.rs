//! Turns the decimal quantities of each resource into integers.

use super::fleet::{Fleet, Host, Quantity, Vm};
use super::types::Dimension;
use crate::math::gcd;
use crate::problems::{Invalid, Named, limits};

pub(crate) const CPU: &str = "cpu";
pub(crate) const LOAD: &str = "load";

/// The largest integer for one host. An `f64` holds it with room for its own rounding errors.
const LARGEST: f64 = 1e14;
/// The largest integer for a whole fleet, so that no sum overflows.
const LARGEST_TOTAL: f64 = 1e18;
/// How far from a whole number a scaled decimal may land and still be that number.
const NOISE: f64 = 0.05;
/// Digits are dropped only where every limit keeps so many units, which bounds the overfill.
const MIN_UNITS: f64 = 1e10;

/// A resource that some VM demands, and the scale of its integers.
pub(crate) struct Resource {
    pub name: String,
    /// Its number of time slots, if it varies.
    slots: Option<usize>,
    /// The power of ten that makes its quantities whole.
    scale: f64,
    /// The common factor of the scaled demands.
    divisor: i64,
    /// The most that all VMs demand at once, in integers. No limit needs to be higher.
    total: i64,
}

/// The value of `name`, whatever its letter case.
pub(crate) fn lookup<'a, T>(named: &'a Named<T>, name: &str) -> Option<&'a T> {
    named.iter().find(|(key, _)| key.eq_ignore_ascii_case(name)).map(|(_, value)| value)
}

/// The distinct names, in order of first use and whatever their letter case.
pub(crate) fn distinct<'a>(names: impl Iterator<Item = &'a str>) -> Result<Vec<&'a str>, Invalid> {
    let mut distinct: Vec<&str> = Vec::new();
    for name in names {
        if !distinct.iter().any(|seen| seen.eq_ignore_ascii_case(name)) {
            distinct.push(name);
            Invalid::unless_within(distinct.len(), limits::RESOURCES, "resources or activities")?;
        }
    }
    Ok(distinct)
}

impl Resource {
    /// Every resource that the VMs of a validated fleet demand, the load last.
    pub fn all(fleet: &Fleet) -> Result<Vec<Self>, Invalid> {
        let demanded = fleet.vms.iter().flat_map(|vm| vm.demand.iter().map(|(name, _)| name));
        let mut names = distinct(demanded).map_err(|e| e.at("vms"))?;
        names.extend(fleet.vms.iter().any(|vm| vm.load.is_some()).then_some(LOAD));
        names.into_iter().map(|name| Self::new(fleet, name)).collect()
    }

    fn new(fleet: &Fleet, name: &str) -> Result<Self, Invalid> {
        let name = name.to_ascii_lowercase();
        let mut resource = Self { name, slots: None, scale: 1.0, divisor: 0, total: 0 };
        let demands: Vec<_> = fleet
            .vms
            .iter()
            .filter_map(|vm| Some((resource.of(vm)?, vm.count.unwrap_or(1))))
            .collect();
        let (mut max_vm_demand, mut total) = (0.0f64, 0.0);
        for &(demand, count) in &demands {
            let peak = demand.values().iter().copied().fold(0.0, f64::max);
            (max_vm_demand, total) = (max_vm_demand.max(peak), total + peak * count as f64);
            if let Quantity::Slots(values) = demand {
                resource.slots = Some(values.len());
            }
        }
        let largest_limit =
            fleet.hosts.iter().map(|host| resource.stated_limit(host)).fold(0.0, f64::max);
        if max_vm_demand > 0.0 {
            let room =
                (LARGEST / max_vm_demand.max(largest_limit.min(total))).min(LARGEST_TOTAL / total);
            resource.scale = libm::exp10(libm::log10(room).floor().min(300.0));
        }
        let mut dropped_digits = false;
        for &value in demands.iter().flat_map(|(demand, _)| demand.values()) {
            let units = resource.round_down(value);
            dropped_digits |= (value * resource.scale - units as f64).abs() > NOISE;
            resource.divisor = gcd(units, resource.divisor);
        }
        resource.divisor = resource.divisor.max(1);
        let rounded_total = total * resource.scale * (1.0 + 1e-9) + limits::ITEMS as f64;
        resource.total = rounded_total as i64 / resource.divisor;
        if dropped_digits {
            resource.require_fine_scale(fleet)?;
        }
        Ok(resource)
    }

    fn require_fine_scale(&self, fleet: &Fleet) -> Result<(), Invalid> {
        let is_coarse = |limit: f64| limit > 0.0 && limit * self.scale < MIN_UNITS;
        let Some(index) = fleet.hosts.iter().position(|host| is_coarse(self.stated_limit(host)))
        else {
            return Ok(());
        };
        let cause =
            format!("the `{}` quantities span too many digits to add up exactly", self.name);
        let remedy = format!("round the demands to multiples of {:e}", 1.0 / self.scale);
        Err(Invalid::new(cause, remedy).at("capacity").at_entry("hosts", index))
    }

    fn of<'a>(&self, vm: &'a Vm) -> Option<&'a Quantity> {
        if self.name == LOAD { vm.load.as_ref() } else { lookup(&vm.demand, &self.name) }
    }

    /// Its number of dimensions.
    pub fn width(&self) -> usize {
        self.slots.unwrap_or(1)
    }

    /// How much of it one integer stands for.
    pub fn unit(&self) -> f64 {
        self.divisor as f64 / self.scale
    }

    pub fn list_dimensions(&self) -> impl Iterator<Item = Dimension> {
        let dimension = |slot| Dimension { resource: self.name.clone(), slot, unit: self.unit() };
        (0..self.width()).map(move |slot| dimension(self.slots.map(|_| slot)))
    }

    /// What a VM demands in each of its dimensions.
    pub fn demand(&self, vm: &Vm) -> impl Iterator<Item = i64> {
        let demand = self.of(vm);
        (0..self.width())
            .map(move |slot| demand.map_or(0, |d| self.round_down(d.at(slot)) / self.divisor))
    }

    pub fn capacity(&self, host: &Host) -> f64 {
        let name = if self.name == LOAD { CPU } else { &self.name };
        lookup(&host.capacity, name).copied().unwrap_or(0.0)
    }

    pub fn stated_limit(&self, host: &Host) -> f64 {
        self.capacity(host) * lookup(&host.limit, &self.name).unwrap_or(&1.0)
    }

    /// The most integers that fit in `room`.
    pub fn fitting(&self, room: f64) -> i64 {
        ((room * self.scale - NOISE).ceil() as i64 / self.divisor).min(self.total)
    }

    // Demands round down and room rounds up, so that no answer is lost and every bound holds.
    fn round_down(&self, demand: f64) -> i64 {
        ((demand * self.scale + NOISE) as i64).max(i64::from(demand > 0.0))
    }
}
