"""Print the tables of a saved devices.json, and draw its plot beside it."""

import argparse
from pathlib import Path

from benchmarks.devices.report import report

parser = argparse.ArgumentParser(prog="python -m benchmarks.devices", description=__doc__)
parser.add_argument("json", type=Path)
parser.add_argument("--markdown", action="store_true", help="print the tables as Markdown")
options = parser.parse_args()
if not options.json.is_file():
    parser.error(f"there is no file {options.json}")
print(report(options.json, options.markdown))
