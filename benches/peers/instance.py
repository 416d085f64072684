"""Reads a native instance, which wattpack has already validated."""

import json
from pathlib import Path

from linear import Json

FLEET_OBJECTIVES = (None, "power", "balance")


class Unsupported(Exception):
    """The instance asks for something that the models do not cover."""


def read(path: Path) -> Json:
    """The instance with every `count` expanded; `group` keeps the bare id for the rules."""
    instance: Json = json.loads(path.read_text(encoding="utf-8-sig"))
    problem = instance.get("problem")
    if problem not in ("placement", "redistribution", "mapping"):
        raise Unsupported(
            f"the problem is {problem!r}; only placement, redistribution and mapping are modelled"
        )
    for key in ("survive_host_loss", "survive_domain_loss"):
        if instance.get(key):
            raise Unsupported(f"`{key}` is not modelled; remove it or use another solver")
    if any(rule.get("penalty") is not None for rule in instance.get("rules") or ()):
        raise Unsupported("a rule's `penalty` is not modelled; remove it or use another solver")
    if problem != "mapping" and (objective := instance.get("objective")) not in FLEET_OBJECTIVES:
        raise Unsupported(f"the objective `{objective}` is not modelled; use another solver")
    for key in ("hosts", "vms", "tasks"):
        instance[key] = [copy for entry in instance.get(key, []) for copy in _copies(entry)]
    return instance


def _copies(entry: Json) -> list[Json]:
    entry = {key: value for key, value in entry.items() if value is not None}
    entry["group"] = name = entry["id"]
    if "count" not in entry:
        return [entry]
    return [{**entry, "id": f"{name}-{n + 1}"} for n in range(entry["count"])]
