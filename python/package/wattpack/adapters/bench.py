"""Makes a script an outside solver of `wattpack bench`."""

import argparse
import json
import time
from collections.abc import Callable

from ..problem import read
from .evaluator import Evaluator

# The least time between two lines of the convergence trace, as a share of the time so far.
_TRACE_SPACING = 0.2


def run_entrant(search: Callable[[Evaluator, int], object]) -> None:
    """Calls `search` with an evaluator and a seed, and prints its improving answers.

    The script's arguments are `{instance} {seed} {evaluations} {seconds}`. The evaluator enforces
    the last two, and counts the evaluations that the leaderboard shows.
    """
    parser = argparse.ArgumentParser()
    parser.add_argument("instance")
    parser.add_argument("seed", type=int)
    parser.add_argument("evaluations", type=int)
    parser.add_argument("seconds", type=float, nargs="?")
    arguments = parser.parse_args()
    start_time = next_trace_time = time.monotonic()

    def print_best(evaluator: Evaluator) -> None:
        answer = evaluator.decode_best().to_dict()
        print(json.dumps({**answer, "evaluations": evaluator.evaluation_count}), flush=True)

    def trace_improvement(evaluator: Evaluator) -> None:
        nonlocal next_trace_time
        if evaluator.best_violation == 0 and time.monotonic() >= next_trace_time:
            print_best(evaluator)
            now = time.monotonic()
            next_trace_time = now + _TRACE_SPACING * (now - start_time)

    # The clock of `wattpack bench` also covers starting Python and the imports.
    time_limit = None if arguments.seconds is None else arguments.seconds - time.process_time()
    problem = read(arguments.instance)
    evaluator = Evaluator(problem, arguments.evaluations, time_limit, trace_improvement)
    search(evaluator, arguments.seed)
    print_best(evaluator)
