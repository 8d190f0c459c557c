"""Loaders for well-known public files. They read the user's own copy and download nothing."""

from eloforge.datasets.league import league
from eloforge.datasets.tennis_files import player_names, tennis

__all__ = ["league", "player_names", "tennis"]
