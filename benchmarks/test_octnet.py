"""OctNet's training memory beside the same network run dense, and the cost of making a batch."""

import os
import tarfile
import time
from pathlib import Path

import numpy as np
import pytest

pytest.importorskip("equinox")

import jax
import optax

import octvox
from octvox import datasets
from octvox.models import convolution, layers
from octvox.models.ocnn import OCNN
from octvox.models.octnet import OctNet
from octvox.models.weights import weights_of, with_weights

BATCH = 32

# The paper keeps its layers, and pools once more for each doubling.
PAPER = {"widths": (8, 14, 14, 20, 20, 26, 26, 32, 32, 32), "hidden": 512}
STAGES = {64: (6, 2, 2), 128: (4, 2, 2, 2)}


@pytest.fixture(scope="module")
def shapes(tmp_path_factory):
    """Their source, and a random batch of training meshes."""
    archive = Path(os.environ.get("OCTVOX_DATA", "")) / "modelnet/ModelNet10_simplified.tar.xz"
    if archive.exists():
        folder = tmp_path_factory.mktemp("modelnet")
        with tarfile.open(archive) as packed:
            packed.extractall(folder, filter="data")
        data = datasets.load(folder)
    else:
        data = datasets.generated_shapes()
    rows = np.random.default_rng(0).choice(len(data.train), BATCH, replace=False)
    return data.name, list(data.train.take(rows).items)


def on_octrees(network, inputs, mode):
    return network(inputs, mode)


def on_dense_grids(network, grids, mode):
    """The same layers and weights, by XLA's own convolution."""
    x = grids[..., None].astype(np.float32)
    for stage in network.stages:
        x = stage(x, lambda x, kernel: convolution.by_xla(x, kernel, 1, 1), None, mode)
        x = layers.max_pool(x)
    return network.head(x.reshape(len(x), -1), mode)


def compiled_step(model, forward, inputs):
    """The weights' gradient for a batch, compiled, and the weights."""
    network = model.network(10, np.random.default_rng(0))

    def loss(weights, inputs):
        logits = forward(with_weights(network, weights), inputs, layers.Mode(jax.random.key(0)))
        labels = np.arange(len(logits)) % 10
        return optax.softmax_cross_entropy_with_integer_labels(logits, labels).mean()

    weights = weights_of(network)
    return jax.jit(jax.grad(loss)).lower(weights, inputs).compile(), weights


def gigabytes(model, forward, inputs):
    """All that XLA sets aside: inputs, tables, activations, scratch, weights and gradients."""
    memory = compiled_step(model, forward, inputs)[0].memory_analysis()
    parts = memory.argument_size_in_bytes, memory.temp_size_in_bytes, memory.output_size_in_bytes
    return sum(parts) / 1e9


def timed(call):
    """Its result, and the fewer CPU seconds of two calls."""
    seconds = []
    for _ in range(2):
        started = time.process_time()
        result = jax.block_until_ready(call())
        seconds.append(time.process_time() - started)
    return result, min(seconds)


@pytest.mark.parametrize("resolution", STAGES)
def test_training_memory(shapes, capsys, resolution):
    name, meshes = shapes
    model = OctNet(resolution=resolution, stages=STAGES[resolution], stretch=0, **PAPER)
    batch = model.encode([model.prepare(mesh) for mesh in meshes], np.random.default_rng(0), 0)
    ours = gigabytes(model, on_octrees, batch.inputs)
    dense = gigabytes(model, on_dense_grids, jax.ShapeDtypeStruct((BATCH, *3 * [resolution]), bool))
    with capsys.disabled():
        print(
            f"\n{BATCH} of {name} at {resolution}, on the {jax.default_backend()}: "
            f"{ours:.2f} GB on octrees, {dense:.2f} GB dense, a share of {ours / dense:.3f}"
        )
    assert resolution < 128 or ours < dense / 5


@pytest.mark.parametrize("model", [OctNet(), OCNN()], ids=["octnet", "ocnn"])
def test_share_of_a_step(shapes, capsys, model):
    """In CPU seconds. A run voxelizes each mesh once, and builds the trees of every batch."""
    if jax.default_backend() != "cpu" or "native" not in octvox.available_backends():
        pytest.skip("times the native back end beside a step on the CPU")

    name, meshes = shapes
    items, voxelizing = timed(lambda: [model.prepare(mesh) for mesh in meshes])
    batch, encoding = timed(lambda: model.encode(items, np.random.default_rng(0), 0))
    step, weights = compiled_step(model, on_octrees, batch.inputs)
    gradients, stepping = timed(lambda: step(weights, batch.inputs))
    with capsys.disabled():
        print(
            f"\n{type(model).__name__}, {BATCH} of {name}: voxelizing {voxelizing:.3f} s, "
            f"trees {encoding:.3f} s, a step {stepping:.2f} s, "
            f"a share of {(voxelizing + encoding) / stepping:.1%} afresh, and "
            f"{(voxelizing / model.recipe.epochs + encoding) / stepping:.1%} in a run"
        )
    assert all(np.isfinite(gradient).all() for gradient in gradients.values())
