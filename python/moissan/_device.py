"""Each GPU is opened once, so that all simulations and calculators share its compiled kernels."""

import functools
import logging
import os

from ._native import Device


@functools.cache
def _opened(choice: str | None) -> tuple[Device, int]:
    device = Device(choice)
    if choice is None and device.is_software():
        logging.getLogger("moissan").warning(
            "Moissan found no GPU, so it runs on the CPU, which is far slower. device='cpu' asks for the CPU."
        )
    return device, os.getpid()


def open_device(choice: int | str | None) -> Device:
    device, process = _opened(None if choice is None else str(choice))
    if process != os.getpid():
        raise RuntimeError("a GPU does not survive a fork: use multiprocessing's start method 'spawn'")
    return device
