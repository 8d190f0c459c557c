"""Files in a forked process. polars waits there for ever for threads that only its parent has."""

import os
import pickle
import subprocess
import sys
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, ParamSpec, TypeVar

Arguments = ParamSpec("Arguments")
Result = TypeVar("Result")
_HELPER = (
    "import pickle, sys; sys.path[:] = pickle.load(sys.stdin.buffer); "
    "from eloforge.files.forking import serve; serve()"
)


@dataclass
class _Polars:
    used: bool = False
    # Whether a parent process had imported it, and whether that parent is known to have used it.
    inherited: bool = False
    stuck: bool = False

    def after_fork(self) -> None:
        self.inherited, self.stuck = "polars" in sys.modules, self.used


POLARS = _Polars()
if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=POLARS.after_fork)


def use_polars() -> None:
    """Raises where polars would hang."""
    if POLARS.stuck:
        raise RuntimeError(
            "files cannot be read in a process that was forked after its parent read one. Start it "
            'with multiprocessing.get_context("spawn"), or give it eloforge.Matches of a table.'
        )
    POLARS.used = True


def afresh(
    work: Callable[Arguments, Result], *args: Arguments.args, **kwargs: Arguments.kwargs
) -> Result:
    """Makes a call in a new interpreter. Unlike multiprocessing, this does not run the user's
    script again, and a pool's worker may do it."""
    request = pickle.dumps(sys.path) + pickle.dumps((work, args, kwargs))
    command = [sys.executable, "-P", "-c", _HELPER]
    reply = subprocess.run(command, input=request, stdout=subprocess.PIPE, check=True).stdout
    result: Result = pickle.loads(reply)
    if isinstance(result, Exception):
        raise result
    return result


def serve() -> None:
    work, args, kwargs = pickle.load(sys.stdin.buffer)
    try:
        result: Any = work(*args, **kwargs)
    except Exception as error:
        result = error
    pickle.dump(result, sys.stdout.buffer)
