import dataclasses
import time

import numpy as np
import pytest

pytest.importorskip("equinox")

from octvox import models
from octvox.datasets import Lazy, Split
from octvox.models import checkpoint, training
from octvox.models.feeding import prefetched
from octvox.models.loop import learning_rate
from octvox.models.model import padded_size
from octvox.models.recipe import Recipe
from tests.models.toys import blobs, halves, registered  # noqa: F401


def same_weights(a, b):
    return all(np.array_equal(a.weights[name], b.weights[name]) for name in a.weights)


def curves(run):
    return [dataclasses.replace(e, encode_seconds=0, step_seconds=0) for e in run.history]


def interrupted(path, after, **options):
    def stop(epoch):
        if epoch.epoch == after:
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        models.train("toy", checkpoint=path, on_epoch=stop, **options)


def test_it_learns_and_the_seed_decides_everything():
    first, again, other = (models.train("toy", seed=seed) for seed in (1, 1, 2))
    assert first.test.accuracy > 0.9
    assert same_weights(first, again)
    assert not same_weights(first, other)
    assert [epoch.epoch for epoch in first.history] == [1, 2, 3, 4, 5, 6]


@pytest.mark.parametrize("schedule", ["cosine", "plateau"])
def test_resuming_changes_nothing(tmp_path, monkeypatch, schedule):
    monkeypatch.setattr(training, "_SAVING_SHARE", np.inf)
    path, options = tmp_path / "new" / "run", {"settings": {"schedule": schedule, "patience": 1}}
    whole = models.train("toy", **options)
    interrupted(path, 3, **options)
    assert len(models.load(path).history) == 3
    assert not models.load(path).finished
    resumed = models.train("toy", checkpoint=path, resume=True, **options)
    assert curves(resumed) == curves(whole) == curves(models.load(path))
    assert same_weights(resumed, whole)
    assert same_weights(models.load(path), whole)
    assert checkpoint.read(str(path))[1] == {}

    finished = path.read_bytes()
    assert same_weights(models.train("toy", checkpoint=path, resume=True, **options), whole)
    assert path.read_bytes() == finished


def test_an_earlier_run_is_never_mixed_or_lost(tmp_path):
    path = tmp_path / "run.npz"
    interrupted(path, 1)
    before = path.read_bytes()
    for options, message in [
        ({"seed": 5}, "seed=0, not 5"),
        ({"settings": {"rate": 0.5}}, "rate=0.1, not 0.5"),
        ({"data": blobs(seed=1)}, "not those of blobs"),
        ({"data": blobs(classes="abc")}, "not those of blobs"),
    ]:
        with pytest.raises(ValueError, match=message):
            models.train("toy", checkpoint=path, resume=True, **options)
    with pytest.raises(FileExistsError):
        models.train("toy", checkpoint=path)
    with pytest.raises(FileNotFoundError):
        models.train("toy", checkpoint=tmp_path / "absent", resume=True)
    assert path.read_bytes() == before


def test_slow_saves_skip_epochs_but_not_the_last(tmp_path, monkeypatch):
    saved = []
    monkeypatch.setattr(training, "_SAVING_SHARE", 1e-15)
    monkeypatch.setattr(checkpoint, "write", lambda _, run, state: saved.append(len(run.history)))
    models.train("toy", checkpoint=tmp_path / "run")
    assert saved == [1, 6]


def test_the_best_epoch_is_kept():
    settings = {"rate": 3, "schedule": "plateau", "patience": 99, "epochs": 12}
    run = models.train("toy", blobs(spread=1), settings=settings)
    scores = [epoch.validation_accuracy for epoch in run.history]
    assert scores[-1] < max(scores) == scores[run.best_epoch - 1] == run.validation.accuracy


def test_the_test_split_can_be_left_unread():
    unreadable = Split(Lazy(pytest.fail, ["it was read"]), [0])
    data = dataclasses.replace(blobs(), test=unreadable)
    run = models.train("toy", data, settings={"validation": 0, "epochs": 2}, test=False)
    assert (run.test, run.validation, run.best_epoch) == (None, None, 2)


def test_balancing_finds_the_rare_class():
    data = blobs((600, 30), spread=0.9, classes=("common", "rare"))
    plain, balanced = (
        models.train("toy", data, settings={"balance": b, "batch": 64, "validation": 0}).test
        for b in (0, 1)
    )
    assert balanced.class_accuracy[1] > plain.class_accuracy[1] + 0.3


def test_counts_and_weights_by_hand(tmp_path):
    data, path = blobs((90, 10), classes=("common", "rare")), tmp_path / "run.npz"
    settings = {"balance": 0.5, "epochs": 1, "validation": 0.1}
    run = models.train("toy", data, settings=settings, checkpoint=path, test=False)
    assert run.counts == models.load(path).counts == (81, 9)
    # As 1/9 is to 1/3, with a mean of 1 over the 90 items.
    assert run.recipe.class_weights(run.counts) == pytest.approx([5 / 6, 5 / 2])


def test_smoothing_and_decay_hold_confidence_down():
    data, common = blobs(spread=0.05), {"epochs": 20, "validation": 0}
    plain, smooth, decayed = (
        models.train("toy", data, settings=common | more).test.confidence.mean()
        for more in ({}, {"smoothing": 0.3}, {"decay": 2})
    )
    assert plain > 0.99
    assert smooth == pytest.approx(0.8, abs=0.03)
    assert decayed < plain - 0.01


def test_running_statistics_are_the_data_s():
    data = blobs()
    run = models.train("toy", data, settings={"batch": 999, "validation": 0, "decay": 1})
    expected = [data.train.items.mean(0), data.train.items.var(0)]
    np.testing.assert_allclose(run.weights["norm/running"], expected, atol=0.005)


def test_a_segmenter_looks_its_points_up():
    run = models.train("segmenter", halves(), settings={"epochs": 30, "validation": 0})
    assert run.test.accuracy > 0.93
    found = models.predict(run, [[0, 0, 2], [np.nan, 0, 0], [0, 0, -2], [1, 1, -1]])
    assert found.name.tolist() == ["high", "", "low", "low"]
    assert found.label.tolist() == [1, -1, 0, 0]
    with pytest.raises(ValueError, match="each item, but halves has one for each point"):
        models.train("toy", halves())


def test_a_loss_that_is_no_number_stops_the_run():
    data = blobs()
    data.train.items[::2] = np.nan
    with pytest.raises(ValueError, match="the loss is nan in epoch 1"):
        models.train("toy", data)


def test_schedules():
    rates = [learning_rate(Recipe(rate=1, epochs=10), [], step, 10) for step in range(100)]
    assert (rates[0], np.argmax(rates), rates[50]) == (0.2, 4, 0.5)
    assert 0 < rates[99] < 0.001

    scores = [0.5, 0.6, 0.6, 0.5, 0.55, 0.7, 0.1, 0.1]
    history = [models.Epoch(0, 0, 0, 0, 0, score, 0, 0, 0) for score in scores]
    recipe = Recipe(rate=1, schedule="plateau", patience=2)
    rates = [learning_rate(recipe, history[:done], 0, 1) for done in range(9)]
    assert rates == [1, 1, 1, 1, 0.5, 0.5, 0.5, 0.5, 0.25]


def test_prefetching_keeps_the_order_of_the_work(rng):
    done = []

    def work(job):
        time.sleep(rng.uniform(0, 0.002))
        done.append(job)
        return -job

    assert list(prefetched(work, range(20))) == [-job for job in range(20)]
    assert done == list(range(20))


def test_padded_sizes():
    sizes = [padded_size(count) for count in (0, 64, 65, 96, 97, 129, 193, 1024)]
    assert sizes == [64, 64, 96, 96, 128, 192, 256, 1024]
