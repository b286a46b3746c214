"""The stages. Each takes its log and its time limit, and gives its findings and its problems."""

import functools
import importlib.util
import os
import shutil
import sys
import tempfile
from pathlib import Path

from tests.gpu_stages import ROOT, evidence, process

SITE = ROOT / "build/gpu-site"
MOST_WORKERS = 8


def build(log, limit):
    # Or later stages would test the build before this one, should this one fail.
    shutil.rmtree(SITE, ignore_errors=True)
    offline = ["--no-index", "--no-build-isolation", "--no-deps"]
    command = [sys.executable, "-m", "pip", "install", "-v", *offline, f"--target={SITE}", "."]
    environment = {
        "CUDAARCHS": os.environ.get("CUDAARCHS") or "native",
        # The sanitizer then names source lines.
        "CUDAFLAGS": f"{os.environ.get('CUDAFLAGS', '')} -lineinfo".strip(),
        "OCTVOX_CUDA": "ON",
        "OCTVOX_CHECKING": "OFF",
    }
    return {}, process.run(command, environment, log, limit)


def test(log, limit):
    arguments = ["tests", "--backend=cuda", "--durations=10"]
    if importlib.util.find_spec("xdist"):
        arguments += ["-n", str(min(MOST_WORKERS, os.cpu_count() or 1))]
    return _pytest(arguments, log, limit)


def sanitize(tool, log, limit):
    findings = _pytest(
        ["tests/backends/test_kernels.py", "--backend=cuda"],
        log,
        limit,
        launcher=["compute-sanitizer", "--tool", tool, "--error-exitcode", "1"],
        # An overrun from one block of CuPy's pool into the next would go unseen.
        **({"OCTVOX_TEST_UNPOOLED": "1"} if tool == "memcheck" else {}),
    )
    return _together(findings, evidence.sanitizer(tool, log))


def benchmark(log, limit):
    figures = log.with_name("devices.json")
    for earlier in (figures, figures.with_suffix(".png")):
        earlier.unlink(missing_ok=True)
    arguments = ["benchmarks/test_devices.py", "--benchmark-only", f"--figures={log.parent}"]
    return _together(_pytest(arguments, log, limit), evidence.figures(figures))


def _pytest(arguments, log, limit, launcher=(), **environment):
    # JAX would otherwise take most of the GPU's memory, in every worker.
    environment["XLA_PYTHON_CLIENT_PREALLOCATE"] = "false"
    if SITE.exists():
        paths = filter(None, [str(SITE), os.environ.get("PYTHONPATH")])
        environment |= {"PYTHONPATH": os.pathsep.join(paths), "OCTVOX_CHECKING": "OFF"}
    with tempfile.TemporaryDirectory() as folder:
        report = Path(folder) / "report.xml"
        command = [*launcher, sys.executable, "-m", "pytest", *arguments]
        command += ["--tb=short", f"--junitxml={report}"]
        return _together(
            ({}, process.run(command, environment, log, limit)), evidence.tests(report)
        )


def _together(first, second):
    return first[0] | second[0], first[1] + second[1]


STAGES = {
    "build": build,
    "test": test,
    "memcheck": functools.partial(sanitize, "memcheck"),
    "racecheck": functools.partial(sanitize, "racecheck"),
    "benchmark": benchmark,
}
