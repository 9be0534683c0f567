"""`python -m stillroom_local.held FILE PACKAGE`: import a service at once, and run it when the file exists.

The gateway must be the last part to answer, but need not be the last to load.
"""

import sys
import time
from importlib import import_module
from pathlib import Path


def main() -> None:
    release, package = sys.argv[1:]
    service = import_module(f"{package}.main")
    while not Path(release).exists():
        time.sleep(0.02)
    service.main()


if __name__ == "__main__":
    main()
