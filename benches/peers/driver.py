"""The command line that all peers share: start greedily, print each better answer, end in time."""

import argparse
import contextlib
import gc
import json
import math
import multiprocessing
import sys
import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from multiprocessing.connection import Connection
from pathlib import Path

import instance
from linear import Json, Model
from mapping import Mapping
from placement import Placement

FREE_SECONDS = 1.0  # of reading and model building, not charged to the solver
GRACE_SECONDS = 1.2  # past the limit, after which a solver that overruns is abandoned


@dataclass(frozen=True)
class Run:
    """What a search is given beside the problem."""

    seed: int
    threads: int
    deadline: float
    seconds: float
    send_answer: Callable[[Json], None]

    def seconds_left(self) -> float:
        return max(0.0, min(self.seconds, self.deadline - time.monotonic()))


Problem = Placement | Mapping
Search = Callable[[Problem, Run], None]
Offer = Callable[[Sequence[float]], None]


def run_model_solver(solve: Callable[[Model, Run, Offer], None]) -> None:
    """Runs a back end for the mixed-integer model, which offers the values of its variables."""

    def search(problem: Problem, run: Run) -> None:
        if isinstance(problem, Placement) and problem.fleet.objective != "power":
            sys.exit(f"the objective `{problem.fleet.objective}` is not modelled; use Rebalancer")
        model, decode = problem.formulate()
        best = model.cost(model.start) if model.has_start else math.inf

        def offer(values: Sequence[float]) -> None:
            nonlocal best
            if (cost := model.cost(values)) < best and (answer := decode(values)) is not None:
                best = cost
                run.send_answer(answer)

        solve(model, run, offer)

    main(search)


def main(search: Search, grace_seconds: float = GRACE_SECONDS) -> None:
    began = time.monotonic() - time.process_time()  # the imports count too
    parser = argparse.ArgumentParser(description="Solve a placement, redistribution or mapping.")
    parser.add_argument("instance", type=Path, help="an instance in native JSON")
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--seconds", type=float, default=10.0)
    parser.add_argument("--threads", type=int, default=1)
    options = parser.parse_args()
    if not 0 <= options.seconds < math.inf or options.threads < 1:
        parser.error("--seconds must be 0 or more, and --threads 1 or more")

    try:
        data = instance.read(options.instance)
    except (OSError, ValueError, instance.Unsupported) as error:
        parser.exit(2, f"{options.instance}: {error}\n")

    # A solver may overrun while it holds the interpreter's lock, so only a process can be stopped.
    context = multiprocessing.get_context("fork")
    answers, sender = context.Pipe(duplex=False)
    end = began + options.seconds
    worker = context.Process(target=_work, args=(search, data, options, end, sender))
    worker.start()
    sender.close()
    try:
        answered = _relay(answers, end + grace_seconds)
    finally:
        worker.kill()
    if not answered:
        sys.exit("no feasible answer was found")


def _relay(answers: Connection, until: float) -> bool:
    """Print what arrives until the worker ends or time is up. True if anything did."""
    answered = False
    with contextlib.suppress(EOFError):
        while (left := until - time.monotonic()) > 0 and answers.poll(left):
            print(json.dumps(answers.recv()), flush=True)
            answered = True
    return answered


def _work(
    search: Search, data: Json, options: argparse.Namespace, end: float, answers: Connection
) -> None:
    gc.disable()  # a model is millions of small tuples, none of them garbage
    problem = Mapping(data) if data["problem"] == "mapping" else Placement(data)
    if (greedy := problem.greedy_answer()) is not None:
        answers.send(greedy)
    seed = options.seed % 2**31
    search(problem, Run(seed, options.threads, end + FREE_SECONDS, options.seconds, answers.send))
