"""Runs the `kiln` command that the package holds."""

import os
import sys

from ._runtime import default_settings


def main() -> None:
    command = os.path.join(os.path.dirname(__file__), "bin", "kiln")
    os.execve(command, [command, *sys.argv[1:]], os.environ | default_settings())


if __name__ == "__main__":
    main()
