use crate::problems::{Invalid, limits};

/// What front to compute. The budget, the seed and the threads are in the
/// [`Settings`](crate::Settings).
#[derive(Clone, Debug, PartialEq)]
pub struct FrontOptions {
    /// The maximum number of points, from 2 to [`limits::FRONT_POINTS`]. Default 10.
    pub point_count: usize,
    /// The name of the solver for every point. Default `auto`.
    pub solver: String,
    /// The keys and values of its parameters.
    pub parameters: Vec<(String, String)>,
    /// The reference point of the hypervolume: a trade-off and an objective, both above 0. The
    /// default depends on the instance alone.
    pub reference: Option<[f64; 2]>,
}

impl Default for FrontOptions {
    fn default() -> Self {
        Self { point_count: 10, solver: "auto".to_owned(), parameters: Vec::new(), reference: None }
    }
}

impl FrontOptions {
    pub(crate) fn validate(&self) -> Result<(), Invalid> {
        if !(2..=limits::FRONT_POINTS).contains(&self.point_count) {
            let cause = format!("the number of points is {}", self.point_count);
            return Err(Invalid::new(cause, format!("give 2 to {}", limits::FRONT_POINTS)));
        }
        match self.reference {
            Some([x, y]) if ![x, y].iter().all(|value| value.is_finite() && *value > 0.0) => {
                let cause = format!("the reference point is {x},{y}");
                Err(Invalid::new(cause, "give two finite numbers above 0"))
            }
            _ => Ok(()),
        }
    }
}
