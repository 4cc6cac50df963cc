"""The worked example in docs/python.md."""

import re
from pathlib import Path

import matplotlib
import pytest
from support import PROJECT


def test_the_worked_example_runs():
    matplotlib.use("agg")
    Path("examples").symlink_to(PROJECT / "examples")
    (code,) = re.findall(
        r"```python\n(.*?)```", (PROJECT / "docs" / "python.md").read_text("utf-8"), re.DOTALL
    )
    names = {}
    exec(code, names)
    assert Path("expansion.png").stat().st_size > 10_000
    # LAMMPS's means over 20 ps at each temperature, with the same atoms and fixes.
    assert names["constants"] == pytest.approx([5.4310, 5.4396, 5.4474, 5.4537], abs=2e-3)
