"""The formulas of docs/models.md in plain Python: one row at a time, in points, with no care for
speed. It reads a model's fields and calls none of its code."""

from .metrics import metrics_of
from .replay import Oracle

__all__ = ["Oracle", "metrics_of"]
