"""Which columns a forecast may read: those that are known before the match."""

from collections.abc import Iterable, Set

from eloforge.data.source import Source, quote
from eloforge.errors import InputError


def check_known_before(source: Source, results: Set[str], columns: Iterable[object]) -> None:
    """Refuses the columns of the `results`, and those that a loader marks as `after_match`."""
    for column in columns:
        if not isinstance(column, str) or column not in source:
            continue
        name = source.resolve(column)
        if name in results or name in source.after_match:
            fault = "holds the result" if name in results else "is known only after the match"
            raise InputError(
                f"column {quote(column)} {fault}, so a forecast may not read it or be ordered by "
                "it. To learn from it, use a margin. For earlier matches' values, use Previous."
            )
