"""Placement and redistribution for Rebalancer. The constraints do not depend on the goal."""

from collections import defaultdict
from collections.abc import Callable
from functools import partial

import numpy as np

from fleet import Fleet, Rule
from linear import Integers, Json
from rebalancer_model import (
    BALANCE_FORMULAS,
    CONTAINER,
    MAX_BOUND,
    MIN_BOUND,
    OBJECT_COUNT,
    RebalancerModel,
    create_limit,
    name_indices,
    name_values,
)

AddGoals = Callable[[RebalancerModel, Fleet], None]


def build_fleet_model(fleet: Fleet, start: Integers, add_goals: AddGoals) -> RebalancerModel:
    """A move budget counts from `start`, less the moves that lead to it."""
    model = RebalancerModel(start, fleet.allowed)
    for demand, room in zip(fleet.demand.T, fleet.room.T, strict=True):
        if demand.sum() > room.min():
            limit = create_limit(0, scopeItemLimits=name_values(room))
            dimension = model.add_dimension(demand)
            model.add_constraint("capacitySpec", scope=CONTAINER, dimension=dimension, limit=limit)
    for scope, rules in _group_by_scope(model, fleet.apart).items():
        limits = name_values(np.array([rule.most for rule in rules]))
        model.add_constraint(
            "groupCountSpec",
            scope=scope,
            dimension=OBJECT_COUNT,
            partitionName=model.add_partition(rule.vms for rule in rules),
            limit=create_limit(1, groupLimits=limits),
        )
    for scope, rules in _group_by_scope(model, fleet.together).items():
        partition = model.add_partition(rule.vms for rule in rules)
        model.add_constraint("colocateGroupsSpec", scope=scope, partitionName=partition)
    for rule in fleet.avoid:
        _add_avoid(model, rule)
    for rule in fleet.spread:
        _add_spread(model, rule, fleet.list_open_domains(rule), start)
    migration = fleet.migration
    if migration.max_moves < len(fleet.vms):
        moves_left = migration.max_moves - len(migration.find_moved_vms(start))
        model.add_constraint(
            "groupMoveLimitSpec",
            partitionName=model.add_partition([np.flatnonzero(migration.origins == start)]),
            limit=create_limit(max(moves_left, 0)),
        )
    add_goals(model, fleet)
    return model


def add_power_goals(model: RebalancerModel, fleet: Fleet) -> None:
    """The watts, with each curve as its chord and each move at its source's bandwidth."""
    cpu = model.add_dimension(fleet.demand[:, fleet.cpu_columns].mean(axis=1))
    if (idle := np.where(fleet.always_on, 0, fleet.idle)).any():
        model.add_fixed_cost(idle)
    peak = np.array([curve[-1] for curve in fleet.curves])
    model.add_linear_cost(cpu, (peak - fleet.idle) / np.maximum(fleet.full, 1))
    for activity, joules in zip(fleet.activity.T, fleet.joules.T, strict=True):
        model.add_linear_cost(model.add_dimension(activity), joules)
    affinities = [
        {
            "objectName": str(vm),
            "scopeItemName": str(origin),
            "affinity": fleet.migration.compute_move_watts(vm, origin),
        }
        for vm, origin in enumerate(fleet.migration.origins.tolist())
        if origin >= 0
    ]
    if affinities:
        model.add_goal("assignmentAffinitiesSpec", scope=CONTAINER, affinities=affinities)


def add_packing_goal(model: RebalancerModel, fleet: Fleet) -> None:
    """Rebalancer's own goal for emptying hosts, which prefers those with many watts a unit."""
    sizes = (fleet.demand / np.maximum(fleet.room.sum(axis=0), 1)).sum(axis=1)
    shares = (fleet.room / np.maximum(fleet.room.sum(axis=0), 1)).sum(axis=1)
    costs = np.maximum(fleet.idle, 1e-6) / np.maximum(shares, 1e-12)
    model.add_goal(
        "minimizeContainersSpec",
        scope=CONTAINER,
        dimension=model.add_dimension(1 + 1000 * sizes / max(sizes.max(), 1e-12)),
        containerCosts=name_values(costs / costs.mean()),
    )


def add_balance_goals(model: RebalancerModel, fleet: Fleet, formula: int) -> None:
    """Rebalancer's own balance goal for each resource and slot, by one of its formulas."""
    for demand, room in zip(fleet.demand.T, fleet.room.T, strict=True):
        dimension = model.add_dimension(demand)
        model.solver.add_container_dimension(dimension, name_values(np.maximum(room, 1)))
        hosts = {"itemsWhitelist": name_indices(np.flatnonzero(room))}
        model.add_goal(
            "balanceSpec", scope=CONTAINER, dimension=dimension, formula=formula, filter=hosts
        )


# The goals that are tried in turn for each objective. Another objective needs only its entry here,
# and its value in `Fleet`.
GOALS: dict[str, list[AddGoals]] = {
    "power": [add_power_goals, add_packing_goal],
    "balance": [partial(add_balance_goals, formula=formula) for formula in BALANCE_FORMULAS],
}


def _group_by_scope(model: RebalancerModel, rules: list[Rule]) -> dict[str, list[Rule]]:
    rules_by_scope = defaultdict(list)
    for rule in rules:
        rules_by_scope[model.get_scope(rule.domains)].append(rule)
    return rules_by_scope


def _limit_count(scope: str, dimension: str, domains: list[int], count: int) -> Json:
    selection = {"itemsWhitelist": name_indices(domains)}
    limit = create_limit(count)
    return {"scope": scope, "dimension": dimension, "filter": selection, "limit": limit}


def _add_avoid(model: RebalancerModel, rule: Rule) -> None:
    """Each domain holds none of `vms`, or at most `max` of `others`."""
    scope = model.get_scope(rule.domains)
    limits = [(model.add_indicator(rule.vms), 0), (model.add_indicator(rule.others), rule.most)]
    for domain in range(rule.domains.max() + 1):
        options = [_limit_count(scope, dimension, [domain], count) for dimension, count in limits]
        model.add_constraint("multipleOrCapacitySpec", capacitySpecs=options)


def _add_spread(model: RebalancerModel, rule: Rule, domains: Integers, start: Integers) -> None:
    """Rebalancer limits counts and not their differences, so the range is fixed in advance."""
    counts = rule.count_by_domain(start[rule.vms])[domains]
    is_kept = np.ptp(counts) <= rule.most
    min_count = counts.min() if is_kept else max(len(rule.vms) // len(domains) - rule.most // 2, 0)
    scope = model.get_scope(rule.domains)
    dimension = model.add_indicator(rule.vms)
    for bound, count in ((MIN_BOUND, min_count), (MAX_BOUND, min_count + rule.most)):
        fields = _limit_count(scope, dimension, domains.tolist(), count)
        model.add_constraint("capacitySpec", bound=bound, **fields)
