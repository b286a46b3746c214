"""What sampling and grouping cost beside a training step of PointNet++."""

import numpy as np
import pytest

pytest.importorskip("equinox")

from benchmarks.test_models import least
from octvox import datasets
from octvox.models import feeding
from octvox.models.settings import configure
from octvox.models.stepping import Stepper

PAPER = {"centres": (512, 128), "radii": (0.2, 0.4), "neighbours": (32, 64), "width": 64}
CASES = {
    "pointnet2": ("pointnet2", {}),
    "pointnet2-seg": ("pointnet2-seg", {}),
    "pointnet2, the paper's size": ("pointnet2", PAPER | {"hidden": (512, 256)}),
}


@pytest.mark.parametrize("case", CASES)
def test_share_of_a_step(case, capsys):
    (model, recipe), rng = configure(*CASES[case]), np.random.default_rng(0)
    generated = datasets.generated_parts if model.segments else datasets.generated_shapes
    data = generated(recipe.batch, 0)
    classes = len(data.classes)
    examples = feeding.examples(model, data.train, classes, progress=False)
    lesson = feeding.lesson(model, examples, rng)
    stepper = Stepper(model.network(classes, rng), recipe, np.ones(classes), seed=0)

    step = least(lambda: stepper.step(lesson, 0, recipe.rate).block_until_ready())
    grouping = least(lambda: model.inputs(lesson.inputs[0]))
    encoding = least(lambda: feeding.lesson(model, examples, rng))
    with capsys.disabled():
        print(
            f"\n{case}: a step of {recipe.batch} takes {step * 1e3:.1f} ms; sampling and grouping "
            f"take {grouping / step:.1%} of that, and {encoding / step:.1%} with augmentation"
        )
    assert np.isfinite(stepper.step(lesson, 0, recipe.rate)).all()
