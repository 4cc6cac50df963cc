"""Each GPU is opened once, so that all simulations and calculators share its compiled kernels."""

import functools
import os

from ._native import Device


@functools.cache
def _opened(choice: str | None) -> tuple[Device, int]:
    return Device(choice), os.getpid()


def open_device(choice: int | str | None) -> Device:
    device, process = _opened(None if choice is None else str(choice))
    if process != os.getpid():
        raise RuntimeError("a GPU does not survive a fork: use multiprocessing's start method 'spawn'")
    return device
