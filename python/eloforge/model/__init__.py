"""The models. Both kinds are imported together, so that JSON can name either."""

from eloforge.model import elo, ensemble

__all__ = ["elo", "ensemble"]
