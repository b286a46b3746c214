import inspect
import re

import pytest

from tests.support import ROOT

TOPICS = ["voxels", "octrees", "sampling", "neighbours", "meshes", "lidar", "migrating", "backends"]
TOPICS += ["writing", "storing", "streaming", "pictures", "datasets", "mnist"]
MODEL_TOPICS = ["training", "voxnet", "octnet", "pointnet", "robustness", "sketches"]
MODEL_PAGES = [f"docs/{topic}.md" for topic in MODEL_TOPICS]


@pytest.mark.parametrize("page", ["README.md", *(f"docs/{t}.md" for t in TOPICS), *MODEL_PAGES])
def test_examples_run(page, tmp_path, monkeypatch):
    if page in MODEL_PAGES:
        pytest.importorskip("equinox")
    monkeypatch.chdir(tmp_path)
    examples = re.findall(r"```python\n(.*?)```", (ROOT / page).read_text("utf-8"), re.DOTALL)
    assert examples
    exec("\n".join(examples), {})


@pytest.mark.parametrize("name", ["octvox", "octvox.datasets", "octvox.models"])
def test_the_reference_has_every_public_name_with_its_arguments(name):
    module = pytest.importorskip(name, exc_type=ImportError)
    reference = (ROOT / "docs/api.md").read_text("utf-8")
    section = reference.partition(f"## `{name}`\n")[2].partition("\n## ")[0]
    assert set(module.__all__) <= set(re.findall(r"`(\w+)[`(]", section))
    for function, listed in re.findall(r"`(\w+)\((.*?)\)`", section):
        actual = []
        for parameter in inspect.signature(getattr(module, function)).parameters.values():
            if parameter.kind is parameter.KEYWORD_ONLY and "*" not in actual:
                actual.append("*")
            actual.append(parameter.name)
        spelled = ", ".join(actual)
        assert spelled.startswith(listed[:-3]) if "..." in listed else spelled == listed, function
