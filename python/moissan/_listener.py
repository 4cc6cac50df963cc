"""Where the engine's output goes: the screen, warnings, the history and a progress bar."""

import sys
import warnings
from typing import Any

from ._history import History

# The seconds that a run may take without showing a bar.
_PATIENCE = 0.3


class ScriptWarning(UserWarning):
    """What the log shows as a WARNING."""


def _is_interactive() -> bool:
    return "ipykernel" in sys.modules or (sys.stderr is not None and sys.stderr.isatty())


class Listener:
    """Hears one call. With `steps`, it takes all runs for pieces of one with that many."""

    def __init__(
        self,
        history: History | None = None,
        verbose: bool = False,
        progress: bool | None = False,
        steps: int | None = None,
    ) -> None:
        self._history, self._verbose, self._steps = history, verbose, steps
        self._shows_bar = _is_interactive() if progress is None else progress
        self._bar: Any = None
        self._done_before = 0
        self._repeats_row = False

    def start_piece(self, done_before: int) -> None:
        self._done_before, self._repeats_row = done_before, done_before > 0

    def line(self, text: str) -> None:
        if text.startswith("WARNING: "):
            warnings.warn(text.removeprefix("WARNING: "), ScriptWarning, stacklevel=4)
        elif self._verbose:
            (print if self._bar is None else self._bar.write)(text)

    def row(self, columns: list[tuple[str, float]]) -> None:
        if self._history is not None and not self._repeats_row:
            self._history.add(dict(columns))
        self._repeats_row = False

    def progress(self, done: int, steps: int) -> None:
        if not self._shows_bar:
            return
        if self._bar is None:
            from tqdm.auto import tqdm

            self._bar = tqdm(total=self._steps or steps, unit="step", delay=_PATIENCE, leave=False)
        self._bar.update(self._done_before + done - self._bar.n)

    def finished(self) -> None:
        if self._steps is None:
            self.close()

    def close(self) -> None:
        if self._bar is not None:
            self._bar.close()
        self._bar = None
