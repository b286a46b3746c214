"""Imports point one way, as docs/development.md draws them."""

import ast

from tests.support import ROOT, run_python

# A part may import those on earlier lines.
LAYERS = [
    "version progress notebook",
    "backends",
    "checks",
    "batches",
    "voxels sampling neighbours",
    "meshes lidar",
    "octrees",
    "io",
    "streaming viz",
    "__init__",
    "datasets",
    "models",
    "cli",
    "__main__",
]
HEIGHTS = {part: height for height, line in enumerate(LAYERS) for part in line.split()}
# A result draws itself in Jupyter, and only then is viz imported.
UPWARD = {("notebook", "viz")}


def imported_parts(source):
    for node in ast.walk(ast.parse(source)):
        if isinstance(node, ast.Import):
            names = [alias.name for alias in node.names]
        elif isinstance(node, ast.ImportFrom):
            assert not node.level, "imports are absolute"
            names = [f"{node.module}.{alias.name}" for alias in node.names]
        else:
            continue
        for package, part, *_ in (f"{name}.".split(".") for name in names):
            if package == "octvox":
                yield part if part in HEIGHTS else "__init__"


def test_each_form_of_import_is_seen():
    source = "import numpy, octvox.io.ply\ndef late():\n from octvox import cli, knn"
    assert list(imported_parts(source)) == ["io", "cli", "__init__"]


def test_imports_point_one_way():
    upward = set()
    for path in (ROOT / "octvox").rglob("*.py"):
        own = path.relative_to(ROOT).parts[1].removesuffix(".py")
        for part in imported_parts(path.read_text("utf-8")):
            if part != own and HEIGHTS[part] >= HEIGHTS[own]:
                upward.add((own, part))
    assert upward == UPWARD


def test_importing_octvox_loads_nothing_heavy():
    loaded = run_python("import sys, octvox; print(*sys.modules)").stdout.split()
    heavy = {"numba", "h5py", "laspy", "rich", "jax", "matplotlib", "octvox.io", "octvox.viz"}
    assert not heavy & set(loaded)


def test_a_command_loads_no_other():
    code = (
        "import sys; from octvox.cli import main; main(['info', 'none.ply']); print(*sys.modules)"
    )
    loaded = set(run_python(code).stdout.split())
    assert "octvox.cli.info" in loaded
    assert not {"octvox.cli.view", "octvox.viz", "octvox.streaming"} & loaded
