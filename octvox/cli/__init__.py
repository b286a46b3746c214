"""The octvox command."""

import argparse
import importlib
import os
import sys
import warnings
from collections.abc import Sequence
from typing import NoReturn

from octvox.cli.summary import printable
from octvox.version import __version__

_GEOMETRY = "info", "demo", "voxelize", "octree", "sample", "view"
# These import the models only when they run, so that --help needs no extra.
_LEARNING = "train", "evaluate", "robustness", "predict", "search", "mnist"


class _Parser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        self.exit(2, f"{self.prog}: {message} (see {self.prog} --help)\n")


def main(arguments: Sequence[str] | None = None) -> int:
    description = "Exact, fast voxel grids, octrees and samples of point clouds."
    parser = _Parser(prog="octvox", description=description)
    parser.add_argument("--version", action="version", version=f"octvox {__version__}")
    commands = parser.add_subparsers(dest="command", required=True)
    arguments, names = sys.argv[1:] if arguments is None else arguments, _GEOMETRY + _LEARNING
    # A command starts sooner without the others' imports.
    for name in [name for name in names if name in arguments[:1]] or names:
        module = importlib.import_module(f"octvox.cli.{name}")
        command = commands.add_parser(name, help=module.__doc__, description=module.__doc__)
        module.add_arguments(command)
        command.add_argument("--json", action="store_true", help="print the summary as JSON")
        command.set_defaults(run=module.run)
    options = parser.parse_args(arguments)

    try:
        # Held back, so that a mistake gets its one line and nothing else.
        with warnings.catch_warnings(record=True) as caught:
            options.run(options)
        sys.stdout.flush()
    except BrokenPipeError:
        # The reader has gone, as `head` does. Python would complain again when it exits.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return 141
    except (ValueError, OSError, MemoryError, RuntimeError, ImportError) as error:
        print(f"octvox {options.command}: {_one_line(error)}", file=sys.stderr)
        return 1
    except KeyboardInterrupt:
        return 130
    for warning in caught:
        print(f"octvox {options.command}: {printable(str(warning.message))}", file=sys.stderr)
    return 0


def _one_line(error: Exception) -> str:
    if isinstance(error, OSError) and error.filename:
        return printable(f"{error.filename}: {error.strerror}")
    return printable(" ".join(str(error).split()) or type(error).__name__)
