"""The calculator against LAMMPS, for every kind of cell."""

import copy
import itertools
import pickle

import ase.io
import moissan
import numpy as np
import pytest
from ase import Atoms
from ase.calculators.calculator import PropertyNotImplementedError
from moissan.ase import Calculator
from numpy.testing import assert_allclose, assert_array_equal
from support import ALLOY, MIRROR, PROJECT, ROTATION, SILICON, Lammps, calculated, shaken, turned

# For an atom's energy and for its virial in eV, and for forces in eV/Å.
TOLERANCES = {"single": 3e-5, "double": 1e-10}
IDENTITY = np.eye(3)


@pytest.fixture(params=TOLERANCES)
def calculator(request):
    return Calculator(**SILICON, precision=request.param)


def check(atoms, calculator, reference, matrix=IDENTITY):
    """`reference` has the same atoms, before they were turned by the matrix."""
    atoms, tolerance = calculated(atoms, calculator), TOLERANCES[calculator.parameters["precision"]]
    if reference.calc is None:
        reference = calculated(reference, Lammps(**SILICON))

    def close(ours, theirs, scale=1):
        assert_allclose(ours, theirs, rtol=0, atol=tolerance * scale)

    close(atoms.get_potential_energy(), reference.get_potential_energy(), len(atoms))
    # Rounding grows with stiffness: in SiC, with 4 eV/Å rms, one ulp of f32 in the bonds changes forces by 3e-5.
    strength = max(1, reference.get_forces().std())
    close(atoms.get_forces(), reference.get_forces() @ matrix, strength)
    close(atoms.get_potential_energies(), reference.get_potential_energies())
    if atoms.cell.rank < 3:
        with pytest.raises(PropertyNotImplementedError):
            atoms.get_stress()
        return
    for stress, count in [(Atoms.get_stress, len(atoms)), (Atoms.get_stresses, 1)]:
        expected = matrix.T @ stress(reference, voigt=False) @ matrix * reference.cell.volume
        close(stress(atoms, voigt=False) * atoms.cell.volume, expected, count * strength)


@pytest.mark.parametrize("matrix", [IDENTITY, ROTATION, MIRROR], ids=["plain", "rotated", "left-handed"])
def test_any_orientation(calculator, matrix):
    check(turned(shaken(), matrix), calculator, shaken(), matrix)


def test_a_very_skewed_cell_with_atoms_far_outside(calculator):
    atoms = turned(shaken(), MIRROR)
    atoms.cell = np.array([[1, 40, 0], [0, 1, 0], [-7, 3, 1]]) @ atoms.cell
    atoms.positions[::3] += 3 * atoms.cell[0]
    check(atoms, calculator, shaken(), MIRROR)


@pytest.mark.parametrize("pbc", list(itertools.product([False, True], repeat=3))[:-1], ids=str)
def test_free_edges_whether_given_or_missing(calculator, pbc):
    free, reference = ~np.array(pbc), shaken()
    reference.cell[free] *= 4
    atoms = turned(shaken(), MIRROR)
    atoms.pbc = pbc
    check(atoms, calculator, reference, MIRROR)
    atoms.cell[free] = 0
    check(atoms, calculator, reference, MIRROR)
    atoms.pbc = True
    check(atoms, calculator, reference, MIRROR)


def test_cells_smaller_than_the_cutoff(calculator):
    check(shaken(1), calculator, shaken(1))
    alone = Atoms("Si", cell=[[2.5, 0, 0], [0.3, 2.6, 0], [0.1, -0.2, 2.7]], pbc=True)
    check(alone, calculator, alone)


@pytest.mark.parametrize(
    "atoms", [Atoms("Si", [(1, 2, 3)]), Atoms(), Atoms(cell=[3, 3, 3], pbc=True)], ids=str
)
def test_one_atom_or_none(calculator, atoms):
    atoms = calculated(atoms, calculator)
    assert atoms.get_potential_energy() == 0
    assert_array_equal(atoms.get_forces(), np.zeros((len(atoms), 3)), strict=True)
    assert_array_equal(atoms.get_potential_energies(), np.zeros(len(atoms)), strict=True)


@pytest.mark.parametrize("precision", TOLERANCES)
def test_the_atoms_may_change_in_any_way_between_calls(precision):
    calculator, random = Calculator(**ALLOY, precision=precision), np.random.default_rng(3)
    for repeat, germanium, scale in [(2, 0.5, 1), (2, 0.3, 1.12), (2, 1, 0.96), (3, 0, 1), (2, 0.5, 1)]:
        atoms = turned(shaken(repeat), scale * IDENTITY)
        atoms.symbols[random.random(len(atoms)) < germanium] = "Ge"
        check(atoms, calculator, calculated(atoms, Lammps(**ALLOY)))


def from_file(style, name, *elements):
    return {"pair_style": style, "pair_coeff": [["*", "*", PROJECT / "examples" / name, *elements]]}


LENNARD_JONES = {
    "pair_style": "lj/cut 5.0",
    "pair_coeff": [[1, 1, 0.01, 2.1], [2, 2, 0.02, 2.2]],
    "pair_modify": ["mix arithmetic shift yes"],
    "species": ["Ar", "Ne"],
}


@pytest.mark.parametrize("precision", TOLERANCES)
@pytest.mark.parametrize(
    ("potential", "species", "scale"),
    [
        (from_file("tersoff", "SiC.tersoff", "Si", "C"), ["Si", "C"], 0.82),
        (from_file("eam/alloy", "Cu.eam.alloy", "Cu"), ["Cu"], 1.0),
        (LENNARD_JONES, ["Ar", "Ne"], 1.0),
    ],
    ids=["tersoff", "eam", "lj"],
)
def test_other_potentials(potential, species, scale, precision):
    calculator = Calculator(**potential, precision=precision)
    for seed, strain in enumerate([1.0, 1.003, 0.98]):
        atoms = turned(shaken(4, seed), scale * strain * IDENTITY)
        atoms.symbols = species * (len(atoms) // len(species))
        reference = calculated(atoms, Lammps(**{**potential, "species": species}))
        check(turned(atoms, MIRROR), calculator, reference, MIRROR)


def test_a_result_does_not_depend_on_earlier_calls_even_failed_ones():
    calculator, first = Calculator(**SILICON), shaken(3)
    forces = calculator.get_forces(first)
    calculator.get_forces(turned(shaken(3, seed=2), 0.97 * IDENTITY))
    assert_array_equal(calculator.get_forces(first), forces)
    doubled = first.copy()
    doubled.positions[4] = doubled.positions[2]
    with pytest.raises(moissan.Error, match="atoms 3 and 5 are in the same place"):
        calculator.get_forces(doubled)
    assert_array_equal(calculator.get_forces(first), forces)


def test_a_path_may_have_any_characters(tmp_path):
    path = tmp_path / "my $files #1.sw"
    path.write_text((PROJECT / "examples" / "Si.sw").read_text())
    for coefficients in [f"* * '{path}' Si", [["*", "*", path, "Si"]]]:
        check(shaken(), Calculator("sw", coefficients), shaken())


def test_parameters_can_be_changed_copied_and_stored(calculator):
    atoms = calculated(shaken(), calculator)
    energy = atoms.get_potential_energy()
    ase.io.write("atoms.traj", atoms)
    assert ase.io.read("atoms.traj").get_potential_energy() == energy
    for twin in [copy.deepcopy(calculator), pickle.loads(pickle.dumps(calculator))]:
        check(shaken(seed=2), twin, shaken(seed=2))
    calculator.set(pair_style="sw threebody off")
    check(atoms, calculator, calculated(atoms, Lammps("sw threebody off", SILICON["pair_coeff"])))


@pytest.mark.parametrize(
    ("atoms", "changes", "exception", "message"),
    [
        (Atoms("SiC", [(0, 0, 0), (2, 0, 0)]), {}, ValueError, "have C, but the atom types are Si"),
        (Atoms("SiC"), {"pair_coeff": ["* * mW.sw mW"]}, ValueError, "say which element"),
        (Atoms("Si"), {"species": ["Silicon"]}, ValueError, "not a chemical symbol"),
        (Atoms("Si", [(0, np.nan, 0)]), {}, moissan.Error, "position of atom 1 is out of range"),
        (Atoms("Si", cell=[1, np.inf, 1]), {}, ValueError, "not finite"),
        (Atoms("Si", cell=[[3, 0, 0], [6, 0, 0], [0, 0, 3]], pbc=True), {}, ValueError, "not independent"),
        (Atoms("Si", cell=[0.1, 5, 5], pbc=True), {}, moissan.Error, "0.1000 thick"),
        (Atoms("Si"), {"pair_style": "ws"}, moissan.Error, "did you mean `sw`"),
        (Atoms("Si"), {"pair_coeff": ["* * absent.sw Si"]}, moissan.Error, "absent.sw"),
        (Atoms("Si"), {"pair_coeff": []}, moissan.Error, "no parameters"),
        (Atoms("Si"), {"precision": "half"}, ValueError, "'single' or 'double'"),
        (Atoms("Si"), {"device": "abacus"}, moissan.Error, "no device matches `abacus`"),
    ],
)
def test_bad_input_is_named(atoms, changes, exception, message):
    with pytest.raises(exception, match=message):
        Calculator(**{**SILICON, **changes}).get_forces(atoms)


@pytest.mark.parametrize(
    ("style", "words"),
    [("eam", [1, 1, PROJECT / "tests" / "data" / "X.eam"]), ("sw", SILICON["pair_coeff"][0])],
)
def test_parameters_for_another_element_give_a_warning(style, words, recwarn):
    """`X.eam` does not name its element, but has the mass of silicon."""
    copper = shaken()
    copper.symbols = "Cu" * len(copper)
    calculated(shaken(), Calculator(style, [words], species=["Si"])).get_potential_energy()
    assert not recwarn
    with pytest.warns(UserWarning, match=r"type 1 are Cu, but their parameters \(.*\) are for Si"):
        calculated(copper, Calculator(style, [words], species=["Cu"])).get_potential_energy()
    with pytest.warns(UserWarning, match="are for Si"):
        moissan.Simulation.from_atoms(copper, style, [words], species=["Cu"])
