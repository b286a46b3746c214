"""Runs the chosen stages, and keeps results.json up to date."""

import argparse
import json
import signal
import sys
import time
from pathlib import Path

from tests.gpu_stages import ROOT, machine
from tests.gpu_stages.stages import STAGES

SECONDS_A_STAGE = 480


def main(arguments):
    options = _parse(arguments)
    out = options.out.resolve()
    out.mkdir(parents=True, exist_ok=True)
    path, results = out / "results.json", machine.describe()
    results["stages"] = stages = _earlier_stages(path, results["commit"])

    chosen = [name for name in STAGES if name in options.stages or not options.stages]
    # A stage has a process group of its own, which only an orderly exit would end.
    previous_handler = signal.signal(signal.SIGTERM, lambda number, _: sys.exit(128 + number))
    try:
        for name in chosen:
            print(f"{name} ...", flush=True)
            stages[name] = _run(STAGES[name], out / f"{name}.log", options.limit)
            path.write_text(json.dumps(results, indent=1) + "\n")
    finally:
        signal.signal(signal.SIGTERM, previous_handler)

    print(f"\n{results['gpu'] or 'No GPU was found.'}")
    for name in filter(stages.__contains__, STAGES):
        print(_line(name, stages[name]) + "  (an earlier run)" * (name not in chosen))
    print(f"The logs and results.json are in {out}")
    return int(any(stages[name]["problems"] for name in chosen))


def _parse(arguments):
    parser = argparse.ArgumentParser(
        prog="tests/gpu", description="Build, test, sanitize and benchmark on an NVIDIA GPU."
    )
    parser.add_argument(
        "stages", nargs="*", metavar="stage", help=f"any of {', '.join(STAGES)}; default: all"
    )
    parser.add_argument("--out", type=Path, default=ROOT / "build/gpu", help="default: build/gpu")
    parser.add_argument(
        "--limit", type=float, default=SECONDS_A_STAGE, help="seconds a stage; default: %(default)s"
    )
    options = parser.parse_intermixed_args(arguments)
    if unknown := [name for name in options.stages if name not in STAGES]:
        parser.error(f"the stages are {', '.join(STAGES)}, not {unknown[0]}")
    return options


def _earlier_stages(path, commit):
    try:
        earlier = json.loads(path.read_text())
    except OSError, ValueError:
        return {}
    return earlier["stages"] if earlier["commit"] == commit else {}


def _run(stage, log, limit):
    started = time.monotonic()
    try:
        findings, problems = stage(log, limit)
    except Exception as error:  # The other stages still have something to tell.
        findings, problems = {}, [repr(error)]
    return {
        "status": "failed" if problems else "passed",
        "problems": problems,
        "seconds": round(time.monotonic() - started, 1),
        "finished": time.strftime("%Y-%m-%dT%H:%M:%SZ", time.gmtime()),
        **findings,
    }


def _line(name, stage):
    counts = ", ".join(f"{count} {kind}" for kind, count in stage.get("tests", {}).items() if count)
    remarks = dict.fromkeys([counts, *stage.get("sanitizer", []), *stage["problems"]])
    return (
        f"{name:10}{stage['status']}{stage['seconds']:7.1f} s  {'; '.join(filter(None, remarks))}"
    )
