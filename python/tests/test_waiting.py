"""During a long run: other threads, Ctrl-C and the progress bar."""

import io
import signal
import sys
import threading
import time
import types

import moissan
import pytest
from numpy.testing import assert_array_equal
from support import CRYSTAL

FOREVER = 10**9


def crystal(**options):
    simulation = moissan.Simulation(**options)
    simulation.command(CRYSTAL + "fix bath all langevin 600 600 0.1 1\nfix move all nve\nthermo 10")
    return simulation


def interrupt(work, is_ready, meanwhile=lambda: None):
    """Presses Ctrl-C from another thread, which can run only if the work has let go of the GIL."""

    def wait_and_press():
        deadline = time.monotonic() + 60
        while not is_ready() and time.monotonic() < deadline:
            time.sleep(0.01)
        try:
            meanwhile()
        finally:
            signal.raise_signal(signal.SIGINT)

    # A job in the background inherits an ignored SIGINT.
    before = signal.signal(signal.SIGINT, signal.default_int_handler)
    thread = threading.Thread(target=wait_and_press)
    thread.start()
    with pytest.raises(KeyboardInterrupt):
        work()
    thread.join()
    signal.signal(signal.SIGINT, before)


def test_ctrl_c_stops_at_a_whole_step_from_which_the_run_goes_on():
    simulation, refusals = crystal(), []

    def meddle():
        with pytest.raises(RuntimeError, match="busy") as caught:
            simulation.evaluate("pe")
        refusals.append(caught)

    interrupt(lambda: simulation.run(FOREVER), lambda: len(simulation.thermo.get("Step", ())) > 2, meddle)
    assert refusals
    assert 20 <= simulation.step == simulation.thermo["Step"][-1] < FOREVER
    simulation.run(7)
    unbroken = crystal()
    unbroken.run(simulation.step)
    assert_array_equal(simulation.velocities, unbroken.velocities)


def test_ctrl_c_ends_a_silent_loop(tmp_path):
    simulation = moissan.Simulation()
    script = "print started file started screen no\nlabel again\njump SELF again"
    interrupt(lambda: simulation.command(script), (tmp_path / "started").exists)
    simulation.command("variable answer equal 42")
    assert simulation.evaluate("v_answer") == 42


@pytest.mark.filterwarnings("error")
def test_a_warning_that_is_an_error_stops_this_call_and_not_the_next():
    simulation = crystal()
    with pytest.raises(moissan.ScriptWarning, match="no atom was created"):
        simulation.command("create_atoms 1 single 9 9 9")
    simulation.run(3)
    assert simulation.step == 3


class Terminal(io.StringIO):
    def isatty(self):
        return True


@pytest.mark.parametrize("place", ["terminal", "notebook"])
def test_a_long_run_shows_a_bar(place, monkeypatch):
    screen = Terminal() if place == "terminal" else io.StringIO()
    monkeypatch.setattr(sys, "stderr", screen)
    if place == "notebook":
        monkeypatch.setitem(sys.modules, "ipykernel", types.ModuleType("ipykernel"))
    simulation = crystal()
    interrupt(lambda: simulation.run(FOREVER), lambda: "step/s" in screen.getvalue())
    assert f"/{FOREVER} " in screen.getvalue()


def test_one_bar_spans_the_pieces_between_callbacks(capsys):
    crystal(progress=True).run(30, lambda _: time.sleep(0.35), every=10)
    shown = capsys.readouterr().err
    assert "10/30" in shown
    assert "20/30" in shown
