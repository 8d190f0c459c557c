"""The same columns, as each library hands them over."""

import datetime as dt

import duckdb
import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa


def as_numpy(columns):
    def vector(values):
        kinds = set(map(type, values))
        if dt.date in kinds:
            return np.array(values, "datetime64[D]")
        if type(None) in kinds:
            return np.array(values, float if kinds <= {int, float, type(None)} else object)
        # Every other element of a longer array, so that it is not contiguous.
        return np.array(values).repeat(2)[::2]

    return {name: vector(values) for name, values in columns.items()}


def sliced(columns):
    """Three rows into its buffers, so that validity starts in the middle of a byte."""
    padded = pa.table({name: values[-1:] * 3 + values * 2 for name, values in columns.items()})
    return padded.slice(3, len(pa.table(columns)))


def chunked(columns):
    table = pa.table(columns)
    return pa.concat_tables([table[:1], table[1:1], table[1:3], table[3:]])


def dictionary(columns):
    """Each chunk has a dictionary of its own, with the values that it uses and no others."""
    table = chunked(columns)
    return pa.table(
        {
            name: pa.chunked_array([chunk.dictionary_encode() for chunk in table[name].chunks])
            for name in columns
            if not pa.types.is_null(table[name].type)
        }
        | {name: table[name] for name in columns if pa.types.is_null(table[name].type)}
    )


def as_pandas(columns):
    """With an index that is not the rows' places, and a column that Arrow cannot hold."""
    frame = pd.DataFrame(columns)
    frame["notes"] = [[1, "one"][row % 2] for row in range(len(frame))]
    return frame.set_axis(range(len(frame), 0, -1))


def categorical(columns):
    return pl.DataFrame(pa.table(columns)).with_columns(pl.col(pl.String).cast(pl.Categorical))


FORMS = {
    "lists": dict,
    "numpy": as_numpy,
    "pyarrow": pa.table,
    "pyarrow sliced": sliced,
    "pyarrow chunked": chunked,
    "pyarrow dictionary": dictionary,
    "polars": lambda columns: pl.DataFrame(pa.table(columns)),
    "polars categorical": categorical,
    "pandas": as_pandas,
    "pandas nullable": lambda columns: as_pandas(columns).convert_dtypes(),
    "pandas categorical": lambda columns: as_pandas(columns).astype("category"),
    "duckdb": lambda columns: duckdb.from_arrow(pa.table(columns)),
}
