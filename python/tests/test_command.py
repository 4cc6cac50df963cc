"""The `moissan` command that the wheel installs."""

import signal
import subprocess
import sys
from pathlib import Path

import pytest
from ase.calculators.lammpsrun import LAMMPS
from numpy.testing import assert_allclose
from support import CRYSTAL, MOISSAN, PROJECT, SILICON, Lammps, calculated, shaken


@pytest.mark.parametrize(
    ("arguments", "script", "status", "stream", "text"),
    [
        (["-var", "n", "7"], "print $(6*v_n)", 0, "stdout", "\n42\n"),
        ([], "quit 5", 5, "stdout", "Moissan"),
        ([], "latice sc 3", 1, "stderr", "did you mean `lattice`?"),
        (["--nonsense"], "", 2, "stderr", "Usage: moissan"),
    ],
)
def test_output_and_exit_status(arguments, script, status, stream, text):
    done = subprocess.run([MOISSAN, *arguments], input=script, capture_output=True, text=True)
    assert done.returncode == status
    assert text in getattr(done, stream)


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM])
def test_a_signal_saves_a_checkpoint(number):
    Path("long.in").write_text(CRYSTAL + "fix move all nve\nrun 1000000000")
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
    with subprocess.Popen([MOISSAN, "-in", "long.in"], **pipes) as process:
        try:
            assert any(line.split()[:1] == ["Step"] for line in process.stdout)
            process.send_signal(number)
            _, complaint = process.communicate(timeout=60)
        finally:
            process.kill()
    assert process.returncode == 128 + number
    (checkpoint,) = Path().glob("stopped.*.restart")
    assert checkpoint.name in complaint
    assert "Traceback" not in complaint


@pytest.mark.parametrize("binary", [True, False])
def test_it_stands_in_for_lammps_under_ases_calculator(binary):
    settings = {"pair_style": "sw", "pair_coeff": [f"* * {PROJECT / 'examples' / 'Si.sw'} Si"]}
    with LAMMPS(command=str(MOISSAN), binary_dump=binary, tmp_dir="work", **settings) as calculator:
        for seed in (1, 2, 3):
            ours = calculated(shaken(seed=seed), calculator)
            theirs = calculated(ours, Lammps(**SILICON))
            assert_allclose(ours.get_potential_energy(), theirs.get_potential_energy(), rtol=1e-7)
            assert_allclose(ours.get_forces(), theirs.get_forces(), atol=3e-5)
            assert_allclose(ours.get_stress(), theirs.get_stress(), atol=1e-6)


def test_python_ignores_launchers():
    program = "import moissan; print(moissan.Simulation(device=0).evaluate('6*7'))"
    ranks = subprocess.check_output([MOISSAN.with_name("mpiexec"), "-n", "2", sys.executable, "-c", program])
    assert ranks.count(b"42.0") == 2


@pytest.mark.parametrize(("is_farm", "runs"), [(False, 1), (True, 2)])
def test_under_mpiexec_only_a_task_farm_runs_on_each_rank(is_farm, runs):
    Path("in").write_text("print ran append runs")
    command = ["sh", "-c", f"'{MOISSAN}' -in in"] if is_farm else [MOISSAN, "-in", "in"]
    out = subprocess.check_output([MOISSAN.with_name("mpiexec"), "-n", "2", *command], text=True)
    assert Path("runs").read_text() == "ran\n" * runs
    assert ("MOISSAN_RANKS" if is_farm else "  rank 1 on ") in out
