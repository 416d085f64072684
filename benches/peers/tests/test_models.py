"""The greedy start is a feasible point of the model, at the cost that the instance defines."""

import tempfile
import unittest
from pathlib import Path

import numpy as np

import instance
from linear import Model
from mapping import Mapping
from placement import Placement
from power import add_curve
from schedules import min_min

INSTANCES = Path(__file__).parents[3] / "instances"


class Models(unittest.TestCase):
    def assert_start_is_feasible(self, model):
        self.assertTrue(model.has_start)
        self.assertTrue(all(0 <= v <= up for v, up in zip(model.start, model.uppers, strict=True)))
        for terms, side, is_equality in model.rows:
            (self.assertEqual if is_equality else self.assertLessEqual)(model.at_start(terms), side)

    def test_a_packing_costs_the_same_in_the_model(self):
        for name in ("day-and-night", "fleet", "packages", "rules"):
            with self.subTest(name):
                problem = Placement(instance.read(INSTANCES / f"{name}.json"))
                model, _ = problem.formulate()
                self.assert_start_is_feasible(model)
                self.assertAlmostEqual(model.cost(model.start), problem.greedy.watts)

    def test_start_with_moves_avoid_and_spread_has_same_cost_in_model(self):
        data = instance.read(INSTANCES / "running-100.json")
        first, second, third = (vm["id"] for vm in data["vms"][:3])
        for host in data["hosts"]:
            host["labels"] = {**host.get("labels", {}), "host": host["id"]}
        data["rules"] = [
            {"kind": "avoid", "vms": [first], "others": [second, third], "max": 1},
            {"kind": "spread", "vms": [second, third], "level": "host", "max_skew": 2},
        ]
        problem = Placement(data)
        model, decode = problem.formulate()
        self.assert_start_is_feasible(model)
        self.assertTrue(problem.fleet.migration.find_moved_vms(problem.greedy.placed))
        # The model pairs VMs of one shape so that the fewest move, which can only cost less.
        indices = {host["id"]: index for index, host in enumerate(data["hosts"])}
        placed = np.array([indices[host] for host in decode(model.start)["assignment"].values()])
        self.assertAlmostEqual(model.cost(model.start), problem.evaluate_assignment(placed)[0])

    def test_a_curve_is_followed_through_its_bends_and_is_flat_past_full(self):
        curve = [10, 50, 60, 100]
        for used in range(13):
            model = Model(has_start=True)
            on, load = model.variable(1, 1, curve[0]), model.variable(12, used)
            add_curve(model, on, [(load, 1)], 10, 12, curve)
            self.assert_start_is_feasible(model)
            expected = np.interp(used, np.linspace(0, 10, 4), curve)
            self.assertAlmostEqual(model.cost(model.start), expected)

    def test_a_large_matrix_is_cut_down_and_keeps_its_start(self):
        times = np.random.default_rng(1).uniform(1, 100, (400, 16))
        tasks = [{"id": str(n), "times": row} for n, row in enumerate(times.tolist())]
        problem = Mapping({"vms": [{"id": str(n)} for n in range(16)], "tasks": tasks})
        model, decode = problem.formulate()
        self.assertLess(len(model.uppers), times.size / 2)
        self.assert_start_is_feasible(model)
        self.assertEqual(decode(model.start), problem.greedy_answer())

    def test_min_min_starts_the_task_that_ends_first(self):
        self.assertEqual(min_min(np.array([[4, 5], [2, 9], [3, np.inf]])).tolist(), [1, 0, 0])

    def test_what_is_not_modelled_is_refused(self):
        with tempfile.TemporaryDirectory() as folder:
            path = Path(folder, "instance.json")
            path.write_text('{"problem": "placement", "survive_host_loss": true}')
            self.assertRaisesRegex(instance.Unsupported, "survive_host_loss", instance.read, path)
