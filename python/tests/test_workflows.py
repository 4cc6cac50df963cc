"""Other people's tools, driving the calculator."""

import numpy as np
import pytest
from ase import Atoms
from ase.build import bulk
from ase.calculators.fd import calculate_numerical_forces, calculate_numerical_stress
from ase.filters import FrechetCellFilter
from ase.optimize import BFGS
from moissan.ase import Calculator
from numpy.testing import assert_allclose
from phonopy import Phonopy
from phonopy.structure.atoms import PhonopyAtoms
from support import MIRROR, SILICON, Lammps, calculated, shaken, turned

# Stillinger and Weber put the pair term's minimum, and so the bond, at 2^(1/6) σ: a = 5.43095 Å.
LATTICE_CONSTANT = 4 / 3**0.5 * 2 ** (1 / 6) * 2.0951


@pytest.mark.parametrize(
    ("precision", "force", "tolerance"), [("single", 1e-4, 1e-4), ("double", 1e-7, 1e-6)]
)
def test_bfgs_finds_the_lattice_constant(precision, force, tolerance):
    atoms = calculated(
        turned(shaken(1, cubic=True), 1.03 * np.eye(3)), Calculator(**SILICON, precision=precision)
    )
    assert BFGS(FrechetCellFilter(atoms), logfile=None).run(fmax=force, steps=200)
    assert_allclose(atoms.cell.lengths(), LATTICE_CONSTANT, rtol=0, atol=tolerance)
    assert_allclose(atoms.cell.angles(), 90, rtol=0, atol=20 * tolerance)
    assert atoms.cell.lengths().round(3).tolist() == [5.431] * 3


# In single precision the energy of these 8 atoms is good to some 3e-6 eV, which the step divides.
@pytest.mark.parametrize(("precision", "step", "tolerance"), [("single", 3e-3, 2e-3), ("double", 1e-5, 1e-7)])
def test_finite_differences_agree(precision, step, tolerance):
    atoms = calculated(turned(shaken((2, 2, 1)), MIRROR), Calculator(**SILICON, precision=precision))
    forces, stress = atoms.get_forces(), atoms.get_stress()
    assert abs(forces).max() > 1
    assert abs(stress).min() > 100 * tolerance / atoms.cell.volume
    assert_allclose(calculate_numerical_forces(atoms, step), forces, rtol=0, atol=tolerance)
    numerical = calculate_numerical_stress(atoms, step / 3)
    assert_allclose(numerical, stress, rtol=0, atol=5 * tolerance / atoms.cell.volume)


def gamma_frequencies(calculator):
    cell = bulk("Si", a=5.431, cubic=True)
    unit = PhonopyAtoms(
        symbols=list(cell.symbols), cell=cell.cell, scaled_positions=cell.get_scaled_positions()
    )
    phonons = Phonopy(unit, 2 * np.eye(3, dtype=int), primitive_matrix="F")
    phonons.generate_displacements(distance=0.01)
    phonons.forces = [
        calculator.get_forces(Atoms(moved.symbols, moved.positions, cell=moved.cell, pbc=True))
        for moved in phonons.supercells_with_displacements
    ]
    phonons.produce_force_constants()
    phonons.run_qpoints([[0, 0, 0]])
    return phonons.qpoints.frequencies[0]


@pytest.mark.parametrize("precision", ["single", "double"])
def test_phonopy_gets_the_same_optical_frequency_as_from_lammps(precision):
    ours, theirs = (
        gamma_frequencies(Calculator(**SILICON, precision=precision)),
        gamma_frequencies(Lammps(**SILICON)),
    )
    print(f"Γ: {ours[-1]:.6f} THz, and {theirs[-1]:.6f} from LAMMPS")
    assert theirs[3] > 15
    assert_allclose(ours[3:], theirs[3:], rtol=1e-3)
