//! Random fleets that mix every rule and are feasible by construction.
//!
//! A solution is built first, and then rules that it keeps. The seed also selects which features a
//! fleet has, and how dense each kind of rule is.

mod packing;
mod rules;
mod start;
mod topology;

use rand::{RngExt, SeedableRng};

use super::placement::{Fleet, Layout, Placement};
use super::redistribution::Plan;
use super::{Invalid, limits};
use crate::engine::{Bin, Random};

/// The parameters of a planted fleet.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Recipe {
    /// The number of VMs.
    pub vm_count: usize,
    /// The approximate share of the scarcest resource that is allocated, from 0.05 to 0.95. By
    /// default the seed selects one from 0.3 to 0.9.
    pub fill: Option<f64>,
}

/// A fleet, and a feasible solution that need not be optimal.
#[derive(Clone, Debug)]
pub struct Planted<S> {
    /// The instance.
    pub fleet: Fleet,
    /// The solution around which it was built.
    pub solution: S,
}

/// A placement, the same for the same `recipe` and `seed`.
pub fn generate_placement(recipe: Recipe, seed: u64) -> Result<Planted<Layout>, Invalid> {
    let (fleet, assignment) = plant_fleet(recipe, false, &mut Random::seed_from_u64(seed))?;
    let solution = Layout::finished(&Placement::new(&fleet)?, assignment);
    Ok(Planted { fleet, solution })
}

/// A running fleet, which may start with violations, the same for the same `recipe` and `seed`.
pub fn generate_redistribution(recipe: Recipe, seed: u64) -> Result<Planted<Plan>, Invalid> {
    let mut random = Random::seed_from_u64(seed);
    let (mut fleet, assignment) = plant_fleet(recipe, true, &mut random)?;
    let solution = start::add_start(&mut fleet, &assignment, &mut random)?;
    Ok(Planted { fleet, solution })
}

fn plant_fleet(
    recipe: Recipe,
    is_running: bool,
    random: &mut Random,
) -> Result<(Fleet, Vec<Bin>), Invalid> {
    Invalid::unless_within(recipe.vm_count, limits::ITEMS, "VMs")?;
    let default_fill = random.random_range(0.3..=0.9);
    let fill = recipe.fill.unwrap_or(default_fill);
    if !(0.05..=0.95).contains(&fill) {
        return Err(Invalid::new(format!("`fill` is {fill}"), "give a share from 0.05 to 0.95"));
    }
    let (mut fleet, assignment) = packing::pack_fleet(recipe.vm_count, fill, is_running, random);
    let topology = topology::Topology::assign(&mut fleet, &assignment, random);
    rules::add_rules(&mut fleet, &topology, random);
    Ok((fleet, assignment))
}
