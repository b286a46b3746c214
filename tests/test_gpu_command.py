"""`tests/gpu`, in a made-up project with made-up tools, so that no GPU is needed."""

import contextlib
import fcntl
import importlib.util
import json
import os
import shutil
import signal
import subprocess
import sys
import textwrap
import time

import pytest

from tests.support import ROOT

CONFTEST = """
def pytest_addoption(parser):
    parser.addoption("--backend")
    parser.addoption("--figures")
    parser.addoption("--benchmark-only", action="store_true")

def pytest_configure(config):
    assert config.getoption("backend") == "cuda" or config.getoption("figures")
"""
KERNELS = "tests/backends/test_kernels.py"
CLEAN = {
    "memcheck": "ERROR SUMMARY: 0 errors",
    "racecheck": "RACECHECK SUMMARY: 0 hazards displayed (0 errors, 0 warnings)",
}


class Project:
    def __init__(self, root):
        self.root = root
        shutil.copytree(ROOT / "tests/gpu_stages", root / "tests/gpu_stages")
        shutil.copy(ROOT / "tests/gpu", root / "tests/gpu")
        self.write("tests/__init__.py", "")
        self.write("conftest.py", CONFTEST)
        self.write(KERNELS, "def test_kernel(): pass")
        # A module in the working folder comes before an installed one.
        self.write("pip.py", "raise SystemExit(1)")
        self.tool("git", "echo first")
        self.tool("nvidia-smi", "echo Some GPU")

    def write(self, name, text):
        path = self.root / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(textwrap.dedent(text))
        return path

    def tool(self, name, script):
        self.write(f"bin/{name}", f"#!/bin/sh\n{script}\n").chmod(0o755)

    def start(self, *arguments):
        environment = os.environ | {
            "CUDAARCHS": "",
            "CUDAFLAGS": "",
            "PATH": str(self.root / "bin"),
            "PYTHONPATH": os.pathsep.join([str(self.root / "given"), *sys.path]),
            # Plugins are slow to load, and only xdist is of use here.
            "PYTEST_DISABLE_PLUGIN_AUTOLOAD": "1",
            "PYTEST_ADDOPTS": "-p xdist.plugin" * bool(importlib.util.find_spec("xdist")),
        }
        command = [sys.executable, self.root / "tests/gpu", *arguments]
        return subprocess.Popen(command, env=environment, stdout=subprocess.DEVNULL)

    def run(self, *arguments):
        """The exit status, and each stage's results."""
        status = self.start(*arguments).wait(120)
        return status, json.loads((self.root / "build/gpu/results.json").read_text())["stages"]


@pytest.fixture
def project(tmp_path):
    return Project(tmp_path)


def test_a_failure_does_not_hide_the_rest(project):
    project.write("tests/test_other.py", "def test_wrong(): assert False")
    status, stages = project.run()
    assert status == 1
    assert list(stages) == ["build", "test", "memcheck", "racecheck", "benchmark"]
    assert stages["build"]["problems"] == ["exit status 1"]
    assert stages["test"]["tests"] == {"passed": 1, "failed": 1, "skipped": 0}
    assert stages["test"]["failing"] == ["tests.test_other::test_wrong"]
    assert "cannot run compute-sanitizer" in stages["memcheck"]["problems"][0]
    assert "the benchmark left no figures" in stages["benchmark"]["problems"]
    assert "assert False" in (project.root / "build/gpu/test.log").read_text()


def test_later_stages_use_the_build(project):
    project.write("given/built.py", "settings = None")
    project.write("given/peer.py", "")
    project.write(
        "pip.py",
        """
        import os, pathlib, sys
        (site,) = (pathlib.Path(a[9:]) for a in sys.argv if a.startswith("--target="))
        site.mkdir(parents=True)
        settings = [os.environ[name] for name in ("CUDAARCHS", "CUDAFLAGS", "OCTVOX_CUDA")]
        (site / "built.py").write_text(f"settings = {settings}")
        """,
    )
    project.write(
        KERNELS,
        """
        import built, peer
        def test_kernel(): assert built.settings == ["native", "-lineinfo", "ON"]
        """,
    )
    assert project.run("test", "build")[0] == 0


def test_skipping_everything_fails(project):
    project.write(KERNELS, "import pytest\ndef test_kernel(): pytest.skip()")
    status, stages = project.run("test")
    assert (status, stages["test"]["problems"]) == (1, ["no test passed"])


@pytest.mark.parametrize(
    ("tool", "summary", "problem"),
    [
        *((tool, summary, None) for tool, summary in CLEAN.items()),
        ("memcheck", "ERROR SUMMARY: 10 errors", "10 errors"),
        ("memcheck", "Device not supported", "no summary"),
        ("racecheck", "RACECHECK SUMMARY: 1 hazard displayed (0 errors, 1 warning)", "1 hazard"),
        ("racecheck", CLEAN["memcheck"], "no summary"),
    ],
)
def test_sanitizer_needs_a_clean_summary(project, tool, summary, problem):
    project.tool("compute-sanitizer", f'shift 4; "$@"; echo "========= {summary}"')
    project.write(
        KERNELS,
        f"""
        import os
        def test_kernel(): assert ("OCTVOX_TEST_UNPOOLED" in os.environ) == {tool == "memcheck"}
        """,
    )
    status, stages = project.run(tool)
    assert status == len(stages[tool]["problems"]) == bool(problem)
    assert all(problem in each for each in stages[tool]["problems"])


@pytest.mark.parametrize(("contender", "expected"), [("cuda", 0), ("native", 1)])
def test_benchmark_needs_a_gpu_figure(project, contender, expected):
    figures = {"jobs": {"job": {"cases": {"1": {"seconds": {contender: 0.5}}}}}}
    project.write(
        "benchmarks/test_devices.py",
        f"""
        import pathlib
        def test_job(pytestconfig):
            folder = pathlib.Path(pytestconfig.getoption("figures"))
            (folder / "devices.json").write_text({json.dumps(figures)!r})
        """,
    )
    status, stages = project.run("benchmark")
    assert (status, stages["benchmark"]["figures"]) == (expected, figures)


def test_only_runs_of_one_commit_are_merged(project):
    project.run("build")
    assert list(project.run("memcheck")[1]) == ["build", "memcheck"]
    project.tool("git", "echo second")
    assert list(project.run("memcheck")[1]) == ["memcheck"]


def wait_until(condition):
    deadline = time.monotonic() + 30
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.02)


@pytest.mark.parametrize("ending", ["time limit", "terminated"])
def test_a_stage_leaves_no_process_behind(project, ending):
    """The stage's child shrugs off an interrupt, and holds a lock for as long as it lives."""
    project.write(
        "pip.py",
        """
        import fcntl, os, signal, time
        signal.signal(signal.SIGINT, signal.SIG_DFL)
        if os.fork() == 0:
            signal.signal(signal.SIGINT, signal.SIG_IGN)
            lock = open("draft", "w")
            fcntl.flock(lock, fcntl.LOCK_EX)
            os.rename("draft", "lock")
        time.sleep(60)
        """,
    )
    lock = project.root / "lock"
    if ending == "time limit":
        status, stages = project.run("build", "--limit=2")
        assert (status, stages["build"]["problems"]) == (1, ["timed out after 2 s"])
    else:
        command = project.start("build")
        wait_until(lock.exists)
        command.terminate()
        assert command.wait(30) == 128 + signal.SIGTERM

    def is_free():
        with lock.open() as file, contextlib.suppress(BlockingIOError):
            fcntl.flock(file, fcntl.LOCK_EX | fcntl.LOCK_NB)
            return True

    wait_until(is_free)
