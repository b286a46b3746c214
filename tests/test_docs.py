import re

import pytest

from tests.support import ROOT


@pytest.mark.parametrize("page", ["README.md", "docs/voxels.md", "docs/backends.md"])
def test_examples_run(page):
    examples = re.findall(r"```python\n(.*?)```", (ROOT / page).read_text("utf-8"), re.DOTALL)
    assert examples
    exec("\n".join(examples), {})
