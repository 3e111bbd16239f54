"""The `rise` command. It stands outside the package so that it starts without importing NumPy."""

import os
import sys


def main() -> None:
    program = os.path.join(os.path.dirname(os.path.dirname(__file__)), "rise", "bin", "rise")
    os.execv(program, [program, *sys.argv[1:]])
