"""Times `Problem.evaluate` beside vectorised NumPy, and what `solve` adds to the library."""

import statistics
import time
import timeit
from collections.abc import Callable
from functools import partial

import numpy as np
import wattpack
from numpy.typing import NDArray

MEMBER_COUNT = 1_000
Floats = NDArray[np.float64]
Indices = NDArray[np.int64]


def sum_by_bin(population: Indices, weights: Floats, bin_count: int) -> Floats:
    offsets = np.arange(len(population))[:, np.newaxis] * bin_count
    sums = np.bincount((population + offsets).ravel(), weights.ravel(), offsets.size * bin_count)
    return np.asarray(sums, np.float64).reshape(-1, bin_count)


def compute_makespans(times: Floats, population: Indices) -> Floats:
    weights = times[np.arange(len(times)), population]
    return np.asarray(sum_by_bin(population, weights, times.shape[1]).max(axis=1))


def compute_watts(
    demands: Floats, capacities: Floats, curve: Floats, population: Indices
) -> Floats:
    """For hosts that share one power curve. It also sums the overload, as `evaluate` does."""
    weights = [np.broadcast_to(column, population.shape) for column in demands.T]
    used = np.stack([sum_by_bin(population, it, len(capacities)) for it in weights], axis=-1)
    np.maximum(used - capacities, 0).sum(axis=(1, 2))
    shares = used[..., 0] / capacities[:, 0]
    watts = np.interp(shares, np.linspace(0, 1, len(curve)), curve)
    return np.asarray(np.where(shares > 0, watts, 0).sum(axis=1))


def measure_microseconds(call: Callable[[], object]) -> float:
    return statistics.median(timeit.repeat(call, number=1, repeat=60)) * 1e6


def compare(name: str, problem: wattpack.Problem, baseline: Callable[[Indices], Floats]) -> None:
    shape = MEMBER_COUNT, problem.item_count
    population = np.random.default_rng(1).integers(problem.bin_count, size=shape)
    np.testing.assert_allclose(problem.evaluate(population)[0], baseline(population), rtol=1e-6)
    ours = measure_microseconds(lambda: problem.evaluate(population)) / MEMBER_COUNT
    theirs = measure_microseconds(lambda: baseline(population)) / MEMBER_COUNT
    print(f"{name}: {ours:.2f} µs a member, NumPy {theirs:.2f} µs, {theirs / ours:.1f}x")


def measure_overhead(problem: wattpack.Problem) -> float:
    """The microseconds of a call of `solve` that are outside the run that it reports."""
    began = time.perf_counter()
    solution = wattpack.solve(problem, "gso", evaluations=100)
    elapsed = time.perf_counter() - began
    return (elapsed - solution.seconds) * 1e6


def main() -> None:
    random = np.random.default_rng(1)
    for task_count, vm_count in [(64, 4), (512, 16), (4096, 128)]:
        times = random.uniform(1, 3000, (task_count, vm_count))
        mapping = wattpack.Problem.from_times(times)
        compare(f"mapping {task_count} x {vm_count}", mapping, partial(compute_makespans, times))
        overhead = statistics.median(measure_overhead(mapping) for _ in range(21))
        print(f"  solve adds {overhead:.0f} µs")
    curve = 100 + 150 * np.linspace(0, 1, 11) ** 1.5
    for vm_count, host_count in [(64, 8), (512, 16), (512, 128), (4096, 1024)]:
        demands = random.integers(1, 16, (vm_count, 2)).astype(np.float64)
        capacities = np.full((host_count, 2), 12.0 * vm_count / host_count)
        placement = wattpack.Problem.from_demands(demands, capacities, [curve] * host_count)
        baseline = partial(compute_watts, demands, capacities, curve)
        compare(f"placement {vm_count} x {host_count}", placement, baseline)


if __name__ == "__main__":
    main()
