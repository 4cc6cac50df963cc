"""The usual readers get from the command's files what LAMMPS has in memory for the same script."""

import subprocess
from types import SimpleNamespace

import ase.io
import lammps_logfile
import MDAnalysis
import numpy as np
import pytest
from ase.cell import Cell
from ase.units import fs
from numpy.testing import assert_allclose, assert_array_equal
from support import MOISSAN, PROJECT, gathered, new_lammps

# The crystal drifts by more than 3 Å, so that many atoms cross the faces of its tilted cell.
SETTING = f"""units metal
atom_modify map array
lattice diamond 5.5 origin 0.125 0.125 0.125
region cell block 0 3 0 2 0 2
create_box 2 cell
create_atoms 1 box basis 5 2 basis 6 2 basis 7 2 basis 8 2
change_box all triclinic xy final 0.9 xz final -0.6 yz final 0.3 remap units box
mass 1 28.0855
mass 2 72.63
pair_style sw
pair_coeff * * "{PROJECT}/tests/data/alloy.sw" X Y
velocity all create 600 4711
velocity all set 80 -60 40 sum yes units box
fix move all nve
thermo_style custom step temp pe press
thermo 20
"""
OUTPUT = """dump custom all custom 20 atoms.dump id element xu yu zu vx vy vz fx fy fz
dump_modify custom element Si Ge format float %.12g
dump xyz all extxyz 20 atoms.xyz
dump_modify xyz element Si Ge
dump dcd all dcd 20 atoms.dcd
dump_modify dcd unwrap yes
run 40
write_data atoms.data
"""
CELL = Cell([[16.5, 0, 0], [0.9, 11, 0], [-0.6, 0.3, 11]])
SYMBOLS = (["Si"] * 4 + ["Ge"] * 4) * 12
ANGSTROMS_PER_PICOSECOND = 1 / (1000 * fs)


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("files")
    subprocess.run([MOISSAN, "-screen", "none"], input=SETTING + OUTPUT, text=True, cwd=folder, check=True)
    return folder


@pytest.fixture(scope="module")
def frames():
    frames = []
    with new_lammps(SETTING + "compute unwrapped all property/atom xu yu zu") as engine:
        for step in (0, 20, 40):
            engine.command(f"run {step} upto")
            x, v, f = (gathered(engine, name) for name in ("c_unwrapped", "v", "f"))
            frames.append(SimpleNamespace(positions=x, velocities=v, forces=f, thermo=engine.last_thermo()))
    assert (np.floor(CELL.scaled_positions(frames[-1].positions)) != 0).any(axis=0).all()
    return frames


def check(atoms, frame, is_wrapped=False):
    assert list(atoms.symbols) == SYMBOLS
    assert atoms.pbc.all()
    assert_allclose(atoms.cell, CELL, rtol=0, atol=1e-9)
    periods = CELL.scaled_positions(frame.positions - atoms.positions).round() * is_wrapped
    assert_allclose(atoms.positions + periods @ CELL, frame.positions, rtol=0, atol=1e-4)


def test_ase_reads_a_custom_dump(folder, frames):
    for atoms, frame in zip(ase.io.read(folder / "atoms.dump", ":", "lammps-dump-text"), frames, strict=True):
        check(atoms, frame)
        assert_allclose(
            atoms.get_velocities() / ANGSTROMS_PER_PICOSECOND, frame.velocities, rtol=0, atol=1e-3
        )
        assert_allclose(atoms.get_forces(), frame.forces, rtol=0, atol=1e-3)


def test_ase_reads_an_extxyz_dump(folder, frames):
    for atoms, frame in zip(ase.io.read(folder / "atoms.xyz", ":"), frames, strict=True):
        check(atoms, frame, is_wrapped=True)
        assert_allclose(atoms.arrays["vel"], frame.velocities, rtol=0, atol=1e-3)
        assert_allclose(atoms.get_forces(), frame.forces, rtol=0, atol=1e-3)


def test_ase_reads_a_data_file(folder, frames):
    atoms = ase.io.read(folder / "atoms.data", format="lammps-data")
    check(atoms, frames[-1])
    assert_allclose(atoms.get_masses()[3:5], [28.0855, 72.63], rtol=1e-6)
    assert_allclose(
        atoms.get_velocities() / ANGSTROMS_PER_PICOSECOND, frames[-1].velocities, rtol=0, atol=1e-3
    )


@pytest.mark.filterwarnings("ignore:DCDReader currently makes independent timesteps")
def test_mdanalysis_reads_a_dcd_file(folder, frames):
    universe = MDAnalysis.Universe.empty(len(SYMBOLS))
    universe.load_new(folder / "atoms.dcd", format="LAMMPS", timeunit="ps")
    assert universe.trajectory.dt == pytest.approx(0.02)
    for read, frame in zip(universe.trajectory, frames, strict=True):
        assert_allclose(read.dimensions, CELL.cellpar(), rtol=1e-6)
        assert_allclose(read.positions, frame.positions, rtol=0, atol=1e-4)


def test_lammps_logfile_reads_the_log(folder, frames):
    log = lammps_logfile.File(str(folder / "log.lammps"))
    assert_array_equal(log.get("Step"), [0, 20, 40])
    for heading in ("Temp", "PotEng", "Press"):
        assert_allclose(log.get(heading), [frame.thermo[heading] for frame in frames], rtol=1e-5)
