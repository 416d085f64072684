import pickle

import numpy as np
import pandas as pd
import pytest
import wattpack
from wattpack import InputError, Problem

TIMES = [[1, 4], [2, 3], [5, np.inf]]


def test_evaluate_gives_known_makespans_and_violations():
    objectives, violations = Problem.from_times(TIMES).evaluate([[0, 0, 0], [1, 1, 0], [0, 0, 1]])
    assert objectives[:2] == pytest.approx([8, 7])
    assert violations.tolist() == [0, 0, 1]


def test_evaluate_gives_known_watts_and_energy():
    placement = Problem.from_demands([[4], [4]], [[8], [6]], [[100, 200], [30, 90]])
    objectives, violations = placement.evaluate([[0, 0], [0, 1], [1, 1]])
    assert objectives[:2] == pytest.approx([200, 220])
    assert (violations > 0).tolist() == [False, False, True]
    mapping = Problem.from_times([[3600, 7200]], power=[[10, 50], [5, 20]])
    assert mapping.evaluate([[0], [1]])[0] == pytest.approx([50, 40])


def test_evaluate_agrees_with_the_check(problem):
    solution = wattpack.solve(problem, "best-fit")
    objectives, violations = problem.evaluate([solution.indices])
    decoded = problem.decode(solution.indices)
    assert wattpack.check(problem, decoded).valid
    assert objectives[0] == pytest.approx(decoded.objective, rel=1e-5)
    assert violations[0] == 0


@pytest.mark.parametrize("objective", ["hosts", "balance", "migrations"])
def test_evaluate_follows_the_objective(instances, objective):
    problem = wattpack.read(instances / "running.json", objective=objective)
    solution = wattpack.solve(problem, evaluations=2_000)
    assert problem.evaluate([solution.indices])[0][0] == pytest.approx(solution.objective)


def test_evaluate_sees_failover():
    problem = Problem.from_demands([[6], [6]], [[10], [10]], survive_host_loss=True)
    assert problem.evaluate([[0, 1]])[1][0] > 0


@pytest.mark.parametrize("dtype", ["i1", "u1", "i2", "u2", "i4", "u4", "i8", "u8", ">i4", ">i8"])
def test_evaluate_takes_every_integer_type_and_layout(mapping, dtype):
    population = np.random.default_rng(2).integers(12, size=(1_400, 200))
    expected = np.concatenate([mapping.evaluate(rows)[0] for rows in np.split(population, 200)])
    typed = population.astype(dtype)
    assert np.array_equal(mapping.evaluate(typed)[0], expected)
    assert np.array_equal(mapping.evaluate(np.asfortranarray(typed))[0], expected)
    assert np.array_equal(mapping.evaluate(typed[::-2])[0], expected[::-2])


@pytest.mark.parametrize(
    ("population", "error", "message"),
    [
        ([[0, 0]], InputError, r"shape \(1, 2\); give \(members, 3\)"),
        ([0, 0, 0], InputError, "shape"),
        ([[0.0, 1.0, 0.0]], TypeError, "float64"),
        ([[True, False, True]], TypeError, "bool"),
        ([[0, 0, 0], [0, 2, 0]], InputError, "row 1 .* item 1 has the bin index 2"),
        ([[0, 0, -1]], InputError, "bin index -1"),
        (np.array([[0, 0, -1]], "i1"), InputError, "bin index -1"),
    ],
)
def test_evaluate_refuses_bad_input_without_counting_it(population, error, message):
    problem = Problem.from_times(TIMES)
    with pytest.raises(error, match=message):
        problem.evaluate(population)
    assert problem.evaluation_count == 0


def test_evaluate_enforces_its_limit():
    problem = Problem.from_times(TIMES)
    problem.evaluation_limit = 5
    assert problem.evaluate(np.zeros((0, 3), int))[0].shape == (0,)
    problem.evaluate(np.zeros((3, 3), int))
    with pytest.raises(wattpack.BudgetExhausted):
        problem.evaluate(np.zeros((3, 3), int))
    problem.evaluate(np.zeros((2, 3), int))
    assert problem.evaluation_count == 5


def test_start_and_repair_are_feasible(problem):
    crowded = np.zeros(problem.item_count, int)
    population = [problem.build_start(), problem.repair(crowded)]
    assert problem.evaluate(population)[1].tolist() == [0, 0]


def test_decode_plans_waves(instances):
    problem = wattpack.read(instances / "running.json")
    solution = wattpack.solve(problem, evaluations=2_000)
    decoded = problem.decode(solution.indices)
    assert decoded.waves
    assert decoded.assignment == solution.assignment
    with pytest.raises(InputError, match="bin index -1"):
        problem.decode(np.full(problem.item_count, -1))


def test_data_frames_give_the_same_problem_as_dicts():
    hosts = [{"id": "h", "count": 2, "capacity": {"cpu": 8, "memory": 32}, "power": [90, 200]}]
    vms = [{"id": "a", "count": 3, "demand": {"cpu": 2}}, {"id": "b", "demand": {"memory": 20}}]
    frames = {"hosts": pd.json_normalize(hosts), "vms": pd.json_normalize(vms).set_index("id")}
    expected = Problem.from_dict({"problem": "placement", "hosts": hosts, "vms": vms})
    assert Problem.from_dict({"problem": "placement", **frames}).to_dict() == expected.to_dict()
    assert expected.item_ids == ("a-1", "a-2", "a-3", "b")
    assert expected.bin_ids == ("h-1", "h-2")


def test_matrices_take_their_labels_from_data_frames():
    demands = pd.DataFrame({"cpu": [2], "gpu": [1]}, index=["train"])
    capacities = pd.DataFrame({"gpu": [0, 1], "cpu": [8, 4]}, index=["plain", "large"])
    assert wattpack.solve(Problem.from_demands(demands, capacities)).assignment == {
        "train": "large"
    }


def test_errors_have_the_messages_of_the_command(tmp_path):
    path = tmp_path / "bad.json"
    path.write_text('{"format": 1, "problem": "placement", "hots": []}')
    with pytest.raises(InputError, match=r"bad.json:1:\d+: .*`hosts`"):
        wattpack.read(path)
    with pytest.raises(InputError, match="cannot read the file"):
        wattpack.read(tmp_path / "missing.json")
    with pytest.raises(InputError, match="finite"):
        Problem.from_times([[np.nan]])


def test_pickle_keeps_adjustments_and_counts(instances):
    problem = wattpack.read(instances / "running.json", max_moves=3, horizon=7_200)
    problem.evaluate([problem.build_start()])
    copy = pickle.loads(pickle.dumps(problem))
    assert copy.evaluation_count == 1
    assert copy.to_dict() == problem.to_dict()
    solution = wattpack.solve(copy, evaluations=100)
    assert solution.to_dict()["what_if"] == {"max_moves": 3, "horizon": 7_200}
