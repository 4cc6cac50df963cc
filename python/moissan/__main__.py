"""The `moissan` command."""

import signal
import sys

from . import _native


def main() -> int:
    # The command has its own handler, after which Python's would raise KeyboardInterrupt.
    signal.signal(signal.SIGINT, signal.SIG_DFL)
    return _native.main(["moissan", *sys.argv[1:]])


if __name__ == "__main__":
    sys.exit(main())
