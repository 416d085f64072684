import json
import multiprocessing
import os
import pickle
import signal
import subprocess
import threading

import joblib
import pytest
import wattpack


def run_command(*arguments):
    return subprocess.run(["wattpack", *map(str, arguments)], capture_output=True, text=True)


def remove_seconds(document):
    return {key: value for key, value in document.items() if key != "seconds"}


@pytest.mark.parametrize(
    ("solver", "parameters", "threads"), [("auto", {}, 2), ("gso", {"population": 12}, 1)]
)
def test_solve_gives_the_solution_of_the_command(path, problem, solver, parameters, threads):
    options = [f"--param={key}={value}" for key, value in parameters.items()]
    options += ["--solver", solver, "--evaluations", 500, "--seed", 7, "--threads", threads]
    expected = json.loads(run_command("solve", path, "--json", *options).stdout)
    solution = wattpack.solve(
        problem, solver, parameters=parameters, evaluations=500, seed=7, threads=threads
    )
    assert remove_seconds(solution.to_dict()) == remove_seconds(expected)


def test_command_has_its_exit_statuses(instances):
    assert run_command("--version").stdout.split() == ["wattpack", wattpack.__version__]
    assert run_command("solve", instances / "missing.json").returncode == 2


def test_solutions_survive_pickle_and_files(problem, tmp_path):
    solution = wattpack.solve(problem, evaluations=200)
    assert pickle.loads(pickle.dumps(solution)).to_dict() == solution.to_dict()
    solution.write(tmp_path / "plan.json")
    assert problem.read_solution(tmp_path / "plan.json").to_dict() == solution.to_dict()
    assert wattpack.check(problem, tmp_path / "plan.json").objective == solution.objective
    assert solution.status in str(solution)
    assert solution._repr_html_().startswith("<iframe")


def test_infeasible_problem_has_reasons_and_no_assignment():
    solution = wattpack.solve(wattpack.Problem.from_demands([[9]], [[4]]))
    for copy in (solution, pickle.loads(pickle.dumps(solution))):
        assert (copy.status, copy.objective, copy.assignment) == ("infeasible", None, {})
        assert copy.reasons
        assert copy.indices.tolist() == [-1]


def test_check_finds_an_overload():
    problem = wattpack.Problem.from_demands([[3], [3]], [[4], [4]])
    audit = wattpack.check(problem, {"assignment": {"0": "0", "1": "0"}})
    assert not audit
    assert "over its limit of cpu" in audit.violations[0]


def test_warm_start_is_kept(mapping):
    good = wattpack.solve(mapping, evaluations=3_000)
    assert wattpack.solve(mapping, "random", evaluations=5, start=good).objective == good.objective


def test_callback_runs_in_the_calling_thread_and_can_end_the_run(mapping):
    threads = set()

    def stop_at_first_answer(progress):
        threads.add(threading.current_thread())
        return progress.best is not None

    solution = wattpack.solve(mapping, time_limit=600, callback=stop_at_first_answer)
    assert (solution.stop, solution.is_feasible) == ("cancelled", True)
    assert threads == {threading.current_thread()}


def test_exception_of_a_callback_ends_the_run(mapping):
    with pytest.raises(ZeroDivisionError):
        wattpack.solve(mapping, time_limit=600, callback=lambda progress: 1 / 0)


def test_ctrl_c_raises_with_the_best_solution(mapping):
    # The timer can fire only if the search has released the GIL.
    # In a background job, Python starts with SIGINT ignored.
    signal.signal(signal.SIGINT, signal.default_int_handler)
    threading.Timer(0.3, os.kill, (os.getpid(), signal.SIGINT)).start()
    with pytest.raises(KeyboardInterrupt) as caught:
        wattpack.solve(mapping, time_limit=600)
    assert wattpack.check(mapping, caught.value.solution).valid


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"solver": "gsoo"}, "`gso`"),
        ({"solver": "gso", "parameters": {"populaton": 5}}, "`population`"),
        ({"threads": 0}, "`threads`"),
        ({"time_limit": -1}, "`time_limit`"),
        ({"evaluations": -1}, "`evaluations`"),
        ({"start": [0]}, "`start`"),
        ({"start": [99] * 200}, "item 0"),
    ],
)
def test_bad_arguments_raise_value_errors(mapping, arguments, message):
    with pytest.raises(ValueError, match=message):
        wattpack.solve(mapping, **arguments)


def test_front_has_valid_points(instances):
    problem = wattpack.read(instances / "running.json")
    front = wattpack.front(problem, points=4, evaluations=8_000)
    assert 2 <= len(front.points) <= 4
    assert all(wattpack.check(problem, point) for point in front.points)
    assert 0 < front.hypervolume <= front.hypervolume_bound
    copy = pickle.loads(pickle.dumps(front))
    assert copy.points[0].to_dict() == front.points[0].to_dict()


def compute_objective(problem, seed):
    return wattpack.solve(problem, evaluations=300, seed=seed, threads=2).objective


def test_worker_processes_give_the_same_results(mapping):
    arguments = [(mapping, seed) for seed in (1, 2)]
    expected = [compute_objective(*pair) for pair in arguments]
    assert (
        joblib.Parallel(2)(joblib.delayed(compute_objective)(*it) for it in arguments) == expected
    )
    # A forked child inherits thread pools that have no threads.
    with multiprocessing.get_context("fork").Pool(1) as pool:
        assert pool.starmap_async(compute_objective, arguments).get(timeout=120) == expected


def test_list_solvers_describes_parameters(mapping):
    gso = next(entry for entry in wattpack.list_solvers(mapping) if entry["name"] == "gso")
    assert "population" in [parameter["name"] for parameter in gso["parameters"]]
