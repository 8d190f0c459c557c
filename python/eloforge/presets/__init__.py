"""Ready-made models, composed from the public parts."""

from eloforge.presets.fivethirtyeight import nfl_538, tennis_538
from eloforge.presets.singles import tennis
from eloforge.presets.teams import football, nfl

__all__ = ["football", "nfl", "nfl_538", "tennis", "tennis_538"]
