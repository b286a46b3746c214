"""A detector's padded voxels: one pass over the rows, with a hash table of the cells seen."""

import numpy as np

from octvox.backends.jit.compile import BLOCK, kernel
from octvox.backends.kernels import Array, HardJob


def hard_voxelize(
    scans: list[Array], job: HardJob, numbered: bool
) -> tuple[Array, Array, Array, int]:
    found = [_find_voxels(scan, job) for scan in scans]
    sizes = [len(keys) for keys, _ in found]
    padded = np.zeros((sum(sizes), job.max_points, scans[0].shape[1]), scans[0].dtype)
    counts, first = np.zeros(len(padded), np.int64), 0
    for scan, (keys, voxels) in zip(scans, found, strict=True):
        _fill(scan, voxels, padded[first:], counts[first:])
        first += len(keys)
    coords = np.empty((len(padded), 3 + numbered), np.int32)
    coords[:, 0] = np.arange(len(scans)).repeat(sizes)
    _unpack(np.concatenate([keys for keys, _ in found]), job.cells[0], job.cells[1], coords)
    rows = padded.reshape(len(padded), job.max_points * scans[0].shape[1])
    return rows, coords, counts, sum(map(len, scans)) - int(counts.sum())


def _find_voxels(scan: Array, job: HardJob) -> tuple[Array, Array]:
    """Each voxel's key, and each row's voxel or -1."""
    keys = np.empty(min(job.max_voxels, len(scan)), np.int64)
    table = np.full(4 << len(keys).bit_length(), -1, np.int32)
    lattice, voxels, count = np.array(job[:3], np.float32), np.empty(len(scan), np.int32), 0
    for first in range(0, len(scan), BLOCK):
        rows = slice(first, first + BLOCK)
        count = _number(scan[rows], lattice, table, keys, count, voxels[rows])
    return keys[:count], voxels


@kernel
def _number(scan: Array, lattice: Array, table: Array, keys: Array, count: int, out: Array) -> int:
    for row in range(len(scan)):
        key, out[row] = 0, -1
        for a in range(2, -1, -1):
            place = (np.float32(scan[row, a]) - lattice[0, a]) / lattice[1, a]
            if not 0 <= place < lattice[2, a]:
                break
            key = key * int(lattice[2, a]) + int(place)
        else:
            slot = (key * 0x2545F4914F6CDD1D >> 30) & (len(table) - 1)
            while table[slot] >= 0 and keys[table[slot]] != key:
                slot = (slot + 1) & (len(table) - 1)
            if table[slot] < 0 and count < len(keys):
                table[slot], keys[count] = count, key
                count += 1
            out[row] = table[slot]
    return count


@kernel
def _fill(scan: Array, voxels: Array, padded: Array, counts: Array) -> None:
    for row, voxel in enumerate(voxels):
        if voxel >= 0 and counts[voxel] < padded.shape[1]:
            for column in range(scan.shape[1]):
                padded[voxel, counts[voxel], column] = scan[row, column]
            counts[voxel] += 1


@kernel
def _unpack(keys: Array, nx: int, ny: int, coords: Array) -> None:
    for i, key in enumerate(keys):
        rest, coords[i, -1] = divmod(key, nx)
        coords[i, -3], coords[i, -2] = divmod(rest, ny)
