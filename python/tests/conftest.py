from pathlib import Path

import numpy as np
import pytest
import wattpack

INSTANCES = Path(__file__).parents[2] / "instances"
FILE_NAMES = [
    "fleet.json",
    "rules.json",
    "running.json",
    "tasks.json",
    "survey.dax",
    "clusters.json",
]


@pytest.fixture
def instances():
    return INSTANCES


@pytest.fixture(params=FILE_NAMES)
def path(request):
    return INSTANCES / request.param


@pytest.fixture
def problem(path):
    return wattpack.read(path)


@pytest.fixture
def mapping():
    """Too large for any solver to prove, so that a run uses its whole budget."""
    return wattpack.Problem.from_times(np.random.default_rng(1).uniform(1, 100, (200, 12)))
