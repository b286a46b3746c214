"""The smallest models of each kind, and data for them."""

import sys
from dataclasses import dataclass

import numpy as np
import pytest

pytest.importorskip("equinox")

import equinox as eqx

from octvox import PointCloud
from octvox.datasets import Dataset, Split
from octvox.models import MODELS
from octvox.models.layers import BatchNorm, Dense, dropout
from octvox.models.model import Batch, FittedModel, NeuralModel
from octvox.models.recipe import Recipe


def blobs(counts=(30, 30, 30), seed=0, spread=0.3, classes=("x", "y", "z")):
    """Vectors near the three axes."""
    rng, labels = np.random.default_rng(seed), np.repeat(range(len(counts)), counts)
    noise = rng.normal(0, spread, (2, len(labels), 3))
    train, test = (Split(np.float32(np.eye(3)[labels] + each), labels) for each in noise)
    return Dataset("blobs", classes, train, test)


def halves():
    """Clouds of many sizes, labelled by the sign of z."""
    rng = np.random.default_rng(0)
    clouds = [rng.normal(size=(count, 3)) for count in rng.integers(9, 16, 50)]
    items = [PointCloud(p, features={"label": (p[:, 2] > 0).astype(int)}) for p in clouds]
    return Dataset("halves", ("low", "high"), Split(items[:40], None), Split(items[40:], None))


class Linear(eqx.Module):
    norm: BatchNorm
    logits: Dense

    def __call__(self, x, mode):
        return self.logits(dropout(self.norm(x, mode), 0.02, mode))


@dataclass(frozen=True, kw_only=True)
class Toy(NeuralModel):
    recipe = Recipe(epochs=6, batch=8, rate=0.1, validation=0.2)

    def builtin_data(self):
        return blobs()

    def network(self, classes, rng):
        return Linear(BatchNorm(3), Dense(3, classes, rng))

    def encode(self, items, rng, view):
        noise = view if rng is None else rng.normal(0, 0.01, (len(items), 3))
        return Batch(np.float32(np.stack(items) + noise))


@dataclass(frozen=True, kw_only=True)
class ToySegmenter(Toy):
    """Scores a cloud's points in reverse order, so that the lookup matters."""

    segments = True

    def encode(self, items, rng, view):
        inputs, lookup = np.zeros((len(items), 16, 3), np.float32), []
        for number, cloud in enumerate(items):
            inputs[number, : len(cloud)] = np.nan_to_num(cloud.points[::-1])
            rows = 16 * number + np.arange(len(cloud))[::-1]
            lookup.append(np.where(np.isfinite(cloud.points).all(1), rows, -1))
        return Batch(inputs, lookup)


@dataclass(frozen=True, kw_only=True)
class ToyMeans(FittedModel):
    def encode(self, items, rng, view):
        return Batch(np.stack(items) * (1 + view))

    def fit(self, inputs, labels, classes, seed):
        return {"means": np.stack([inputs[labels == label].mean(0) for label in range(classes)])}

    def scores(self, weights, inputs):
        return inputs @ weights["means"].T


@pytest.fixture(autouse=True, scope="module")
def registered():
    with pytest.MonkeyPatch.context() as patch:
        patch.setitem(sys.modules, "octvox.models.toys", sys.modules[__name__])
        for name, kind in {"toy": "Toy", "segmenter": "ToySegmenter", "means": "ToyMeans"}.items():
            patch.setitem(MODELS, name, f"toys:{kind}")
        yield
