"""From any ASE cell to a box that the engine takes, and back."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import ArrayLike, NDArray

from ._types import Box, Floats

# The product of a cell's lengths over its volume, up to which it is kept as given. Any reduced cell is under 1.5.
_MOST_SKEW = 3.0
# The rows and columns of a symmetric tensor's components, in LAMMPS's order and in Voigt's.
_LAMMPS = [0, 1, 2, 0, 0, 1], [0, 1, 2, 1, 2, 2]
_VOIGT = [0, 1, 2, 1, 0, 0], [0, 1, 2, 2, 2, 1]


def edges_of(box: Box) -> Floats:
    _, (lx, ly, lz), (xy, xz, yz), _ = box
    return np.array([[lx, 0.0, 0.0], [xy, ly, 0.0], [xz, yz, lz]])


def _completed(cell: Floats) -> Floats:
    """Fills in missing edges with unit vectors at right angles to the rest, along their own axes if possible."""
    edges = cell.copy()
    for axis in np.flatnonzero(~cell.any(axis=1)):
        across = np.eye(3) - np.linalg.pinv(edges) @ edges
        lengths = np.linalg.norm(across, axis=1)
        best = axis if lengths[axis] > 0.5 else lengths.argmax()
        edges[axis] = across[best] / lengths[best]
    return edges


def _is_skewed(edges: Floats, most: float = _MOST_SKEW) -> NDArray[np.bool_]:
    """Like the next two, it takes one matrix or a stack of them."""
    return np.asarray(np.linalg.norm(edges, axis=-1).prod(axis=-1) > most * abs(np.linalg.det(edges)))


def _turned(edges: Floats) -> tuple[Floats, Floats]:
    """The rotation that puts a along x and b in the xy plane, and the edges after it."""
    rotation, upper = np.linalg.qr(edges.swapaxes(-1, -2))
    signs = np.sign(upper.diagonal(axis1=-2, axis2=-1))[..., None, :]
    turned = upper.swapaxes(-1, -2) * signs
    turned[abs(turned) < 1e-14 * turned.diagonal(axis1=-2, axis2=-1)[..., None]] = 0.0
    return rotation * signs, turned


def to_voigt(rotation: Floats) -> Floats:
    """The matrix that turns symmetric tensors back, from LAMMPS's order to Voigt's."""
    units, rotation = np.zeros((6, 3, 3)), rotation[..., None, :, :]
    units[range(6), _LAMMPS[0], _LAMMPS[1]] = units[range(6), _LAMMPS[1], _LAMMPS[0]] = 1.0
    matrix: Floats = (rotation @ units @ rotation.swapaxes(-1, -2))[..., _VOIGT[0], _VOIGT[1]]
    return matrix


class Orientation:
    """The box has a along x and b in the xy plane. A left-handed cell is mirrored, which no potential can tell.

    A very skewed cell would need many periodic images, so it is exchanged for the most compact one of its lattice.
    An edge of no length is not periodic, whatever `pbc` says, as in ASE's own geometry.
    """

    def __init__(self, cell: ArrayLike, pbc: ArrayLike) -> None:
        self._given = np.array(cell, dtype=float)
        if not np.isfinite(self._given).all():
            raise ValueError(f"the cell is not finite: {self._given.tolist()}")
        self._periodic = np.asarray(pbc, dtype=bool) & self._given.any(axis=1)
        self._reduction = np.eye(3)
        kept = self._reduced() if _is_skewed(_completed(self._given)) else self._given
        self._missing = np.flatnonzero(~kept.any(axis=1))
        self.rotation, self._edges = _turned(_completed(kept))
        self._to_voigt = to_voigt(self.rotation)

    def _reduced(self) -> Floats:
        from ase.geometry.minkowski_reduction import minkowski_reduce

        lattice = self._given * self._periodic[:, None]
        if _is_skewed(_completed(lattice), 1e12):
            raise ValueError(f"the cell's periodic edges are not independent: {self._given.tolist()}")
        self._reduction = np.array(minkowski_reduce(_completed(lattice), self._periodic)[1], dtype=float)
        whole: Floats = self._reduction @ self._given
        return self._reduction @ lattice if _is_skewed(_completed(whole)) else whole

    def box(self, positions: Floats) -> Box:
        """The box, for positions that have been turned. Along a missing edge it spans the atoms."""
        origin, edges = np.zeros(3), self._edges.copy()
        for axis in self._missing if len(positions) and np.isfinite(positions).all() else ():
            heights = positions @ self._edges[axis]
            origin += heights.min() * self._edges[axis]
            edges[axis] *= max(np.ptp(heights), 1.0)
        tilts = edges[[1, 2, 2], [0, 0, 1]]
        return origin.tolist(), np.diag(edges).tolist(), tilts.tolist(), self._periodic.tolist()

    def cell(self, box: Box) -> Floats:
        """The caller's cell for a box that may have changed. Edges that were never periodic are as given."""
        cell = np.linalg.inv(self._reduction).round() @ edges_of(box) @ self.rotation.T
        return np.where((self._periodic | box[3])[:, None], cell, self._given)

    def voigt(self, tensors: Floats) -> Floats:
        """Turns symmetric tensors back, from LAMMPS's order to Voigt's."""
        return tensors @ self._to_voigt


def oriented(
    cells: Floats, pbc: NDArray[np.bool_], positions: Sequence[Floats]
) -> tuple[Floats, Floats, NDArray[np.bool_]]:
    """What `Orientation` gives each of many cells: its rotation, its box's nine numbers, and its periodic axes.

    Cells that are kept as they are given, as most are, take no time of their own.
    """
    rotations, boxes, periodic = np.zeros_like(cells), np.zeros((len(cells), 9)), pbc.copy()
    is_plain = np.asarray(np.isfinite(cells).all(axis=(1, 2)) & np.all(cells.any(axis=2), axis=1))
    is_plain[is_plain] = ~_is_skewed(cells[is_plain])
    rotations[is_plain], edges = _turned(cells[is_plain])
    boxes[is_plain, 3:] = edges[:, [0, 1, 2, 1, 2, 2], [0, 1, 2, 0, 0, 1]]
    for number in np.flatnonzero(~is_plain).tolist():
        try:
            orientation = Orientation(cells[number], pbc[number])
        except ValueError as error:
            raise ValueError(f"in structure {number}: {error}") from None
        origin, lengths, tilts, periodic[number] = orientation.box(positions[number] @ orientation.rotation)
        rotations[number], boxes[number] = orientation.rotation, [*origin, *lengths, *tilts]
    return rotations, boxes, periodic
