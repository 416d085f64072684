"""HiGHS as an outside solver."""

import highspy
import numpy as np

import driver
from linear import Model


def program(model: Model) -> highspy.HighsLp:
    lp = highspy.HighsLp()
    lp.num_col_, lp.num_row_ = len(model.uppers), len(model.rows)
    lp.col_cost_ = np.array(model.costs)
    lp.col_lower_ = [0.0] * lp.num_col_
    lp.col_upper_ = [float(upper) for upper in model.uppers]
    kinds = (highspy.HighsVarType.kContinuous, highspy.HighsVarType.kInteger)
    lp.integrality_ = [kinds[integral] for integral in model.integral]
    lp.row_lower_ = [side if is_equality else -np.inf for _, side, is_equality in model.rows]
    lp.row_upper_ = [side for _, side, _ in model.rows]
    rows = [terms for terms, _, _ in model.rows]
    lp.a_matrix_.format_ = highspy.MatrixFormat.kRowwise
    lp.a_matrix_.start_ = np.cumsum([0, *map(len, rows)]).tolist()
    lp.a_matrix_.index_ = [variable for terms in rows for variable, _ in terms]
    lp.a_matrix_.value_ = [weight for terms in rows for _, weight in terms]
    return lp


def solve(model: Model, run: driver.Run, offer: driver.Offer) -> None:
    solver = highspy.Highs()  # type: ignore[no-untyped-call]
    solver.setOptionValue("output_flag", False)
    solver.setOptionValue("random_seed", run.seed)
    solver.setOptionValue("threads", run.threads)
    solver.setOptionValue("mip_rel_gap", 0.0)
    if solver.passModel(program(model)) == highspy.HighsStatus.kError:
        raise ValueError("HiGHS refuses the model")
    if model.has_start:
        start = highspy.HighsSolution()
        start.col_value = [float(value) for value in model.start]
        solver.setSolution(start)
    solver.cbMipImprovingSolution.subscribe(lambda event: offer(list(event.data_out.mip_solution)))
    solver.setOptionValue("time_limit", run.seconds_left())
    solver.run()
    if solver.getInfo().primal_solution_status == highspy.kSolutionStatusFeasible:
        offer(solver.getSolution().col_value)


if __name__ == "__main__":
    driver.run_model_solver(solve)
