"""Pictures of lanes and masks, from the interpreter and from real SVE code."""

from ssalab.views.vectors.layouts import lowerings
from ssalab.views.vectors.machine_code import sve_assembly, vscale_slider
from ssalab.views.vectors.trips import lanes, step_lanes

__all__ = ["lanes", "lowerings", "step_lanes", "sve_assembly", "vscale_slider"]
