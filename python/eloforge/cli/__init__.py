"""The `eloforge` command, a thin layer over the API.

parser, options, arguments    what can be typed. They import nothing heavy, so --help is quick.
inputs, models, names         options -> matches, a model and display names
commands/                     one module for each command, loaded when it is run
output, messages              tables as text; everything else, to stderr
"""

import atexit
import gc
import io
import os
import sys
import warnings
from collections.abc import Sequence

from eloforge.cli import commands, messages
from eloforge.cli.parser import UsageError, parse

# What the API raises for input that it cannot use. Anything else is a bug, and keeps its traceback.
REFUSALS = ValueError, TypeError, ArithmeticError, OSError, ImportError, MemoryError

# The statuses that a shell gives to a program stopped by SIGINT and by SIGPIPE.
INTERRUPTED, PIPE_CLOSED = 130, 141


class _WithoutPandas:
    """pyarrow imports pandas if it can, only to ask whether an array is a Series. No command has
    one, and that import takes as long as reading millions of rows."""

    @staticmethod
    def find_spec(name: str, path: object = None, target: object = None) -> None:
        if name == "pandas":
            raise ModuleNotFoundError("the eloforge command does without pandas", name=name)


def _start_quickly(command: str) -> None:
    """Settings for the whole process, which a library could not choose for its host."""
    sys.meta_path.insert(0, _WithoutPandas)
    # Imports make many objects and no garbage, so searching them is waste, now and at exit.
    gc.set_threshold(200_000)
    atexit.register(gc.freeze)
    if command != "leaderboard":
        # The others multiply no large matrix, and idle BLAS threads spin before they sleep.
        os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")


def main(argv: Sequence[str] | None = None) -> int:
    """Runs one command, and returns its exit status. Without `argv`, the process is its own."""
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")
    sides: list[str] = []
    try:
        args = parse(argv)
        sides = getattr(args, "a", None) or []
        args.owns_process = argv is None
        if args.owns_process:
            _start_quickly(args.command)
        with warnings.catch_warnings():
            warnings.showwarning = lambda message, *_, **__: messages.warn(message)
            with commands.destinations.Destinations(args) as out:
                getattr(commands, args.command).run(args, out)
    except KeyboardInterrupt:
        return INTERRUPTED
    except BrokenPipeError:
        return PIPE_CLOSED
    except REFUSALS as error:
        messages.fail(error, sides)
        return 2 if isinstance(error, UsageError) else 1
    return 0
