use good_lp::{Expression, ProblemVariables, Solver, SolverModel, variable};

use super::task::Task;
use crate::math::linear::{Relation, Term};

/// The task's model for one of `good_lp`'s solvers, with the variables in the same order.
pub(super) fn translate<S: Solver>(task: &Task, solver: S) -> S::Model {
    let (model, mut variables) = (&task.job.model, ProblemVariables::new());
    let handles: Vec<_> = (model.variables.iter())
        .map(|ours| {
            let theirs = variable().min(ours.lower).max(ours.upper);
            variables.add(match (ours.is_whole(), task.job.ceiling) {
                (true, Some(_)) => theirs.integer().initial(ours.start),
                (true, None) => theirs.integer(),
                (false, _) => theirs,
            })
        })
        .collect();
    let sum = |terms: &[Term]| {
        let mut sum = Expression::with_capacity(terms.len());
        // Most variables of a restricted model are fixed at 0.
        let live = terms.iter().filter(|&&(var, _)| model.variables[var].upper > 0.0);
        live.for_each(|&(var, factor)| sum.add_mul(factor, handles[var]));
        sum
    };
    let costs: Vec<_> = model.variables.iter().map(|v| v.cost * task.scale).enumerate().collect();
    let mut translated = variables.minimise(sum(&costs)).using(solver);
    for row in model.rows() {
        translated.add_constraint(match row.relation {
            Relation::AtMost => sum(&row.terms).leq(row.side),
            Relation::Equal => sum(&row.terms).eq(row.side),
            Relation::AtLeast => sum(&row.terms).geq(row.side),
        });
    }
    translated
}
