"""The time of one call for the energy, forces and stress of 1,000 silicon atoms, in Moissan and in LAMMPS."""

import ctypes
import statistics
import time
from collections.abc import Callable
from pathlib import Path

import moissan
import numpy as np
from ase import Atoms
from ase.build import bulk
from ase.calculators.calculator import BaseCalculator
from ase.calculators.lammpslib import LAMMPSlib
from lammps import lammps
from moissan.ase import Calculator

PARAMETERS = Path(__file__).parents[2] / "examples" / "Si.sw"
POTENTIAL = ["pair_style sw", f'pair_coeff * * "{PARAMETERS}" Si']
ROUNDS, CALLS = 5, 20

# From positions to forces.
Call = Callable[[np.ndarray], np.ndarray]


def through_ase(crystal: Atoms, calculator: BaseCalculator) -> Call:
    atoms = crystal.copy()
    atoms.calc = calculator

    def call(positions: np.ndarray) -> np.ndarray:
        atoms.positions = positions
        forces = atoms.get_forces()
        atoms.get_potential_energy(), atoms.get_stress()
        return forces

    return call


def through_lammps(crystal: Atoms) -> Call:
    engine, length = lammps(cmdargs=["-log", "none", "-screen", "none"]), crystal.cell[0, 0]
    engine.commands_list(["units metal", "atom_modify map array", f"region cell block {f'0 {length} ' * 3}"])
    engine.commands_list(["create_box 1 cell", "mass 1 28.0855", *POTENTIAL, "neighbor 0.0 bin"])
    engine.create_atoms(len(crystal), None, [1] * len(crystal), crystal.positions.ravel().tolist())
    engine.command("thermo_style custom pe pxx pyy pzz pxy pxz pyz")

    def call(positions: np.ndarray) -> np.ndarray:
        engine.scatter_atoms("x", 1, 3, positions.ctypes.data_as(ctypes.POINTER(ctypes.c_double)))
        engine.command("run 0 post no")
        engine.last_thermo()
        return np.ctypeslib.as_array(engine.gather_atoms("f", 1, 3)).reshape(-1, 3)

    return call


def main() -> None:
    crystal = bulk("Si", a=5.431, cubic=True).repeat(5)
    crystal.translate([0.6, 0.6, 0.6])
    coefficients = [["*", "*", PARAMETERS, "Si"]]
    calls = {
        "LAMMPS, Python interface": through_lammps(crystal),
        "LAMMPS, ASE's LAMMPSlib": through_ase(crystal, LAMMPSlib(lmpcmds=POTENTIAL)),
        "Moissan calculator, single": through_ase(crystal, Calculator("sw", coefficients)),
        "Moissan calculator, double": through_ase(
            crystal, Calculator("sw", coefficients, precision="double")
        ),
    }
    frames = crystal.positions + np.random.default_rng(1).normal(0.0, 0.05, (CALLS + 1, len(crystal), 3))
    forces = {name: call(frames[0]) for name, call in calls.items()}
    seconds: dict[str, list[float]] = {name: [] for name in calls}
    # They take turns, so that a busy spell of the machine falls on all alike.
    for _ in range(ROUNDS):
        for name, call in calls.items():
            for positions in frames[1:]:
                start = time.perf_counter()
                call(positions)
                seconds[name].append(time.perf_counter() - start)

    print(
        f"One call for {len(crystal)} atoms, median of {ROUNDS * CALLS}. The GPU is {moissan.Simulation().device}."
    )
    for name, times in seconds.items():
        error = abs(forces[name] - forces["LAMMPS, Python interface"]).max()
        print(f"  {name:<28} {1e3 * statistics.median(times):7.2f} ms   forces within {error:.0e} eV/Å")


if __name__ == "__main__":
    main()
