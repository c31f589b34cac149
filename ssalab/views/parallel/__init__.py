"""Pictures of parallel loops and GPU threads."""

from ssalab.views.parallel.combining import combining_order
from ssalab.views.parallel.positions import by_position
from ssalab.views.parallel.shuffles import shuffle_tree

__all__ = ["by_position", "combining_order", "shuffle_tree"]
