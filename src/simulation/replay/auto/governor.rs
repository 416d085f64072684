//! Sets the price of overload, so that its share of host time comes out at a target.

use crate::simulation::replay::View;

/// The first price, and its range, as multiples of an average host's peak power.
const FIRST_PRICE: f64 = 1.2;
const PRICES: [f64; 2] = [0.35, 100.0];
/// By how much the log of the price rises in a tick with twice the target. A higher gain
/// overreacts to a burst, and then keeps too many hosts on for hours.
const GAIN: f64 = 0.02;

#[derive(Clone, Debug)]
pub(super) struct Governor {
    price: f64,
}

impl Default for Governor {
    fn default() -> Self {
        Self { price: FIRST_PRICE }
    }
}

impl Governor {
    /// The price for this tick, after the overload of the last.
    pub fn price(&mut self, view: &View, target: f64) -> f64 {
        let mut demands = vec![None; view.datacentre.hosts.len()];
        for (vm, &host) in view.layout.host_of().iter().enumerate() {
            let (sums, cpu) = (demands[host].get_or_insert([0.0; 2]), view.datacentre.vms[vm].cpu);
            sums.iter_mut()
                .zip(view.histories[vm].iter().rev())
                .for_each(|(sum, share)| *sum += share * cpu);
        }
        let hosts = demands.iter().zip(&view.datacentre.hosts);
        let shares: Vec<_> =
            hosts.filter_map(|(ends, host)| Some(host.overload((*ends)?))).collect();
        let share = shares.iter().sum::<f64>() / shares.len().max(1) as f64;
        self.price =
            (self.price * libm::exp(GAIN * (share / target - 1.0))).clamp(PRICES[0], PRICES[1]);
        self.price
    }
}
