"""Enters mealpy's grey wolf optimiser in `wattpack bench`; see suite.toml."""

from mealpy import GWO
from wattpack.adapters import mealpy, run_entrant

optimizer = GWO.OriginalGWO(epoch=40, pop_size=50)
run_entrant(lambda evaluator, seed: mealpy.search(evaluator, optimizer, seed))
