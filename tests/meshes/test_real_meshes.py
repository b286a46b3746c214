"""Meshes as people have them: scanned with holes, or drawn with no care for winding."""

import tarfile

import numpy as np
from numpy.testing import assert_array_equal

import octvox
from tests.meshes.reference import assert_right_cells, encloses
from tests.support import data_file


def test_the_bunny(backend, rng):
    bunny = octvox.read(data_file("scans/bun_zipper.ply"))
    mesh = bunny.points.astype(float), bunny.faces
    some = bunny.faces[::300]
    assert_right_cells(octvox.voxelize_mesh(bunny.points, some, 512), bunny.points, some)

    solid = octvox.voxelize_mesh(*mesh, 48, solid=True)
    cells = rng.integers(0, 48, (120, 3))
    is_off_surface = (solid.dense("inside") | ~solid.dense())[tuple(cells.T)]
    centres = (cells[is_off_surface] + 0.5) * solid.voxel_size + solid.origin
    assert_array_equal(solid.locate(centres) >= 0, encloses(mesh, centres))


def test_every_modelnet_mesh(tmp_path):
    path, count = tmp_path / "mesh.off", 0
    with tarfile.open(data_file("modelnet/ModelNet10_simplified.tar.xz")) as archive:
        for member in filter(lambda member: member.name.endswith(".off"), archive):
            path.write_bytes(archive.extractfile(member).read())
            cloud = octvox.read(path)
            mesh = cloud.points, cloud.faces
            grid = octvox.voxelize_mesh(*mesh, 32, solid=count % 10 == 0)
            assert grid.dropped == 0
            assert (grid.locate(cloud.points[cloud.faces[:, 0]]) >= 0).all()
            if count % 50 == 0:
                other = octvox.voxelize_mesh(*mesh, 32, solid=True, backend="numba")
                assert_array_equal(other.coords, grid.coords)
                assert_array_equal(other.counts, grid.counts)
                assert np.isfinite(other.normals).all()
            count += 1
    assert count > 4000
