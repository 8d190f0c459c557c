"""Saved ratings, with their model."""

from eloforge.model.forecaster import Forecaster
from eloforge.ratings import saving
from eloforge.ratings.ratings import Ratings
from eloforge.replacing import FilePath


def load(path: FilePath) -> Ratings:
    """The ratings that `Ratings.save` wrote, ready to carry on. Loading runs no code of the file's.

    Raises:
        InputError: The file is cut short or altered, is from a later format, or is something else.
    """
    return saving.load(path, Ratings, Forecaster.from_json)
