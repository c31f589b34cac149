"""Pictures of linalg's iteration spaces, of the order of a reduction, and of its rounding error."""

from ssalab.views.tensors.errors import error_plot
from ssalab.views.tensors.order import reduction_tree
from ssalab.views.tensors.space import iteration_space

__all__ = ["error_plot", "iteration_space", "reduction_tree"]
