/// A part of a CPU, in hundredths of a percent.
pub type Share = usize;

/// The whole CPU.
pub const FULL: Share = 10_000;

/// Power that rises in steps with utilisation, on top of an idle draw.
#[derive(Clone, Debug, PartialEq)]
pub struct StepTable {
    idle: f64,
    steps: Vec<(Share, f64)>,
    /// The watts on top of idle at every share.
    extras: Vec<f64>,
}

impl StepTable {
    /// A table whose `steps` each give the watts on top of `idle` up to a share, that share
    /// included. The shares rise to [`FULL`].
    pub fn new(idle: f64, steps: Vec<(Share, f64)>) -> Self {
        let mut extras = vec![0.0];
        steps.iter().for_each(|&(up_to, watts)| extras.resize(up_to + 1, watts));
        Self { idle, steps, extras }
    }

    /// The watts with no load.
    pub fn idle(&self) -> f64 {
        self.idle
    }

    /// The top of each step, with its watts on top of idle.
    pub fn steps(&self) -> &[(Share, f64)] {
        &self.steps
    }

    /// The watts on top of idle at a `load`, which counts as full above that.
    #[inline]
    pub fn extra(&self, load: Share) -> f64 {
        self.extras[load.min(self.extras.len() - 1)]
    }

    /// The fewest watts for each unit of share, if a VM with a load is also charged a `rent`.
    pub fn least_rate(&self, rent: f64) -> f64 {
        let rates = self.steps.iter().map(|&(up_to, watts)| (watts + rent) / up_to as f64);
        rates.fold(f64::INFINITY, f64::min)
    }

    /// The watts at full load.
    pub fn peak(&self) -> f64 {
        self.idle + self.extra(FULL)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_step_includes_its_top() {
        let table = StepTable::new(7.0, vec![(2_000, 1.0), (FULL, 3.0)]);
        let extras = [0, 1, 2_000, 2_001, FULL, 2 * FULL].map(|load| table.extra(load));
        assert_eq!(extras, [0.0, 1.0, 1.0, 3.0, 3.0, 3.0]);
    }
}
