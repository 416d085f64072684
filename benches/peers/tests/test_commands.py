"""The commands, as the leaderboard runs them. The solvers cannot share a process."""

import importlib.util
import json
import subprocess
import sys
import tempfile
import unittest
from pathlib import Path

PEERS = Path(__file__).parents[1]


def run(program, instance, seconds=60):
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "instance.json")
        path.write_text(json.dumps({"format": 1, **instance}))
        command = [sys.executable, *program, path, "--seed", "1", "--seconds", str(seconds)]
        return subprocess.run(command, cwd=PEERS, capture_output=True, text=True, timeout=120)


def answers(result):
    return [json.loads(line)["assignment"] for line in result.stdout.splitlines()]


# First fit needs three hosts; two hold 0.4 + 0.3 + 0.3 each.
PACKING = {
    "problem": "placement",
    "hosts": [{"id": "host", "count": 3, "capacity": {"cpu": 1}}],
    "vms": [
        {"id": "big", "count": 2, "demand": {"cpu": 0.4}},
        {"id": "small", "count": 4, "demand": {"cpu": 0.3}},
    ],
}


def create_fleet(**keys):
    """Returns three racks of one host, of which `h0` is the cheapest, and four small VMs."""
    hosts = [
        {"id": f"h{n}", "capacity": {"cpu": 8}, "power": [watts] * 2, "labels": {"rack": str(n)}}
        for n, watts in enumerate([100, 200, 300])
    ]
    vms = [{"id": name, "demand": {"cpu": 1}} for name in "abcd"]
    return {"problem": "placement", "hosts": hosts, "vms": vms, **keys}


def create_running_fleet(**migration):
    """Returns the fleet with one VM on `h0`, one on `h1` and two on `h2`, for an hour."""
    fleet = create_fleet(problem="redistribution", horizon=3600, migration=migration)
    for vm, host in zip(fleet["vms"], ["h0", "h1", "h2", "h2"], strict=True):
        vm["host"] = host
    return fleet


class SharedCases:
    """Known optima that every peer in `peers` must reach."""

    def assert_hosts_used(self, instance, expected):
        for peer in self.peers:
            with self.subTest(peer):
                result = run([peer], instance)
                self.assertEqual((result.returncode, result.stderr), (0, ""))
                self.assertEqual(sorted(answers(result)[-1].values()), expected)

    def test_avoid_and_spread_hold_together(self):
        rules = [
            {"kind": "avoid", "vms": ["a"], "others": ["d"]},
            {"kind": "spread", "vms": ["a", "b", "c"], "level": "rack", "max_skew": 2},
            {"kind": "only", "vms": ["a"], "hosts": ["h0"]},
            {"kind": "never", "vms": ["b", "c"], "hosts": ["h1"]},
            {"kind": "never", "vms": ["b"], "hosts": ["h2"]},
        ]
        self.assert_hosts_used(create_fleet(rules=rules), ["h0", "h0", "h2", "h2"])

    def test_move_budget_limits_consolidation(self):
        self.assert_hosts_used(create_running_fleet(max_moves=0), ["h0", "h1", "h2", "h2"])
        self.assert_hosts_used(create_running_fleet(max_moves=1), ["h0", "h0", "h2", "h2"])

    def test_move_is_made_only_if_it_saves_its_overhead(self):
        self.assert_hosts_used(create_running_fleet(overhead=160), ["h0", "h0", "h2", "h2"])

    def test_drained_host_ends_empty(self):
        fleet = create_running_fleet()
        fleet["hosts"][2]["drain"] = True
        self.assert_hosts_used(fleet, ["h0"] * 4)


class ModelSolvers(SharedCases, unittest.TestCase):
    peers = ("cp_sat.py", "highs.py")


@unittest.skipUnless(importlib.util.find_spec("rebalancer"), "Rebalancer needs Python 3.12")
class Rebalancer(SharedCases, unittest.TestCase):
    peers = ("meta_rebalancer.py",)

    def test_mapping_improves_on_greedy_start(self):
        # Both greedy schedules end at 7 s, and 3 + 3 beside 2 + 2 + 2 at 6 s.
        tasks = [{"id": "long", "count": 2, "length": 3}, {"id": "short", "count": 3, "length": 2}]
        vms = [{"id": "vm", "count": 2, "speed": 1}]
        result = run(self.peers, {"problem": "mapping", "vms": vms, "tasks": tasks})
        assignment = answers(result)[-1]
        self.assertEqual(list(assignment.values()).count(assignment["long-1"]), 2)
        self.assertEqual(assignment["long-1"], assignment["long-2"])


class Commands(unittest.TestCase):
    def assert_both_end_on(self, instance, expected):
        for peer in ("cp_sat.py", "highs.py"):
            with self.subTest(peer):
                result = run([peer], instance)
                self.assertEqual(result.returncode, 0, result.stderr)
                self.assertEqual(sorted(answers(result)[-1].values()), expected)

    def test_both_beat_first_fit(self):
        self.assert_both_end_on(PACKING, ["host-1"] * 3 + ["host-2"] * 3)

    def test_neither_skips_the_steep_part_of_a_curve(self):
        hosts = [
            {"id": "concave", "capacity": {"cpu": 10}, "power": [10, 100, 101]},
            {"id": "straight", "capacity": {"cpu": 10}, "power": [10, 110]},
        ]
        vms = [{"id": "half", "demand": {"cpu": 5}}]
        self.assert_both_end_on({"problem": "placement", "hosts": hosts, "vms": vms}, ["straight"])

    def test_both_leave_a_wasteful_vm_off(self):
        vms = [
            {"id": "frugal", "speed": 1, "power": [1, 2]},
            {"id": "wasteful", "speed": 2, "power": [50, 90]},
        ]
        tasks = [{"id": "task", "count": 3, "length": 10}]
        mapping = {"problem": "mapping", "objective": "energy", "vms": vms, "tasks": tasks}
        self.assert_both_end_on(mapping, ["frugal"] * 3)

    def test_a_solver_that_never_returns_leaves_the_greedy_answer(self):
        stuck = "import driver, time; driver.main(lambda model, run: time.sleep(1000))"
        result = run(["-c", stuck], PACKING, seconds=1)
        self.assertEqual(result.returncode, 0, result.stderr)
        self.assertEqual(len(set(answers(result)[-1].values())), 3)

    def test_an_impossible_instance_exits_1(self):
        result = run(["highs.py"], {**PACKING, "rules": [{"kind": "apart", "vms": ["small"]}]})
        self.assertEqual((result.returncode, result.stdout), (1, ""))
        self.assertIn("no feasible answer", result.stderr)

    def test_another_problem_exits_2(self):
        result = run(["cp_sat.py"], {"problem": "workflow"})
        self.assertEqual((result.returncode, result.stdout), (2, ""))
        self.assertIn("only placement, redistribution and mapping", result.stderr)
