"""A progress bar for long work, on a terminal or in a notebook, and silence anywhere else."""

import sys
import time
import warnings
from typing import Any, Self

SECONDS_BEFORE_SHOWN = 1.0


class Progress:
    """Call it with the work done so far in this stage. Use it in a `with` block."""

    def __init__(self, title: str, total: int | None, unit: str = " matches") -> None:
        self._options = {"desc": title, "total": total, "unit": unit}
        self._started = time.monotonic()
        self._earlier = 0
        self._bar: Any = None

    def __call__(self, done: int) -> None:
        done += self._earlier
        if self._bar is not None:
            self._bar.update(done - self._bar.n)
        elif time.monotonic() - self._started > SECONDS_BEFORE_SHOWN and _is_watched():
            with warnings.catch_warnings():
                # Without ipywidgets, tqdm warns and then draws its text bar, which does the job.
                warnings.simplefilter("ignore")
                from tqdm.auto import tqdm

            self._bar = tqdm(initial=done, unit_scale=True, leave=False, **self._options)  # type: ignore[call-overload]

    def finish_stage(self, done: int) -> None:
        """Counts a stage's work. The next stage reports from 0 again."""
        self._earlier += done
        self(0)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        if self._bar is not None:
            self._bar.close()


class Silent(Progress):
    """For a worker, whose terminal is not its own."""

    def __init__(self) -> None:
        super().__init__("", None)

    def __call__(self, done: int) -> None:
        pass


def _is_watched() -> bool:
    return "ipykernel" in sys.modules or (sys.stderr is not None and sys.stderr.isatty())
