"""A scan's normals: estimated at each point, averaged in each voxel, and drawn.

python examples/view_normals.py scan.ply normals.html
"""

import sys

import octvox

if __name__ == "__main__":
    source, target = sys.argv[1:]
    points = octvox.read(source).points
    # Give the scanner's position as `viewpoint`, if you know it, and they all face that way.
    normals = octvox.estimate_normals(points, k=16)
    grid = octvox.voxelize(points, 32, centroids=True, normals=normals)
    octvox.view(grid, target, ["points", "normals"])
    print(f"{len(points):,} normals became {len(grid):,}")
