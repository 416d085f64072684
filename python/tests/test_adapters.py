import subprocess
from pathlib import Path

import numpy as np
import pytest
import wattpack
from mealpy import PSO
from pymoo.algorithms.soo.nonconvex.ga import GA
from wattpack.adapters import Evaluator, mealpy, pymoo

SEARCHES = {
    "pymoo": lambda problem, evaluations: pymoo.minimize(problem, GA(pop_size=20), evaluations),
    "mealpy": lambda problem, evaluations: mealpy.minimize(
        problem, PSO.OriginalPSO(epoch=100, pop_size=20), evaluations
    ),
}


@pytest.mark.parametrize("library", SEARCHES)
def test_adapter_finds_a_tiny_optimum_within_its_budget(library):
    problem = wattpack.Problem.from_demands([[6], [5], [4], [5]], [[10]] * 3)
    solution = SEARCHES[library](problem, 333)
    assert (solution.is_feasible, solution.objective) == (True, 2)
    assert problem.evaluation_count == 333


@pytest.mark.parametrize("library", SEARCHES)
def test_adapter_runs_on_every_problem(library, problem):
    solution = SEARCHES[library](problem, 50)
    assert wattpack.check(problem, solution).valid == solution.is_feasible
    assert problem.evaluation_count == 50


def test_evaluator_prefers_a_feasible_position():
    evaluator = Evaluator(wattpack.Problem.from_demands([[6], [6]], [[10]] * 2))
    evaluator.evaluate(np.array([[0.2, 0.9], [-3.0, 2.0]]))
    assert evaluator.best.tolist() == [0, 1]


def test_entrant_enters_a_campaign_whose_log_loads(tmp_path):
    suite = Path(__file__).parents[1] / "examples" / "suite.toml"
    subprocess.run(["wattpack", "bench", suite, "--out", tmp_path], check=True, capture_output=True)
    runs = wattpack.read_runs(tmp_path).set_index("entrant")
    assert runs.loc["grey-wolf", "end"] == "feasible"
    assert runs.loc["grey-wolf", "evaluations"] == 2_000
    assert runs.loc["gso", "objective"] < runs.loc["grey-wolf", "objective"]
