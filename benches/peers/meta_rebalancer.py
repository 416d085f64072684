"""Meta's Rebalancer as an outside solver, with its local search."""

import importlib.util
import math
import os
import sys
import time
from collections.abc import Callable
from functools import partial
from itertools import cycle

import numpy as np

import driver
from linear import Integers, Json
from mapping import Mapping
from placement import Placement
from rebalancer_fleet import GOALS, build_fleet_model
from rebalancer_model import CONTAINER, RebalancerModel, create_limit
from schedules import loads

SHIFT_MOVE: Json = {"singleFastMoveTypeSpec": {}}
SWAP_MOVE: Json = {"swapMoveTypeSpec": {"greedyOnSrc": True, "greedyOnDst": True}}
CONTAINER_SWAP_MOVE: Json = {"swapFullContainersMoveTypeSpec": {}}
# Rebalancer answers only when it ends, so it gets nearly all of a suite's default `grace`.
GRACE_SECONDS = 1.8
# Rebalancer takes whole seconds, so a search with less time left than this would overrun by more.
MIN_SEARCH_SECONDS = 0.5

BuildModel = Callable[[Integers], RebalancerModel]


def build_mapping_model(problem: Mapping, start: Integers, smoothing: float) -> RebalancerModel:
    """`smoothing`, from 0 to 1, is the share of the makespan's weight on the squared loads."""
    allowed = np.isfinite(problem.times)
    model = RebalancerModel(start, allowed)
    makespan = max(loads(problem.times, start).max(), 1)
    times = model.add_dimension(np.where(allowed, problem.times, 0) / makespan)
    fields = {"scope": CONTAINER, "dimension": times}
    if math.isfinite(problem.deadline):
        limit = create_limit(problem.deadline / makespan)
        model.add_constraint("capacitySpec", limit=limit, **fields)
    on = problem.always_on | (np.bincount(start, minlength=len(problem.vms)) > 0)
    idle_rate = problem.idle_rates[on].sum()
    model.add_linear_cost(times, problem.busy_rates)
    if not problem.always_on.all():
        model.add_fixed_cost(np.where(problem.always_on, 0, problem.idle_rates))
    max_weight = idle_rate * (1 - smoothing)
    model.add_goal("minimizeNthLargestUtilizationSpec", max_weight, n=0, **fields)
    if smoothing:
        model.add_goal("minimizeSquaresSpec", idle_rate * smoothing / 2, **fields)
    return model


def list_formulations(problem: driver.Problem) -> list[BuildModel]:
    if isinstance(problem, Mapping):
        return [partial(build_mapping_model, problem, smoothing=share) for share in (0.0, 0.5)]
    goals = GOALS[problem.fleet.objective]
    return [partial(build_fleet_model, problem.fleet, add_goals=add) for add in goals]


def list_move_types(problem: driver.Problem) -> list[Json]:
    """Exchanging two hosts' contents moves load to the cheaper one, but costs many migrations."""
    if (
        isinstance(problem, Mapping)
        or problem.fleet.objective == "balance"
        or (problem.fleet.migration.origins >= 0).any()
    ):
        return [SHIFT_MOVE, SWAP_MOVE]
    return [CONTAINER_SWAP_MOVE, SHIFT_MOVE, SWAP_MOVE]


def choose_start(problem: driver.Problem) -> Integers:
    """Returns the greedy answer, or else an assignment for Rebalancer to repair."""
    if isinstance(problem, Mapping):
        return problem.times.argmin(axis=1) if problem.greedy is None else problem.greedy
    fleet = problem.fleet
    # A packed start is the worst one for this objective.
    is_balancing = fleet.objective == "balance" and (fleet.migration.origins < 0).all()
    if is_balancing and fleet.is_feasible(distributed := _distribute_vms(problem)):
        return distributed
    return problem.greedy.placed if problem.greedy else _distribute_vms(problem)


def _distribute_vms(problem: Placement) -> Integers:
    placed = problem.fleet.migration.origins.copy()
    for vm in np.flatnonzero(placed < 0):
        hosts = np.flatnonzero(problem.fleet.allowed[vm])
        placed[vm] = hosts[vm % len(hosts)] if hosts.size else 0
    return placed


def search(problem: driver.Problem, run: driver.Run) -> None:
    """Runs the formulations in turn, each from the best assignment, until none improves on it."""
    if hasattr(os, "sched_setaffinity"):
        # Rebalancer starts a thread for each core that it may use.
        os.sched_setaffinity(0, sorted(os.sched_getaffinity(0))[: run.threads])
    formulations = list_formulations(problem)
    best = choose_start(problem)
    best_cost, _ = problem.evaluate_assignment(best)
    search_seconds = 0.0
    failure_count = 0
    for index, build_model in enumerate(cycle(formulations)):
        seconds = min(run.seconds - search_seconds, run.seconds_left())
        if index and seconds < MIN_SEARCH_SECONDS:
            return
        model = build_model(best)
        began = time.monotonic()
        placed = model.solve(
            list_move_types(problem), (run.seed + index) % 2**31, max(round(seconds), 1)
        )
        search_seconds += time.monotonic() - began
        cost, answer = problem.evaluate_assignment(placed)
        failure_count += 1
        if cost < best_cost:
            run.send_answer(answer)
            failure_count = 0
        if cost <= best_cost:
            best, best_cost = placed, cost
        if failure_count == len(formulations):
            return


if __name__ == "__main__":
    if importlib.util.find_spec("rebalancer") is None:
        sys.exit("`rebalancer` is not installed; install requirements.txt with Python 3.12")
    driver.main(search, GRACE_SECONDS)
