"""NumPy, imported when it is first used: that takes longer than all the rest of a first parse."""

from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    import numpy as np

    Array = np.ndarray[Any, Any]
else:

    class _NumPy:
        def __getattr__(self, name: str) -> Any:
            import numpy

            setattr(self, name, getattr(numpy, name))
            return getattr(numpy, name)

    np, Array = _NumPy(), Any

__all__ = ["Array", "np"]
