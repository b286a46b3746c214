import io
import struct
import zipfile

import numpy as np
import pytest

import octvox
from octvox.cli import main
from tests.io.clouds import assert_holds
from tests.io.test_arrays import npy
from tests.io.test_named import LABEL, POINTS, npz


def zipped(data, method=zipfile.ZIP_DEFLATED):
    file = io.BytesIO()
    with zipfile.ZipFile(file, "w", method) as archive:
        archive.writestr("points.npy", data)
    return file.getvalue()


def promising(rows):
    return npy(POINTS).replace(b"(5, 3), }" + b" " * 9, f"({rows}, 3), }}".ljust(18).encode())


class Trap:
    def __reduce__(self):
        return pytest.fail, ("unpickled",)


def test_nothing_is_unpickled(read):
    traps = np.array([Trap()] * 5)
    assert_holds(read("a.npz", npz({"points": POINTS, "meta": Trap()})), points=POINTS)
    with pytest.warns(UserWarning, match="left out 'notes'"):
        assert_holds(read("a.npz", npz({"points": POINTS, "notes": traps})), points=POINTS)
    with pytest.raises(ValueError, match="not object"):
        read("a.npz", npz({"points": traps}))
    with pytest.raises(ValueError, match="not safe to load"):
        read("a.npz", npz({"points": np.rec.fromarrays([*POINTS.T, traps], names="x,y,z,a")}))


def test_what_the_sample_command_writes(tmp_path):
    np.savez_compressed(tmp_path / "a.npz", points=POINTS, label=LABEL)
    main(["sample", str(tmp_path / "a.npz"), "--count", "2", "-o", str(tmp_path / "b.npz")])
    cloud = octvox.read(tmp_path / "b.npz")
    assert cloud.points.tolist() == POINTS[[0, 4]].tolist()
    assert cloud.features["label"].tolist() == [0, 4]


def test_the_header_is_not_trusted(read, little_memory):
    with pytest.raises(ValueError, match=r"a\.npz.*'points' promises 5 rows, but it holds 3"):
        read("a.npz", zipped(npy(POINTS)[:-36]))
    for rows in [4_000_000_000, 3]:
        with pytest.raises(ValueError, match=f"promises {rows} rows, but it holds 5"):
            read("a.npz", zipped(promising(rows)))


def test_the_archive_is_not_trusted_either(read, little_memory):
    data = bytearray(zipped(promising(100_000_000)))
    struct.pack_into("<I", data, data.rindex(b"PK\1\2") + 24, 2_400_000_128)
    with pytest.raises(ValueError, match="promises 2400000128 bytes, more than the file can hold"):
        read("a.npz", data)
    with pytest.raises(ValueError, match="a way that NumPy does not write"):
        read("a.npz", zipped(npy(POINTS), zipfile.ZIP_BZIP2))
    with pytest.raises(ValueError, match="cut short"):
        read("a.npz", zipped(npy(POINTS))[:-30])


@pytest.mark.parametrize("save", [np.savez, np.savez_compressed])
def test_random_damage_gives_a_cloud_or_a_value_error(refusals, save, little_memory):
    assert refusals("a.npz", npz({"points": POINTS, "label": LABEL}, save), 300) > 150
