"""Where a command's results go. Its files change last and together, so a failure changes none."""

import errno
import os
import re
import signal
import sys
from argparse import Namespace
from collections.abc import Callable, Iterable, Mapping
from contextlib import ExitStack, suppress
from pathlib import Path
from typing import Any, Self

import pyarrow as pa

import eloforge as ef
from eloforge.cli import messages, output
from eloforge.cli.arguments import given
from eloforge.cli.parser import UsageError
from eloforge.files.paths import expand
from eloforge.replacing import Draft, commit, head_of

_FOR_TABLES = ".csv", ".tsv", ".txt", ".xlsx", ".xls", ".ods", ".parquet", ".jsonl"
# The column names, joined by commas, of the tables that the commands write.
_OWN_COLUMNS = re.compile(
    r"(group,)?rank,entity,rating\b.*|.*\blog_loss\b.*|forecast,observed,.*|regressor,weight\b.*"
    r"|parameter,.*|a,b,(time,)?(forecast(,win,draw,loss.*)?|score,forecast,.*rating_a_before.*)"
)


class Destinations:
    """Use it in a `with` block around the whole of a command's work."""

    # Said once the files are in place.
    last_words = ""

    def __init__(self, args: Namespace) -> None:
        _check_paths(args)
        self._args, self._stack, self._drafts = args, ExitStack(), list[Draft]()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, kind: object, error: BaseException | None, traceback: object) -> None:
        with self._stack:
            if error is None:
                self.print()
                if self._args.owns_process:
                    # From here on, the status of Ctrl-C would hide that files have changed.
                    signal.signal(signal.SIGINT, signal.SIG_IGN)
                # The ratings come first among the drafts, and are the last to change.
                commit(*reversed(self._drafts))
                if self.last_words:
                    with suppress(OSError):
                        messages.say(self.last_words)

    def print(self, *lines: str | bytes) -> None:
        """A reader that leaves early, as `head` does, is no reason to give up the files."""
        try:
            for line in lines:
                if isinstance(line, bytes):
                    sys.stdout.buffer.write(line)
                else:
                    print(line)
            sys.stdout.flush()
        except OSError as error:
            # Python flushes stdout once more on its way out.
            os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
            # Windows calls a closed pipe an invalid argument.
            if not isinstance(error, BrokenPipeError) and error.errno != errno.EINVAL:
                raise
            if not self._drafts:
                raise BrokenPipeError from None

    def show(self, table: pa.Table, notes: Iterable[str] = ()) -> None:
        """Notes follow the table where a person reads it, and go to stderr otherwise."""
        args, notes = self._args, list(notes)
        kind, table = output.format_of(args), table.slice(0, args.top)
        if kind == "table" and not args.output:
            self.print(output.printed(table, notes, whole=bool(args.top)))
            return
        if args.output:
            self.write(args.output, output.encoded(table, kind), _is_table, "a table")
        else:
            self.print(output.encoded(table, kind))
        for note in notes:
            messages.say(note)

    def save_ratings(self, ratings: ef.Ratings, names: Mapping[Any, str]) -> None:
        self._add(ratings.draft(self._args.save, names=names, force=bool(self._args.force)))

    def save_model(self, model: ef.Forecaster) -> None:
        self.write(self._args.save, f"{model.to_json(indent=2)}\n".encode(), _is_model, "a model")

    def write(self, path: str, content: bytes, is_ours: Callable[[Path], bool], what: str) -> None:
        def check(old: Path) -> None:
            if not is_ours(old):
                raise ef.InputError(
                    f"{path} is not {what} that eloforge wrote. To replace it, add --force."
                )

        draft = self._add(Draft(path, None if self._args.force else check))
        draft.file.write(content)
        draft.flush()

    def _add(self, opening: Any) -> Draft:
        self._drafts.append(self._stack.enter_context(opening))
        return self._drafts[-1]


def _is_table(path: Path) -> bool:
    head = head_of(path).decode(errors="replace")
    if head.startswith("["):
        names = re.findall(r'"([^"]*)":', head.partition("}")[0])
    else:
        names = re.findall(r"[^\s,]+", head.partition("\n")[0])
    return bool(_OWN_COLUMNS.fullmatch(",".join(names))) if names else head.strip() == "[]"


def _is_model(path: Path) -> bool:
    with suppress(ef.InputError):
        return head_of(path).lstrip().startswith(b"{") and bool(
            ef.Forecaster.from_json(path.read_bytes())
        )
    return False


def _check_paths(args: Namespace) -> None:
    """Refuses, before any work, a file that cannot be written or that the command needs."""
    written = {option: _path(path) for option, path in given(args, "output", "save").items()}
    if not written:
        return
    if len(set(written.values())) < len(written):
        raise UsageError("--output and --save name the same file")
    data = expand(args.files) if getattr(args, "files", None) else []
    data += [_path(path) for path in getattr(args, "against", None) or ()]
    for option, path in written.items():
        if path.is_dir():
            raise UsageError(f"--{option}: {path} is a folder")
        if not path.parent.is_dir():
            raise UsageError(f"--{option}: there is no folder {path.parent}")
        # Ratings may replace the ones they resumed from, and a model the one it was tuned from.
        own = ("start" if args.command == "rate" else "model") if option == "save" else None
        others = given(args, *{"start", "model", "ratings"} - {own}).values()
        read = filter(Path.exists, [*data, *map(_path, others)])
        if path.exists() and any(map(path.samefile, read)):
            raise UsageError(f"--{option} would overwrite {path}, which this command reads")
    if "save" in written and written["save"].suffix.lower() in _FOR_TABLES:
        raise UsageError("--save writes a file for eloforge to read. For the table, use --output.")
    if args.command == "report" and written["output"].suffix.lower() not in (".html", ".htm"):
        raise UsageError("a report is a web page: give --output a name that ends in .html")
    if args.command == "demo" and written["output"].suffix.lower() != ".csv":
        raise UsageError("the league is written as CSV: give --output a name that ends in .csv")
    if "format" in args:
        output.format_of(args)


def _path(text: str) -> Path:
    return Path(text).expanduser().resolve()
