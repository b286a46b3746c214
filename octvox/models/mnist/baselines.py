"""The study's five baselines. scikit-learn fits them, and only plain arrays are kept."""

from abc import abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray
from sklearn.ensemble import RandomForestClassifier
from sklearn.linear_model import LogisticRegression
from sklearn.neighbors import NearestNeighbors
from sklearn.svm import LinearSVC
from sklearn.tree import DecisionTreeClassifier

import octvox
from octvox.checks import as_count
from octvox.datasets import Dataset, Item, generated_shapes
from octvox.models.mnist.cubes import as_cube
from octvox.models.mnist.trees import tree_tables, tree_votes
from octvox.models.model import Batch, FittedModel, Weights


@dataclass(frozen=True, kw_only=True)
class _Baseline(FittedModel):
    def prepare(self, item: Item) -> NDArray[np.float32]:
        return as_cube(item).ravel(order="F")

    def encode(self, items: Sequence[Any], rng: np.random.Generator | None, view: int) -> Batch:
        return Batch(np.stack(items))  # (B, 4096)


@dataclass(frozen=True, kw_only=True)
class _Linear(_Baseline):
    @abstractmethod
    def estimator(self, seed: int) -> Any: ...

    def fit(self, inputs: Any, labels: NDArray[np.int64], classes: int, seed: int) -> Weights:
        fitted = self.estimator(seed).fit(inputs, labels)
        weight = np.zeros((classes, inputs.shape[1]), np.float32)
        bias = np.full(classes, -np.inf, np.float32)
        bias[fitted.classes_] = 0
        # Of two classes, only the second has coefficients.
        scored = fitted.classes_[-len(fitted.coef_) :]
        weight[scored], bias[scored] = fitted.coef_, fitted.intercept_
        return {"weight": weight, "bias": bias}

    def scores(self, weights: Weights, inputs: Any) -> NDArray[Any]:
        return np.asarray(inputs @ weights["weight"].T + weights["bias"])


@dataclass(frozen=True, kw_only=True)
class Logistic(_Linear):
    """Logistic regression."""

    def estimator(self, seed: int) -> Any:
        return LogisticRegression(max_iter=1000, random_state=seed)


@dataclass(frozen=True, kw_only=True)
class LinearSVM(_Linear):
    """A linear support vector machine for each class."""

    def estimator(self, seed: int) -> Any:
        return LinearSVC(dual=False, random_state=seed)


@dataclass(frozen=True, kw_only=True)
class Neighbours(_Baseline):
    """The `k` nearest training vectors vote."""

    k: int = 5

    def __post_init__(self) -> None:
        super().__post_init__()
        as_count(self.k, "k", least=1)

    def fit(self, inputs: Any, labels: NDArray[np.int64], classes: int, seed: int) -> Weights:
        return {"vectors": inputs, "votes": np.eye(classes, dtype=bool)[labels]}

    def scores(self, weights: Weights, inputs: Any) -> NDArray[Any]:
        vectors = weights["vectors"]
        search = NearestNeighbors(n_neighbors=min(self.k, len(vectors)), algorithm="brute")
        nearest = search.fit(vectors).kneighbors(inputs, return_distance=False)
        return _logits(weights["votes"][nearest].sum(axis=1))


@dataclass(frozen=True, kw_only=True)
class Tree(_Baseline):
    """A decision tree, grown until its leaves are pure."""

    def builtin_data(self) -> Dataset:
        return generated_shapes(train=2400)  # One tree needs more shapes than the others do.

    def fit(self, inputs: Any, labels: NDArray[np.int64], classes: int, seed: int) -> Weights:
        tree = DecisionTreeClassifier(random_state=seed).fit(inputs, labels)
        return tree_tables([tree], tree.classes_, classes)

    def scores(self, weights: Weights, inputs: Any) -> NDArray[Any]:
        return _logits(tree_votes(weights, inputs))


@dataclass(frozen=True, kw_only=True)
class Forest(_Baseline):
    """A random forest."""

    trees: int = 500

    def __post_init__(self) -> None:
        super().__post_init__()
        as_count(self.trees, "trees", least=1)

    def fit(self, inputs: Any, labels: NDArray[np.int64], classes: int, seed: int) -> Weights:
        threads = octvox.get_num_threads()
        forest = RandomForestClassifier(self.trees, n_jobs=threads, random_state=seed)
        forest.fit(np.asfortranarray(inputs), labels)  # A split reads one column.
        return tree_tables(forest.estimators_, forest.classes_, classes)

    def scores(self, weights: Weights, inputs: Any) -> NDArray[Any]:
        return _logits(tree_votes(weights, inputs))


def _logits(votes: NDArray[Any]) -> NDArray[Any]:
    with np.errstate(divide="ignore"):
        return np.asarray(np.log(votes / votes.sum(axis=1, keepdims=True)))
