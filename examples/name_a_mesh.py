"""A mesh as an octree, and its class by a network that works on such trees.

octvox train octnet -o octnet.npz
python examples/name_a_mesh.py table.off octnet.npz
"""

import sys

import octvox
from octvox import models

if __name__ == "__main__":
    source, checkpoint = sys.argv[1:]
    mesh = octvox.read(source)
    tree = octvox.build_octree(mesh.points, 6, faces=mesh.faces)
    print(f"{len(mesh.faces):,} triangles touch {len(tree):,} leaves")

    answer = models.predict(checkpoint, tree)  # It takes the mesh, or the file's name, as well.
    print(f"{answer.name} ({answer.confidence:.0%})")
