"""The vector dialect: values with several lanes, as a CPU's vector registers have."""

from ssalab.dialects.vector.printing import Print

__all__ = ["Print"]
