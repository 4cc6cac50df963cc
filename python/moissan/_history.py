"""The thermo rows of all runs so far."""

from array import array
from math import nan
from typing import Any

import numpy as np
from numpy.typing import NDArray


class History:
    def __init__(self) -> None:
        self._columns: dict[str, array[float]] = {}
        self._rows = 0

    def clear(self) -> None:
        self._columns, self._rows = {}, 0

    def add(self, row: dict[str, float]) -> None:
        for heading in row:
            if heading not in self._columns:
                self._columns[heading] = array("d", [nan]) * self._rows
        for heading, column in self._columns.items():
            column.append(row.get(heading, nan))
        self._rows += 1

    def arrays(self) -> dict[str, NDArray[Any]]:
        arrays: dict[str, NDArray[Any]] = {
            heading: np.array(column) for heading, column in self._columns.items()
        }
        if "Step" in arrays and np.isfinite(arrays["Step"]).all():
            arrays["Step"] = arrays["Step"].astype(np.int64)
        return arrays
