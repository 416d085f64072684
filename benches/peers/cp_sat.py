"""OR-Tools CP-SAT as an outside solver."""

import os

import driver
from linear import Model

PORTFOLIO = 8  # the workers that CP-SAT needs for its usual mix of searches
LARGE = 2000  # variables, from which a full presolve takes most of a short run


def workers(threads: int) -> int:
    """The whole portfolio, unless it would take more cores than the run was given."""
    has_affinity = hasattr(os, "sched_getaffinity")
    cores = len(os.sched_getaffinity(0)) if has_affinity else os.cpu_count() or 1
    return max(threads, PORTFOLIO) if threads >= cores else threads


def solve(model: Model, run: driver.Run, offer: driver.Offer) -> None:
    # Slow to import, so it waits until the greedy answer is out.
    from ortools.sat.python import cp_model

    class Listener(cp_model.CpSolverSolutionCallback):
        def on_solution_callback(self) -> None:
            offer(list(self.response_proto.solution))

    program = cp_model.CpModel()
    proto = program.proto
    for upper in model.uppers:
        proto.variables.add().domain.extend([0, upper])
    for terms, side, is_equality in model.rows:
        row = proto.constraints.add().linear
        row.vars.extend([variable for variable, _ in terms])
        row.coeffs.extend([weight for _, weight in terms])
        row.domain.extend([side if is_equality else cp_model.INT_MIN, side])
    priced = [variable for variable, cost in enumerate(model.costs) if cost]
    proto.floating_point_objective.vars.extend(priced)
    proto.floating_point_objective.coeffs.extend([model.costs[variable] for variable in priced])
    if model.has_start:
        proto.solution_hint.vars.extend(range(len(model.start)))
        proto.solution_hint.values.extend(model.start)

    solver = cp_model.CpSolver()
    solver.parameters.random_seed = run.seed
    solver.parameters.num_workers = workers(run.threads)
    solver.parameters.max_time_in_seconds = run.seconds_left()
    if len(model.uppers) > LARGE:
        solver.parameters.max_presolve_iterations = 1
        solver.parameters.cp_model_probing_level = 0
        solver.parameters.symmetry_level = 0
    if solver.solve(program, Listener()) == cp_model.MODEL_INVALID:
        raise ValueError(f"CP-SAT refuses the model: {solver.solution_info()}")


if __name__ == "__main__":
    driver.run_model_solver(solve)
