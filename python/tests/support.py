"""Structures, and LAMMPS's answers for them."""

import sys
from pathlib import Path

import numpy as np
from ase.build import bulk
from ase.calculators.calculator import Calculator
from lammps import lammps

PROJECT = Path(__file__).parents[2]
SILICON = {"pair_style": "sw", "pair_coeff": [["*", "*", PROJECT / "examples" / "Si.sw", "Si"]]}
ALLOY = {
    "pair_style": "sw",
    "pair_coeff": [["*", "*", PROJECT / "tests" / "data" / "alloy.sw", "X", "Y"]],
    "species": ["Si", "Ge"],
}
MOISSAN = Path(sys.executable).with_name("moissan")
# LAMMPS's bars in an eV/Å³.
BARS = 1.6021765e6

CRYSTAL = f"""units metal
atom_modify map array
lattice diamond 5.431 origin 0.125 0.125 0.125
region cell block 0 2 0 2 0 2
create_box 1 cell
create_atoms 1 box
mass 1 28.0855
pair_style sw
pair_coeff * * "{PROJECT}/examples/Si.sw" Si
velocity all create 600 4711
"""


def shaken(repeat=(2, 2, 2), seed=1, cubic=False):
    """Silicon with no symmetry left, in a cell of LAMMPS's form."""
    atoms = bulk("Si", a=5.431, cubic=cubic).repeat(repeat)
    atoms.set_cell(np.linalg.cholesky(atoms.cell @ atoms.cell.T), scale_atoms=True)
    atoms.set_cell(atoms.cell @ [[1.01, 0, 0], [0.02, 0.98, 0], [-0.01, 0.03, 1.0]], scale_atoms=True)
    atoms.rattle(0.08, seed=seed)
    return atoms


def turned(atoms, matrix):
    copy = atoms.copy()
    copy.cell, copy.positions = atoms.cell @ matrix, atoms.positions @ matrix
    return copy


ROTATION = np.linalg.qr(np.random.default_rng(5).normal(size=(3, 3)))[0]
ROTATION *= np.sign(np.linalg.det(ROTATION))
MIRROR = ROTATION * [1, -1, 1]


def new_lammps(script=""):
    engine = lammps(cmdargs=["-log", "none", "-screen", "none"])
    engine.commands_string(script)
    return engine


def gathered(engine, name, columns=3):
    return np.array(engine.gather(name, 1, columns)).reshape(-1, columns)


class Lammps(Calculator):
    """For a periodic cell in LAMMPS's form. It shares no code with the calculator under test."""

    implemented_properties = ("energy", "energies", "forces", "stress", "stresses")

    def __init__(self, pair_style, pair_coeff, pair_modify=(), species=("Si",)):
        super().__init__()
        quoted = [" ".join(f'"{word}"' for word in words) for words in pair_coeff]
        self.potential = [f"pair_style {pair_style}", *(f"pair_coeff {words}" for words in quoted)]
        self.potential += [f"pair_modify {words}" for words in pair_modify]
        self.species = list(species)

    def calculate(self, atoms, properties, system_changes):
        super().calculate(atoms, properties, system_changes)
        (lx, _, _), (xy, ly, _), (xz, yz, lz) = atoms.cell
        assert not np.triu(atoms.cell, 1).any()
        with new_lammps(f"""units metal
            atom_modify map array
            region cell prism 0 {lx} 0 {ly} 0 {lz} {xy} {xz} {yz}
            create_box {len(self.species)} cell
            mass * 1
            compute energy all pe/atom
            compute stress all stress/atom NULL virial
            compute sums all reduce sum c_energy c_stress[*]
            thermo_style custom pe c_sums[*] pxx pyy pzz pyz pxz pxy""") as engine:
            types = [self.species.index(symbol) + 1 for symbol in atoms.symbols]
            engine.create_atoms(
                len(atoms), None, types, atoms.get_positions(wrap=True, eps=0).ravel().tolist()
            )
            engine.commands_list([*self.potential, "run 0"])
            pressure = [engine.get_thermo(f"p{axes}") for axes in ("xx", "yy", "zz", "yz", "xz", "xy")]
            self.results = {
                "energy": engine.get_thermo("pe"),
                "energies": gathered(engine, "c_energy", 1)[:, 0],
                "forces": gathered(engine, "f"),
                "stress": -np.array(pressure) / BARS,
                "stresses": gathered(engine, "c_stress", 6)[:, [0, 1, 2, 5, 4, 3]] / BARS / atoms.cell.volume,
            }


def calculated(atoms, calculator):
    copy = atoms.copy()
    copy.calc = calculator
    return copy
