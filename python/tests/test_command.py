"""The `moissan` command that the wheel installs."""

import signal
import subprocess
from pathlib import Path

import pytest
from support import CRYSTAL, MOISSAN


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
