"""Chess games in PGN, with their tags as columns."""

import io
import re
from array import array
from collections.abc import Iterator
from functools import partial
from itertools import islice

import pyarrow as pa

from eloforge.errors import InputError
from eloforge.files.cells import texts
from eloforge.files.paths import File
from eloforge.files.sheet import Part, Sheet

_TAG = re.compile(r'\[(\w+)[ \t]*"(.*?)"[ \t]*\]')
_REST = r'\w+[ \t]*".*?"[ \t]*\]'
# The tags, and then the moves. A comment may hold anything but the start of the next game.
_GAME = re.compile(
    rf"(\[{_REST}(?:\s*+\[(?!Event ){_REST})*+)"
    rf"(?:[^\[{{;]++|\{{(?:[^}}\n]++|\n(?!\[Event ))*+|;.*|\[(?!{_REST}))*+"
)
# As in +/-, -/+, --+, 1F-0F, 1-0 ff or 0-0.
_FORFEIT = re.compile(r"[-+/: ]+|0 ?[-:] ?0|[01][^a-z]*f.*|[io]-[io]", re.IGNORECASE)


def open_pgn(file: File) -> Sheet:
    """Its columns, and whether its dates are of use, are judged from its first games."""
    games = [tags for _, tags in islice(_games(file), None if file.held else 1000) if tags]
    if not games:
        raise InputError(f"{file.name} has no game with White and Black tags")
    roles = {"a": "White", "b": "Black", "score": "Result"}
    if all(tags.get("UTCDate") and tags.get("UTCTime") for tags in games):
        roles |= {"time": "UTCDate", "order": "UTCTime"}
    elif all(tags.get("Date") for tags in games):
        roles["time"] = "Date"
    header = dict.fromkeys(["Result", "Forfeit", *(tag for tags in games for tag in tags)])
    return Sheet(file, list(header), partial(_read, file), tuple(roles.items()))


def _read(file: File, names: list[str], rows: int) -> Iterator[Part]:
    games = ((line, [*map(tags.get, names)]) for line, tags in _games(file))
    while batch := list(islice(games, rows)):
        lines, cells = zip(*batch, strict=True)
        columns = [texts(column) for column in zip(*cells, strict=True)]
        yield Part(pa.table(columns, names), "line", array("q", lines))


def _games(file: File) -> Iterator[tuple[int, dict[str, str]]]:
    """Each game's first line and its tags."""
    with file.open(text=True) as stream:
        text, rest, line = io.TextIOWrapper(stream, "utf-8"), "", 1
        while block := rest + (more := text.read(1 << 22)):
            games, start = list(_GAME.finditer(block)), 0
            # The last game may go on in the next block.
            end = (games.pop().start() if games else block.rfind("\n") + 1) if more else len(block)
            for game in games:
                line += block.count("\n", start, start := game.start())
                if game[1].count("[White ") > 1:
                    raise InputError(f"{file.name}, line {line}: a game has two White tags")
                yield line, _tags(game[1])
            line, rest = line + block.count("\n", start, end), block[end:]


def _tags(section: str) -> dict[str, str]:
    """Those that are known. A game against nobody known is a blank row."""
    tags = dict(_TAG.findall(section))
    if "\\" in section:
        tags = {tag: re.sub(r'\\([\\"])', r"\1", value) for tag, value in tags.items()}
    for tag in [tag for tag, value in tags.items() if "?" in value or not value]:
        if tag.endswith("Date") and tags[tag][:4].isdigit():
            tags[tag] = tags[tag].replace("??", "01")
        elif not tags[tag].strip("?.: "):
            del tags[tag]
            if tag in ("White", "Black"):
                return {}
    if _FORFEIT.fullmatch(tags.get("Result", "")):
        tags["Forfeit"], tags["Result"] = tags["Result"], "*"
    return tags
