"""A module for each command, whose `run` takes the parsed options and their `Destinations`."""

import lazy_loader

# Each is imported only when it is run, so that --help is quick.
__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
