import re

import pytest

from tests.support import ROOT

TOPICS = ["voxels", "octrees", "sampling", "neighbours", "meshes", "lidar", "migrating", "backends"]


@pytest.mark.parametrize("page", ["README.md", *(f"docs/{topic}.md" for topic in TOPICS)])
def test_examples_run(page):
    examples = re.findall(r"```python\n(.*?)```", (ROOT / page).read_text("utf-8"), re.DOTALL)
    assert examples
    exec("\n".join(examples), {})
