"""Generalized Elo ratings with a Rust core: replay, sweep, tune and ensemble."""

import lazy_loader

# It must be there before a fork, to notice one.
from eloforge import forking  # noqa: F401
from eloforge._core import VERSION

__version__ = VERSION

# The public names are listed in __init__.pyi. Each is imported when it is first used, so a program
# pays only for what it needs, and the command line starts at once.
__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
