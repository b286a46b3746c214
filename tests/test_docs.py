import re

import pytest

from tests.support import ROOT

TOPICS = ["voxels", "octrees", "sampling", "neighbours", "meshes", "lidar", "migrating", "backends"]
TOPICS += ["writing", "storing", "streaming", "pictures", "datasets", "mnist"]
MODEL_PAGES = [f"docs/{topic}.md" for topic in ("training", "voxnet", "octnet", "robustness")]


@pytest.mark.parametrize("page", ["README.md", *(f"docs/{t}.md" for t in TOPICS), *MODEL_PAGES])
def test_examples_run(page, tmp_path, monkeypatch):
    if page in MODEL_PAGES:
        pytest.importorskip("equinox")
    monkeypatch.chdir(tmp_path)
    examples = re.findall(r"```python\n(.*?)```", (ROOT / page).read_text("utf-8"), re.DOTALL)
    assert examples
    exec("\n".join(examples), {})
