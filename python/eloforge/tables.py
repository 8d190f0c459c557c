"""Result tables, made without the import of pandas that `pyarrow.table` would set off."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import pyarrow as pa

from eloforge.data.arrow import as_arrow


def table_of(columns: Mapping[str, Any]) -> pa.Table:
    arrays = [as_arrow(each) if _holds_numbers(each) else each for each in columns.values()]
    return pa.Table.from_arrays(arrays, list(columns))


def _holds_numbers(column: Any) -> bool:
    return type(column) is np.ndarray and column.dtype.kind in "biuf"
