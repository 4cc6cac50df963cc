"""The parameter files that come with LAMMPS give its energy and forces on a disordered cell, or are refused."""

import re
from pathlib import Path

import lammps
import moissan
import numpy as np
import pytest
from ase import Atoms
from ase.build import bulk, graphene
from moissan.ase import Calculator
from numpy.testing import assert_allclose
from support import PROJECT, gathered, new_lammps

FOLDER = Path(lammps.__file__).parent / "share" / "lammps" / "potentials"
LAYERS = ("ilp/graphene/hbn 9", "ilp/graphene/hbn 9 0", "kolmogorov/crespi/z 9")

# The style, the words before the elements, the elements, the usual distance between atoms, and the tolerance.
CASES = [
    ("adp", "AlCu.adp", "Al Cu", 2.7, 1e-9),
    ("adp", "Ni.adp", "Ni", 2.5, 1e-9),
    ("eam/he", "PdHHe.eam.he", "Pd H He", 2.3, 1e-9),
    # LAMMPS interpolates EDIP's functions.
    ("edip", "Si.edip", "Si", 2.6, 1e-5),
    ("edip", "SiC.edip", "Si", 2.6, 1e-5),
    ("edip", "SiC.edip", "C", 1.8, 1e-5),
    ("tersoff/mod", "Si.tersoff.mod", "Si", 2.6, 1e-9),
    ("tersoff/mod/c", "Si.tersoff.modc", "Si", 2.6, 1e-9),
    ("vashishta", "InP.vashishta", "In P", 2.8, 1e-9),
    ("vashishta", "SiC.vashishta", "Si C", 2.3, 1e-9),
    *(("vashishta", f"SiO.{year}.vashishta", "Si O", 2.3, 1e-9) for year in (1990, 1994, 1997)),
    ("table linear 900", "He_He_JW2013.table HeHe", "", 2.2, 1e-9),
    ("table spline 900", "W_He_JW2013.table WHe", "", 2.2, 1e-9),
    *(("meam/spline", f"Si_{number}.meam.spline", "Si", 2.6, 1e-9) for number in (1, 2)),
    ("meam/spline", "Ti.meam.spline", "Ti", 2.9, 1e-9),
    ("meam/spline", "TiO.meam.spline", "Ti O", 2.6, 1e-8),
    ("meam", "library.meam AlS SiS MgS CuS FeS AlSiMgCuFe.meam", "AlS SiS MgS CuS FeS", 2.7, 1e-9),
    ("meam", "library.meam Bi Bi.meam", "Bi", 3.3, 1e-9),
    ("meam", "library.meam Cu Cu.meam", "Cu", 2.6, 1e-9),
    ("meam", "library.meam Ni4 Ni.meam", "Ni4", 2.5, 1e-9),
    ("meam", "library.meam Si C SiC.meam", "Si C", 2.3, 1e-9),
    ("meam", "library.meam WL WL.meam", "WL", 2.8, 1e-9),
    ("meam", "library_2nn.meam Mo Co Ni V Fe Al Cr MoCoNiVFeAlCr_2nn.meam", "Mo Co Ni V Fe Al Cr", 2.6, 1e-9),
    ("snap", "Ta06A.snapcoeff Ta06A.snapparam", "Ta", 2.9, 1e-9),
    ("snap", "WBe_Wood_PRB2019.snapcoeff WBe_Wood_PRB2019.snapparam", "W Be", 2.7, 1e-9),
    ("snap", "Si_Zuo_JPCA2020.quadratic.snapcoeff Si_Zuo_JPCA2020.quadratic.snapparam", "Si", 2.7, 1e-9),
    # LAMMPS has its own knots for these files' tables, which they match to 5e-7.
    ("rebo", "CH.rebo", "C H", 1.8, 1e-4),
    ("airebo 3", "CH.airebo", "C H", 1.9, 1e-4),
    ("airebo/morse 3", "CH.airebo-m", "C H", 1.9, 1e-4),
    # Two entries of some files differ in their last digit, and LAMMPS takes one or the other.
    *((style, file.name, "B N C H", 0, 1e-8) for style in LAYERS[:2] for file in FOLDER.glob("BNCH*.ILP")),
    *((LAYERS[0], f"BNC_{method}_bulk.ILP", "B N C", 0, 1e-8) for method in ("MBD", "TS")),
    (LAYERS[2], "CC.KC", "C C", 0, 1e-9),
]
OF_VARIANTS = [
    *((LAYERS[2], file, "C C", file) for file in ("CC.KC-full", "CH.KC", "CH_taper.KC", "CC.Lebedeva")),
    ("edip", "SiC.edip", "Si C", "edip/multi"),
    ("meam", "library.msmeam H Ga4 HGa.msmeam", "H Ga4", "meam/ms"),
    *(("meam/spline", file, "Si", "meam/sw/spline") for file in ("Si.b.meam.sw.spline", "Ti.meam.sw.spline")),
    ("snap", "InP_JCPA2020.snapcoeff InP_JCPA2020.snapparam", "In P", "chemflag"),
    ("pace", "Cu-PBE-core-rep.ace", "Cu", "yace"),
    ("rebo", "MoS.rebomos", "C C", "MoS.rebomos"),
    ("airebo 3", "CH.rebo", "C H", "CH.rebo"),
]


def disordered(spacing, types):
    """A shaken crystal of random types with a few atoms gone, or without a spacing two shaken sheets."""
    random = np.random.default_rng(1)
    if spacing:
        atoms = bulk("Cu", a=spacing * 2**0.5, cubic=True).repeat(3)
        del atoms[::7]
    else:
        atoms = Atoms(
            "C4", [[0, 0, 0], [1.42, 0, 0], [2.13, 1.23, 0], [3.55, 1.23, 0]], cell=[4.26, 2.46, 3.4]
        )
        atoms = atoms.repeat((3, 4, 2))
        atoms.set_array("mol-id", 1 + (atoms.positions[:, 2] > 1))
        atoms.pbc = True
        del atoms[::11]
    atoms.rattle(0.07 * spacing or 0.05, seed=1)
    atoms.wrap()
    return atoms, random.integers(types, size=len(atoms))


def in_folder(words):
    return [FOLDER / word if (FOLDER / word).is_file() else word for word in words.split()]


def ours(style, files, elements, spacing):
    symbols = ["Li", "Be", "Na", "K", "Ca", "Sc", "Zn"][: len(elements.split()) or 1]
    atoms, types = disordered(spacing, len(symbols))
    atoms.symbols = np.array(symbols)[types]
    words = [*in_folder(files), *elements.split()]
    atoms.calc = Calculator(style, [["*", "*", *words]], species=symbols, precision="double")
    return atoms, types, words


def assert_as_in_lammps(style, files, elements, spacing, tolerance):
    atoms, types, words = ours(style, files, elements, spacing)
    overlay, name = ("hybrid/overlay", style.split()[0]) if style in LAYERS else ("", "")
    with new_lammps(f"""units metal
        atom_style molecular
        atom_modify map array
        region cell block {" ".join(f"0 {length}" for length in atoms.cell.lengths())}
        create_box {types.max() + 1} cell
        mass * 1""") as engine:
        engine.create_atoms(len(atoms), None, (types + 1).tolist(), atoms.positions.ravel().tolist())
        for number, molecule in enumerate(atoms.arrays.get("mol-id", []), 1):
            engine.command(f"set atom {number} mol {molecule}")
        quoted = " ".join(f'"{word}"' for word in words)
        engine.commands_list([f"pair_style {overlay} {style}", f"pair_coeff * * {name} {quoted}", "run 0"])
        energy, forces = engine.get_thermo("pe"), gathered(engine, "f")
    assert abs(forces).max() > 1e-3
    assert_allclose(atoms.get_potential_energy(), energy, rtol=0, atol=tolerance * len(atoms))
    assert_allclose(atoms.get_forces(), forces, rtol=tolerance, atol=tolerance)


@pytest.mark.filterwarnings("ignore:atoms of type")
@pytest.mark.parametrize("case", CASES, ids=lambda case: f"{case[0]} {case[1]}")
def test_a_file_gives_lammps_numbers(case):
    assert_as_in_lammps(*case)


@pytest.mark.filterwarnings("ignore:atoms of type")
@pytest.mark.parametrize("library", ["library.meam", "library_2nn.meam"])
def test_every_entry_of_a_library_gives_lammps_numbers_or_is_refused_by_both(library):
    for name in dict.fromkeys(re.findall(r"^'(\S+)'", (FOLDER / library).read_text(), re.MULTILINE)):
        try:
            new_lammps(f"""units metal
                region cell block 0 9 0 9 0 9
                create_box 1 cell
                pair_style meam
                pair_coeff * * "{FOLDER / library}" {name} NULL {name}""").close()
        except Exception:
            with pytest.raises(moissan.Error, match=re.escape(library)):
                ours("meam", f"{library} {name} NULL", name, 2.8)[0].get_forces()
        else:
            assert_as_in_lammps("meam", f"{library} {name} NULL", name, 2.8, 1e-9)


@pytest.mark.parametrize(("style", "files", "elements", "name"), OF_VARIANTS)
def test_a_file_of_a_variant_is_refused(style, files, elements, name):
    with pytest.raises(moissan.Error, match=re.escape(name)):
        ours(style, files, elements, 2.5)[0].get_forces()


def test_no_file_of_these_styles_is_left_out():
    kinds = ["adp", "he", "edip", "mod", "modc", "vashishta", "table", "spline", "meam", "msmeam"]
    kinds += ["rebo", "airebo", "airebo-m", "ILP", "KC"]
    shipped = {file.name for kind in kinds for file in FOLDER.glob(f"*.{kind}") if ".bop." not in file.name}
    named = {word for case in CASES + OF_VARIANTS for word in case[1].split()}
    # These are for `sw/mod`, `ilp/tmd` and `saip/metal`. The last two have the format of `ilp/graphene/hbn`.
    assert shipped - named == {"tmd.sw.mod", "MoS2.ILP", "TMD.ILP", "CHAu.ILP"}


def test_elements_come_from_meam_and_from_sub_styles():
    atoms = bulk("SiC", "zincblende", a=4.36)
    meam = ["*", "*", *in_folder("library.meam Si C SiC.meam C Si")]
    atoms.calc = Calculator("meam", [meam], precision="double")
    assert_allclose(atoms.get_potential_energy() / 2, -6.4325, atol=1e-4)
    silicon = ["*", "*", "edip", FOLDER / "Si.edip", "NULL", "Si"]
    carbon = ["*", "*", "rebo", FOLDER / "CH.rebo", "C", "NULL"]
    atoms.calc = Calculator("hybrid edip rebo", [silicon, carbon, "1 2 none"], precision="double")
    assert np.isfinite(atoms.get_potential_energy())


def test_layers_are_told_apart_by_the_array_of_molecule_ids():
    atoms = graphene(vacuum=1.7).repeat((2, 2, 2))
    atoms.calc = Calculator(LAYERS[0], [["*", "*", FOLDER / "BNCH.ILP", "C"]], precision="double")
    with pytest.raises(moissan.Error, match="molecule ids"):
        atoms.get_potential_energy()
    atoms.set_array("mol-id", np.ones(len(atoms), dtype=int))
    assert atoms.get_potential_energy() == 0
    atoms.arrays["mol-id"] += atoms.positions[:, 2] > 3
    assert atoms.get_potential_energy() < -0.001 * len(atoms)


def test_a_nep_model_alone_is_enough():
    model = PROJECT / "tests" / "data" / "random.nep"
    alone = Calculator(str(model), precision="double")
    for atoms in [bulk("SiC", "zincblende", a=4.9), bulk("C", a=4.9), bulk("Si", a=4.9)]:
        named = Calculator("nep", [["*", "*", model, "Si", "C"]], precision="double")
        assert_allclose(alone.get_potential_energy(atoms), named.get_potential_energy(atoms), rtol=1e-13)
    with pytest.raises(moissan.Error, match="no element Ge"):
        Calculator(model).get_potential_energy(bulk("Ge"))
