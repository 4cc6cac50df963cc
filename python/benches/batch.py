"""The time for energies, forces and stresses of 1,000 structures of 64 silicon atoms, one by one and in one call."""

import statistics
import time
from collections.abc import Callable
from pathlib import Path

import moissan
import numpy as np
from ase import Atoms
from ase.build import bulk
from moissan.ase import Calculator

PARAMETERS = Path(__file__).parents[2] / "examples" / "Si.sw"
STRUCTURES, ROUNDS = 1000, 5


def structures(strain: float) -> list[Atoms]:
    random, crystal = np.random.default_rng(1), bulk("Si", a=5.431, cubic=True).repeat(2)
    images = [crystal.copy() for _ in range(STRUCTURES)]
    for atoms in images:
        atoms.set_cell(crystal.cell * (1 + random.uniform(-strain, strain)), scale_atoms=True)
        atoms.positions += random.normal(0.0, 0.05, (len(atoms), 3))
    return images


def one_by_one(calculator: Calculator, images: list[Atoms]) -> list[np.ndarray]:
    forces = []
    for atoms in images:
        atoms.calc = calculator
        forces.append(atoms.get_forces())
        atoms.get_potential_energy(), atoms.get_stress()
    return forces


def together(calculator: Calculator, images: list[Atoms]) -> list[np.ndarray]:
    return calculator.calculate_all(images).forces


def timed(
    way: Callable[[Calculator, list[Atoms]], list[np.ndarray]], images: list[Atoms]
) -> tuple[float, np.ndarray]:
    """The median of some rounds, after one that compiles the kernels, and the forces."""
    calculator, seconds = Calculator("sw", [["*", "*", PARAMETERS, "Si"]]), []
    for _ in range(ROUNDS + 1):
        start = time.perf_counter()
        forces = way(calculator, images)
        seconds.append(time.perf_counter() - start)
    return statistics.median(seconds[1:]), np.array(forces)


def main() -> None:
    print(
        f"{STRUCTURES} structures of 64 atoms, median of {ROUNDS}. The GPU is {moissan.Simulation().device}."
    )
    for name, strain in [("one cell", 0.0), ("a cell for each", 0.02)]:
        images = structures(strain)
        (slow, expected), (fast, forces) = timed(one_by_one, images), timed(together, images)
        print(
            f"  {name:<16} one by one {1e3 * slow:7.1f} ms, together {1e3 * fast:6.1f} ms: {slow / fast:4.1f} times "
            f"as fast, with forces within {abs(forces - expected).max():.0e} eV/Å"
        )


if __name__ == "__main__":
    main()
