"""Many of ASE's `Atoms` as the arrays that the engine takes in one call, and its results in their own orientations."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from ase import Atoms
from ase.data import atomic_masses, atomic_numbers

from ._atoms import charges_of, molecules_of, types_of_numbers
from ._orientation import oriented, to_voigt
from ._types import Charges, Floats


@dataclass(frozen=True)
class Results:
    """What the potential gives for each of many structures, in ASE's units.

    Attributes:
        energies: One for each structure.
        forces: An array for each structure.
        stresses: A row of six for each structure, in Voigt's order. It is NaN for a cell without a volume.
    """

    energies: Floats
    forces: list[Floats]
    stresses: Floats


class Structures:
    """Its public attributes are those of `Structures` in python/src/batch.rs."""

    def __init__(
        self, images: Sequence[Atoms], species: Sequence[str], charges: Charges | None, needs_charges: bool
    ) -> None:
        self.sizes = [len(atoms) for atoms in images]
        if 0 in self.sizes:
            raise ValueError(f"structure {self.sizes.index(0)} has no atoms")
        self._cells = np.array([atoms.cell.array for atoms in images])
        positions = [atoms.positions for atoms in images]
        pbc = np.array([atoms.pbc for atoms in images])
        self.rotations, self.boxes, self.periodic = oriented(self._cells, pbc, positions)
        self.positions = np.concatenate([x @ turn for x, turn in zip(positions, self.rotations, strict=True)])
        self.types = types_of_numbers(np.concatenate([atoms.numbers for atoms in images]), species)
        self.masses = [float(atomic_masses[atomic_numbers[symbol]]) for symbol in species]
        self.molecules, self.charges = None, None
        if any("mol-id" in atoms.arrays for atoms in images):
            each = [molecules_of(atoms) or [0] * len(atoms) for atoms in images]
            self.molecules = np.concatenate(each).astype(np.uint32)
        if charges is not None or needs_charges:
            given = [charges_of(atoms, charges, needs_charges) for atoms in images]
            self.charges = np.concatenate([each for each in given if each is not None])

    def turned_back(self, vectors: Floats) -> list[Floats]:
        """From a vector for each atom of all structures, those of each in its own orientation."""
        ends = np.cumsum(self.sizes).tolist()
        parts = zip(ends, self.sizes, self.rotations, strict=True)
        return [vectors[end - size : end] @ rotation.T for end, size, rotation in parts]

    def results(
        self, energies: Floats, forces: Floats, virials: Floats, cells: Floats | None = None
    ) -> Results:
        volumes = abs(np.linalg.det(self._cells if cells is None else cells))
        turned = (virials[:, None] @ to_voigt(self.rotations))[:, 0]
        return Results(
            energies, self.turned_back(forces), -turned / np.where(volumes, volumes, np.nan)[:, None]
        )
