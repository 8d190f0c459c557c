"""polars in a forked process waits for ever for threads that only the parent has."""

import os
import sys

_inherited: set[str] = set()
if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=lambda: _inherited.update({"polars"} & sys.modules.keys()))


def check_polars_can_run() -> None:
    if _inherited:
        raise RuntimeError(
            "polars cannot run a LazyFrame in a process that was forked from one that uses polars. "
            'Start it with multiprocessing.get_context("spawn"), or scan the files by their paths.'
        )
