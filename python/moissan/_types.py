"""Names for the types that the package's modules share."""

import os
from collections.abc import Mapping, Sequence
from typing import TypeAlias

import numpy as np
from numpy.typing import NDArray

Floats: TypeAlias = NDArray[np.float64]

# A box's origin, its lengths lx, ly, lz, its tilts xy, xz, yz, and whether each edge is periodic.
Box: TypeAlias = tuple[list[float], list[float], list[float], list[bool]]

# What follows a command's name: as text, or as words that are taken as they are.
Words: TypeAlias = str | Sequence[str | float | os.PathLike[str]]
# What follows `pair_style`, or the path of a NEP model.
Style: TypeAlias = Words | os.PathLike[str]
# The charge of each element, or of each atom.
Charges: TypeAlias = Mapping[str, float] | Sequence[float] | Floats
# What follows `pair_style`, each `pair_coeff` and each `pair_modify`, and any `kspace_style` and each `kspace_modify`.
PotentialWords = tuple[list[str], list[list[str]], list[list[str]], tuple[list[str], list[list[str]]] | None]
