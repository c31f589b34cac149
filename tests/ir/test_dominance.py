import random

import pytest

import ssalab
from ssalab.ir.dominance import DominatorTree


def random_region(seed, size=9):
    choose = random.Random(seed).randrange
    blocks = "".join(
        f"^b{n}:\n  cf.cond_br %c, ^b{choose(size)}, ^b{choose(size)}\n" for n in range(size)
    )
    module = ssalab.parse(f"func.func @f(%c: i1) {{\n  cf.br ^b0\n{blocks}}}")
    return module.function("f").regions[0]


def reachable(region, without=None):
    found = [block for block in region.blocks[:1] if block is not without]
    for block in found:
        found += {s for s in block.successors if s is not without and s not in found}
    return found


@pytest.mark.parametrize("seed", range(25))
def test_tree_and_frontiers_follow_the_definitions(seed):
    region = random_region(seed)
    tree, blocks = DominatorTree(region), reachable(region)
    dominated = {a: set(blocks) - set(reachable(region, without=a)) for a in blocks}
    for a in blocks:
        assert {b for b in blocks if tree.dominates(a, b)} == dominated[a]
        joins = {s for b in dominated[a] for s in b.successors} - (dominated[a] - {a})
        assert set(tree.frontiers()[a]) == joins
