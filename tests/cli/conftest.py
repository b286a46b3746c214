import json

import numpy as np
import pytest

from octvox.cli import main

FIELDS = "x,y,z,intensity,scalar_Classification,source,../height"


@pytest.fixture
def scan(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    x, zeros = [0.1, 0.2, 0.3, 5.5, np.nan], np.zeros(5)
    columns = [x, zeros, zeros, [1, 2, 6, 9, 9], [2.0, 2, 8, 6, 6], [4, 7, 7, 1, 1], x]
    np.save("scan.npy", np.rec.fromarrays(columns, names=FIELDS))
    return "scan.npy"


@pytest.fixture
def summary(capsys):
    def summary(*arguments):
        assert main([*map(str, arguments), "--json"]) == 0
        return json.loads(capsys.readouterr().out)

    return summary
