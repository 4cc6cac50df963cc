"""Charges into calculators and simulations, and out of them."""

import pickle

import moissan
import numpy as np
import pytest
from ase import Atoms
from ase.build import bulk
from ase.calculators.fd import calculate_numerical_forces, calculate_numerical_stress
from moissan.ase import Calculator
from numpy.testing import assert_allclose, assert_array_equal
from support import MIRROR, calculated, turned

COULOMB = 14.399645
IONS = {
    "pair_style": "coul/long 8",
    "pair_coeff": ["* *"],
    "kspace_style": "ewald 1e-8",
    "species": ["Na", "Cl"],
}
CHARGES = {"Na": 1, "Cl": -1}


def salt():
    return bulk("NaCl", "rocksalt", a=5.6)


@pytest.mark.parametrize(("precision", "tolerance"), [("single", 2e-6), ("double", 1e-7)])
def test_rock_salt_has_its_madelung_constant_however_it_is_turned(precision, tolerance):
    atoms = calculated(turned(salt(), MIRROR), Calculator(**IONS, charges=CHARGES, precision=precision))
    assert atoms.get_potential_energy() * 2.8 / COULOMB == pytest.approx(-1.74756459, abs=tolerance)
    assert_array_equal(atoms.get_charges(), [1, -1])
    again = calculated(atoms, pickle.loads(pickle.dumps(Calculator(**atoms.calc.todict()))))
    assert again.get_potential_energy() == atoms.get_potential_energy()


def test_initial_charges_count_and_are_followed():
    atoms = calculated(salt(), Calculator(**IONS, precision="double"))
    with pytest.raises(ValueError, match="needs charges"):
        atoms.get_potential_energy()
    atoms.set_initial_charges([1, -1])
    energy = atoms.get_potential_energy()
    atoms.set_initial_charges([2, -2])
    assert atoms.get_potential_energy() == pytest.approx(4 * energy, rel=1e-7)
    atoms.set_initial_charges([2, -1])
    atoms.rattle(0.2, seed=1)
    with pytest.warns(moissan.ScriptWarning, match="net charge is 1"):
        forces, stress = calculate_numerical_forces(atoms, 1e-4), calculate_numerical_stress(atoms, 1e-5)
    with pytest.warns(moissan.ScriptWarning):
        assert_allclose(atoms.get_forces(), forces, atol=1e-6)
    assert_allclose(atoms.get_stress(), stress, atol=1e-6)


@pytest.mark.parametrize("precision", ["single", "double"])
def test_two_charged_sheets_attract_as_a_capacitors_plates(precision):
    sheets = Atoms("NaCl", [[0, 0, 2], [1, 1, 14]], cell=[3, 3, 16], pbc=[True, True, False])
    sheets.calc = Calculator(**IONS, kspace_modify=["slab 3"], charges=[1, -1], precision=precision)
    assert_allclose(sheets.get_forces()[0], [0, 0, 2 * np.pi * COULOMB / 9], atol=3e-5)


def test_a_simulation_takes_charges_and_gives_them_back():
    simulation = moissan.Simulation.from_atoms(salt(), **IONS, charges=CHARGES)
    simulation.charges = 0.5 * simulation.charges
    with pytest.warns(moissan.ScriptWarning, match="single precision"):
        simulation.run(0)
    assert simulation.evaluate("pe") * 2.8 / COULOMB == pytest.approx(-1.74756459 / 4, abs=1e-7)
    assert_array_equal(simulation.to_atoms().get_initial_charges(), [0.5, -0.5])
    with pytest.raises(ValueError, match="none for Cl"):
        moissan.Simulation.from_atoms(salt(), **IONS, charges={"Na": 1})
