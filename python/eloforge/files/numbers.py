"""Numbers, as locales and sports write them."""

import polars as pl

from eloforge.files.cells import Cells

TRUTHS = {"true": 1.0, "false": 0.0, "yes": 1.0, "no": 0.0}

RESULTS = {
    "1-0": 1.0,
    "0-1": 0.0,
    **dict.fromkeys(["1/2-1/2", "½-½", "0.5-0.5", "0,5-0,5", "1/2", "½"], 0.5),
    "*": float("nan"),
}
"""Chess notation, in which a star is a game that has no result yet."""


def parse_numbers(cells: Cells, *, results: bool = False) -> pl.Series:
    """Text as float64, with null for a missing value. `results` admits chess notation."""
    decimal = cells.layout.decimal
    if decimal == "." or not (decimal or cells.semicolons or 1 in cells.habits.readings):
        plain = cells.text.cast(pl.Float64, strict=False)
        if plain.null_count() == cells.text.null_count():
            return plain

    text = cells.values.str.replace_all("[−–]", "-")
    words = text.str.replace_many([" ", ":"], ["", "-"]).replace_strict(
        TRUTHS | RESULTS if results else TRUTHS, default=None, return_dtype=pl.Float64
    )
    readings = [_read(text, mark).fill_null(words) for mark in decimal or ".,"]
    if (unread := cells.unread(*readings)).any():
        advice = " For results in words, pass labels=." if results else ""
        if results and text.filter(unread).str.contains(r"^\d+ ?[-:] ?\d+$").any():
            advice = " For goals or points, give each side a column of its own, and pass points=."
        raise cells.reject(unread, f"a number.{advice}")
    if decimal:
        return cells.spread(readings[0].fill_nan(None))

    # 1.234 has a decimal point, and 1,234 between semicolons a decimal comma, unless the column
    # shows otherwise. The other two cases could be either.
    usual, other = (1, ".") if cells.semicolons else (0, ",")
    default = None if text.str.contains(other, literal=True).any() else usual
    expected = 'a number that can be read in only one way. Pass decimal="." or decimal=",".'
    point, comma = (reading.fill_nan(None) for reading in readings)
    return cells.spread(cells.settle(point, comma, expected, default))


def look_like_numbers(values: pl.Series) -> bool:
    """Whether every value is a number under one decimal mark or the other."""
    either = _read(values, ".").fill_null(_read(values, ","))
    return either.count() == values.count()


def _read(text: pl.Series, decimal: str) -> pl.Series:
    """The values that are numbers under one decimal mark. The other mark may group thousands."""
    other = "," if decimal == "." else "."
    group = f"[{other} '\u2019]"
    grouped = text.str.contains(rf"^[+-]?[1-9]\d{{0,2}}({group}\d{{3}})+([{decimal}]\d*)?$")
    bare = text.str.replace_all(group, "").zip_with(grouped, text)
    bare = bare.set(bare.str.contains(other, literal=True).fill_null(False), None)
    return bare.str.replace_many([",", "−"], [".", "-"]).cast(pl.Float64, strict=False)
