"""The models by name. Each is imported when it is asked for."""

import importlib
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from octvox.models.model import Model

# name -> module:class, under octvox.models
MODELS = {
    "voxnet": "voxnet:VoxNet",
    "resnet3d": "resnet3d:ResNet3D",
    "slicenet": "mnist.slicenet:SliceNet",
    "cnn2d": "mnist.study:CNN2D",
    "cnn3d": "mnist.study:CNN3D",
    "logistic": "mnist.baselines:Logistic",
    "tree": "mnist.baselines:Tree",
    "svm": "mnist.baselines:LinearSVM",
    "knn": "mnist.baselines:Neighbours",
    "forest": "mnist.baselines:Forest",
    "octnet": "octnet:OctNet",
    "octnet-unet": "octnet:OctUNet",
    "ocnn": "ocnn:OCNN",
    "pointnet": "points.pointnet:PointNet",
    "pointnet-seg": "points.pointnet:PointNetSegmenter",
    "pointnet2": "points.pointnet2:PointNet2",
    "pointnet2-seg": "points.pointnet2:PointNet2Segmenter",
    "sketch": "sketch:Sketch",
}


def for_parts(name: str) -> str:
    """The model that a name stands for where points have the classes."""
    return f"{name}-seg" if f"{name}-seg" in MODELS else name


def model_type(name: str) -> type[Model]:
    if name not in MODELS:
        raise ValueError(f"there is no model {name!r}; choose from {', '.join(MODELS)}")
    module, _, attribute = MODELS[name].partition(":")
    found: type[Model] = getattr(importlib.import_module(f"octvox.models.{module}"), attribute)
    return found
