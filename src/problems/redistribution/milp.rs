//! Redistribution as a linear model: its placement's, in Wh. The model has one move for each VM
//! that leaves its host and knows nothing of their order, so its optimum may be out of reach.

use super::model::Redistribution;
use crate::math::linear::{Formulation, Linear, Request, TooLarge};

impl Linear for Redistribution {
    fn formulate(&self, request: &Request) -> Result<Formulation<'_>, TooLarge> {
        let per_watt = self.over_horizon(1.0);
        let ceiling = request.ceiling.map(|energy| energy / per_watt);
        let mut formulation = self.placement().formulate(&Request { ceiling, ..*request })?;
        formulation.model.variables.iter_mut().for_each(|variable| variable.cost *= per_watt);
        Ok(formulation)
    }
}
