#!/usr/bin/env python3
"""Fails if an import in `src/` points to a later layer, or if files import each other in a cycle.

A name is traced through re-exports to the file that defines it. `mod` declarations and re-exports
are not imports, and neither is anything in a test module or a comment.
"""

import re
import sys
from collections.abc import Iterator
from functools import cache
from pathlib import Path

SOURCE_DIRECTORY = Path(__file__).resolve().parent.parent / "src"
# A module may import from itself and from those before it.
LAYERS = [
    "kernels",
    "engine",
    "energy",
    "math",
    "problems",
    "solvers",
    "simulation",
    "io",
    "dataset",
    "import",
    "analysis",
    "messages",
    "formats",
    "leaderboard",
    "report",
]
COMMENT_OR_LITERAL = re.compile(r"""//[^\n]*|r#".*?"#|"(?:\\.|[^"\\])*"|'(?:\\.|[^'\\])'""", re.S)
TEST_MODULE = re.compile(r"#\[cfg\(test\)\]\s*mod \w+ \{.*", re.S)
USE_STATEMENT = re.compile(r"(pub(?:\([^)]*\))? )?\buse ([\w:{},*\s]+);")
INLINE_PATH = re.compile(r"(?<![\w:])(?<!\(in )\w+(?:::\w+)+")

ModulePath = tuple[str, ...]


def find_file(module: ModulePath) -> Path | None:
    """Returns the file of `module`, or None if it is no module of the library."""
    base = SOURCE_DIRECTORY.joinpath(*module)
    candidates = [base / "mod.rs", base.with_suffix(".rs")] if module else [base / "lib.rs"]
    return next((file for file in candidates if file.is_file()), None)


@cache
def read_code(module: ModulePath) -> str:
    file = find_file(module)
    return TEST_MODULE.sub("", COMMENT_OR_LITERAL.sub("", file.read_text())) if file else ""


def expand_use_tree(tree: str) -> Iterator[tuple[str, list[str]]]:
    """Yields the local name and the path of each leaf of a `use` tree."""
    group = re.search(r"([\w:]*)\{([^{}]*)\}", tree)
    if group:
        leaves = (group[1] + leaf.strip() for leaf in group[2].split(",") if leaf.strip())
        yield from expand_use_tree(tree.replace(group[0], ",".join(leaves), 1))
        return
    for leaf in tree.split(","):
        target, _, alias = leaf.strip().partition(" as ")
        path = target.removesuffix("::self").split("::")
        yield alias or path[-1], path


@cache
def list_uses(module: ModulePath) -> list[tuple[bool, str, list[str]]]:
    """Returns whether each `use` of `module` is a re-export, with its local name and path."""
    statements = USE_STATEMENT.findall(read_code(module))
    return [(bool(pub), *leaf) for pub, tree in statements for leaf in expand_use_tree(tree)]


def resolve_path(
    module: ModulePath, path: list[str], *, is_first: bool = True
) -> ModulePath | None:
    """Returns the module that defines `path` as `module` sees it, or None for another crate."""
    if not path:
        return module
    name, rest = path[0], path[1:]
    keywords = {"crate": (), "self": module, "super": module[:-1]}
    if name in keywords:
        return resolve_path(keywords[name], rest, is_first=False)
    aliases = [target for _, local, target in list_uses(module) if local == name]
    if find_file((*module, name)) and (rest or not aliases):
        return resolve_path((*module, name), rest, is_first=False)
    if aliases and aliases[0] != [name] and not (is_first and aliases[0][0] == name):
        return resolve_path(module, aliases[0] + rest)
    return None if is_first else module


def list_imports(module: ModulePath) -> set[ModulePath]:
    body = USE_STATEMENT.sub("", read_code(module))
    words = set(re.findall(r"\w+", body))
    paths = [path for is_pub, name, path in list_uses(module) if not is_pub or name in words]
    paths += [match.split("::") for match in INLINE_PATH.findall(body)]
    targets = (resolve_path(module, path) for path in paths)
    return {target for target in targets if target and target != module}


def find_cycle(imports: dict[ModulePath, set[ModulePath]], start: ModulePath) -> list[ModulePath]:
    """Returns a shortest cycle through `start`, or an empty list."""
    routes, visited = [[start]], set()
    for route in routes:
        for target in sorted(imports.get(route[-1], ())):
            if target == start:
                return route
            if target not in visited:
                visited.add(target)
                routes.append([*route, target])
    return []


def find_faults() -> Iterator[str]:
    files = (file.relative_to(SOURCE_DIRECTORY) for file in SOURCE_DIRECTORY.rglob("*.rs"))
    modules = [
        (file.parent if file.stem == "mod" else file.with_suffix("")).parts for file in files
    ]
    imports = {
        module: list_imports(module)
        for module in sorted(modules)
        if module[0] not in ("bin", "lib") and module[-1] != "tests"
    }
    cycles = set()
    for module, targets in imports.items():
        if module[0] not in LAYERS:
            yield f"{'::'.join(module)} is in no layer"
            continue
        for target in sorted(targets):
            if target[0] in LAYERS[LAYERS.index(module[0]) + 1 :]:
                yield f"{'::'.join(module)} imports {'::'.join(target)}, of a later layer"
        cycle = find_cycle(imports, module)
        if cycle and frozenset(cycle) not in cycles:
            cycles.add(frozenset(cycle))
            yield "cycle: " + " -> ".join("::".join(member) for member in cycle)


if __name__ == "__main__":
    sys.exit("\n".join(find_faults()) or None)
