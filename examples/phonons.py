"""Phonons of Stillinger-Weber silicon from finite displacements, which all go to the GPU in one call."""

from pathlib import Path

import numpy as np
from ase import units
from ase.build import bulk
from moissan.ase import Calculator

REPEATS, STEP = 4, 0.01
POINTS = {"Γ": [0, 0, 0], "X": [0.5, 0, 0.5], "L": [0.5, 0.5, 0.5]}

primitive = bulk("Si", a=5.431)
crystal = primitive.repeat(REPEATS)
calculator = Calculator("sw", [["*", "*", Path(__file__).with_name("Si.sw"), "Si"]])

# Each atom of the first cell is moved both ways along each axis.
images = []
for atom, axis, sign in np.ndindex(len(primitive), 3, 2):
    images.append(crystal.copy())
    images[-1].positions[atom, axis] += STEP * (-1) ** sign
forces = np.reshape(calculator.calculate_all(images).forces, (6, 2, REPEATS**3, 6))
constants = (forces[:, 1] - forces[:, 0]) / (2 * STEP * primitive.get_masses()[0])

cells = np.array(list(np.ndindex(REPEATS, REPEATS, REPEATS)))
frequencies = {}
for name, point in POINTS.items():
    matrix = np.einsum("icj,c->ij", constants, np.exp(2j * np.pi * cells @ point))
    frequencies[name] = np.sqrt(abs(np.linalg.eigvalsh(matrix))) * units.s / (2e12 * np.pi)
    print(name, frequencies[name].round(2), "THz")
