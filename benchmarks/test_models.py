"""What voxelizing costs beside a training step, for the dense models at their full size."""

import dataclasses

import numpy as np
import pytest

pytest.importorskip("equinox")

import octvox
from benchmarks.timing import seconds
from octvox.datasets import Split, generated_shapes
from octvox.models import feeding
from octvox.models.settings import configure
from octvox.models.stepping import Stepper

BATCH, POINTS = 32, 2048
CASES = {
    "voxnet, hit, meshes": ("voxnet", {}),
    "voxnet, hit, clouds": ("voxnet", {}),
    "voxnet, density, clouds": ("voxnet", {"grid": "density"}),
    "voxnet, fused, clouds": ("voxnet", {"voxel_sizes": (0.1, 0.2)}),
    "resnet3d, meshes": ("resnet3d", {}),
}


def least(call):
    return min(seconds(call) for _ in range(4))


@pytest.mark.parametrize("case", CASES)
def test_share_of_a_step(case, capsys):
    data, rng = generated_shapes(BATCH, 0), np.random.default_rng(0)
    items, classes = data.train.items, len(data.classes)
    if case.endswith("clouds"):
        items = [octvox.sample_mesh(mesh.points, mesh.faces, POINTS)[0] for mesh in items]
    split = Split(items, data.train.labels)
    model, recipe = configure(*CASES[case])
    one_view = dataclasses.replace(model, turns=1) if hasattr(model, "turns") else model

    def prepared(model):
        return feeding.examples(model, split, classes, progress=False)

    examples = prepared(model)
    lesson = feeding.lesson(model, examples, rng)
    stepper = Stepper(model.network(classes, rng), recipe, np.ones(classes), seed=0)
    step = least(lambda: stepper.step(lesson, 0, recipe.rate).block_until_ready())
    afresh = least(lambda: feeding.lesson(one_view, prepared(one_view), rng))
    # A run voxelizes each item once, and then picks from what it kept.
    in_a_run = least(lambda: prepared(model)) / recipe.epochs
    in_a_run += least(lambda: feeding.lesson(model, examples, rng))

    with capsys.disabled():
        print(
            f"\n{case}: a step of {BATCH} takes {step * 1e3:.0f} ms; voxelizing takes "
            f"{afresh / step:.1%} of that afresh, and {in_a_run / step:.2%} in a run"
        )
    assert np.isfinite(stepper.step(lesson, 0, recipe.rate)).all()
