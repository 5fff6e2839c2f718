"""NumPy, imported at its first use.

It takes as long to import as all the rest of a backing track takes to make. So the modules that a
backing track loads get `np` from here, and use it only inside their functions.
"""

from importlib import import_module
from typing import TYPE_CHECKING

__all__ = ["np"]


class _LazyNumPy:
    def __getattr__(self, name: str) -> object:
        setattr(self, name, found := getattr(import_module("numpy"), name))
        return found


if TYPE_CHECKING:
    import numpy as np
else:
    np = _LazyNumPy()
