"""Many structures in one call."""

import runpy

import numpy as np
import pytest
from ase import Atoms, units
from ase.build import bulk, fcc111
from ase.constraints import FixAtoms
from moissan import Error
from moissan.ase import Calculator
from support import PROJECT

SILICON = [["*", "*", PROJECT / "examples" / "Si.sw", "Si"]]


def assorted():
    """Thin, skewed, left-handed, turned, open and cell-less ones, and then more than get a place on the GPU each."""
    primitive, cubic = bulk("Si", a=5.431), bulk("Si", a=5.431, cubic=True)
    skewed, mirrored, turned = primitive.copy(), cubic.copy(), cubic.repeat((2, 2, 3))
    skewed.cell[2] += 4 * skewed.cell[0]
    mirrored.cell[0] *= -1
    turned.rotate(37, (1, 2, 3), rotate_cell=True)
    images = [primitive, skewed, mirrored, turned, fcc111("Si", (2, 2, 2), a=3.4, vacuum=4.0)]
    images += [Atoms("Si3", [[0, 0, 0], [2.3, 0, 0], [1, 2, 0]])]
    images += [bulk("Si", a=5.3 + 0.003 * rank, cubic=True).repeat(2)[rank % 3 :] for rank in range(70)]
    for seed, atoms in enumerate(images):
        atoms.rattle(0.05, seed=seed)
    return images


def test_each_structure_gets_what_a_call_of_its_own_gives_in_double_precision():
    images, exact = assorted(), Calculator("sw", SILICON, precision="double")
    results = Calculator("sw", SILICON).calculate_all(iter(images))
    for number, atoms in enumerate(images):
        atoms.calc = exact
        assert results.energies[number] == pytest.approx(atoms.get_potential_energy(), rel=2e-6)
        np.testing.assert_allclose(results.forces[number], atoms.get_forces(), atol=1e-4)
        stress = atoms.get_stress() if atoms.cell.volume else np.full(6, np.nan)
        np.testing.assert_allclose(results.stresses[number], stress, atol=1e-5)
    assert len(exact.calculate_all([]).forces) == 0


def test_charges_and_their_solver_follow_each_structure():
    salt = Calculator("coul/long 5", ["* *"], kspace_style="ewald 1e-9", charges={"Na": 1, "Cl": -1})
    salt.set(precision="double", species=["Na", "Cl"])
    edges = np.linspace(5.0, 6.0, 66)
    energies = salt.calculate_all(bulk("NaCl", "rocksalt", a=a, cubic=True) for a in edges).energies
    madelung = -energies / 4 * (edges / 2) / (units.Hartree * units.Bohr)
    np.testing.assert_allclose(madelung, 1.7475646, rtol=1e-6)


def test_relaxed_copies_are_the_ideal_crystal():
    images = [bulk("Si", a=5.3), bulk("Si", a=5.6, cubic=True)]
    images[1].rotate(20, "x", rotate_cell=True)
    images[1].rattle(0.05)
    for atoms in Calculator("sw", SILICON).relax_all(images, cell="tri"):
        # Stillinger and Weber's energy is -2 ε for each atom, at a bond length of 2^(1/6) σ.
        assert atoms.info["converged"]
        assert atoms.get_potential_energy() / len(atoms) == pytest.approx(-2 * 2.1683, abs=1e-7)
        assert atoms.get_all_distances(mic=True)[0, 1] == pytest.approx(2 ** (1 / 6) * 2.0951, abs=1e-5)
    assert images[0].cell.volume == pytest.approx(5.3**3 / 4)
    (squeezed,) = Calculator("sw", SILICON).relax_all(images[:1], cell="iso", pressure=2 * units.GPa)
    np.testing.assert_allclose(squeezed.get_stress()[:3], -2 * units.GPa, rtol=1e-4)


def test_a_fault_names_its_structure():
    calculator, good = Calculator("sw", SILICON), bulk("Si", a=5.431, cubic=True).repeat(2)
    bad, held = good.copy(), good.copy()
    bad.positions[1] = bad.positions[0]
    held.set_constraint(FixAtoms([0]))
    with pytest.raises(Error, match="in structure 2: "):
        calculator.calculate_all([good, good, bad])
    bad.positions[1] = np.nan
    with pytest.raises(Error, match="in structure 0: "):
        calculator.calculate_all([bad, good])
    bad.cell[0] = bad.cell[1]
    with pytest.raises(ValueError, match="in structure 1: "):
        calculator.calculate_all([good, bad])
    with pytest.raises(ValueError, match="structure 1 has no atoms"):
        calculator.calculate_all([good, Atoms()])
    with pytest.raises(ValueError, match="structure 0 has constraints"):
        calculator.relax_all([held])
    assert calculator.calculate_all([good]).energies[0] == pytest.approx(-64 * 4.3366, rel=1e-5)


def test_the_example_has_the_phonons_that_are_known_for_the_potential():
    frequencies = runpy.run_path(PROJECT / "examples" / "phonons.py")["frequencies"]
    assert frequencies["Γ"] == pytest.approx([0, 0, 0, 17.83, 17.83, 17.83], abs=0.1)
    assert frequencies["X"] == pytest.approx([6.65, 6.65, 12.99, 12.99, 15.63, 15.63], abs=0.02)
