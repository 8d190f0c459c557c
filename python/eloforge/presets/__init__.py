"""Ready-made models, composed from the public parts."""

from eloforge.presets.fivethirtyeight import nfl_538, tennis_538

__all__ = ["nfl_538", "tennis_538"]
