import io

import pyarrow.csv


def table(text):
    """Columns from a few lines of CSV."""
    lines = "\n".join(map(str.strip, text.strip().splitlines()))
    return pyarrow.csv.read_csv(io.BytesIO(f"{lines}\n".encode())).to_pydict()
