"""C5.0, and the parts of C4.5 that J48 lacks."""

from dataclasses import replace

import numpy as np
import polars as pl
import pytest
from sklearn.datasets import load_iris
from sklearn.metrics import confusion_matrix

from entrule import C45Classifier, C50Classifier
from large_data import messy
from textbook import households


def errors(learner, features, target):
    return int((learner.predict(features) != np.asarray(target)).sum())


@pytest.fixture(scope="module")
def noisy():
    frame = messy(1500, seed=3)
    return frame.drop("y"), frame["y"]


def test_the_households_get_one_split():
    features, target = households()
    learner = C50Classifier().fit(features, target)
    assert learner.model_.used_columns == ["sex"]
    assert (learner.model_.size, errors(learner, features, target)) == (2, 79)


def test_iris_gets_four_rules():
    features, target = load_iris(return_X_y=True, as_frame=True)
    learner = C50Classifier(rules=True).fit(features, target)
    assert (learner.model_.size, errors(learner, features, target)) == (4, 4)
    assert learner.model_.to_frame()["conditions"][0] == "petal length (cm) <= 1.9"
    assert "0.981" in str(learner.model_)


def test_boosting_lowers_the_training_errors_and_stops_at_a_perfect_tree(noisy):
    assert errors(C50Classifier(trials=10).fit(*noisy), *noisy) < errors(C50Classifier().fit(*noisy), *noisy)
    rows = np.arange(100.0)[:, None]
    assert C50Classifier(trials=10).fit(rows, rows[:, 0] > 50).model_.size == 2


def test_winnowing_leaves_out_noise_and_keeps_the_signal():
    random = np.random.default_rng(0)
    frame = pl.DataFrame(random.random((1500, 8)).round(2))
    target = (frame["column_3"].to_numpy() > 0.5) ^ (random.random(1500) < 0.1)
    model = C50Classifier(winnowing=True).fit(frame, target).model_
    assert model.used_columns == ["column_3"]
    assert "column_0" in " ".join(model.notes)


@pytest.mark.parametrize("settings", [{}, {"rules": True}, {"trials": 5}], ids=str)
def test_a_costly_class_is_missed_less_often(settings, noisy):
    features, target = noisy
    plain, costly = (C50Classifier(costs=costs, **settings).fit(*noisy) for costs in (None, {"yes": 8}))
    missed = [np.sum((target == "yes").to_numpy() & (each.predict(features) == "no")) for each in (plain, costly)]
    assert missed[1] < missed[0] / 2


def test_global_pruning_gives_a_smaller_tree(noisy):
    assert C50Classifier().fit(*noisy).model_.size < C50Classifier(global_pruning=False).fit(*noisy).model_.size


@pytest.mark.parametrize("learner", [C45Classifier(grouping=True, pruning=False), C50Classifier()], ids=str)
def test_values_that_are_pure_in_one_class_share_a_branch(learner):
    colours = ["red", "pink", "rose", "blue", "navy"] * 20
    tree = learner.fit({"colour": colours}, [colour in ("blue", "navy") for colour in colours]).model_
    assert sorted(tree.to_frame()["rows"]) == [40, 60]


def test_windowing_ends_and_a_window_of_all_rows_gives_the_plain_tree(noisy):
    plain = C45Classifier().fit(*noisy).model_.to_frame()
    assert C45Classifier(windowing=True, window=1500, trials=1).fit(*noisy).model_.to_frame().equals(plain)
    assert C45Classifier(windowing=True, trials=2).fit(*noisy).score(*noisy) > 0.8


def test_no_rule_of_a_list_can_go_and_lower_the_training_errors(noisy):
    model = C45Classifier(rules=True).fit(*noisy).model_
    rules = model.predictor
    assert len(rules.premises) > 3
    for at in range(len(rules.premises)):
        values, counts = (np.delete(each, at, axis=0) for each in (rules.values, rules.counts))
        fewer = replace(rules, premises=rules.premises[:at] + rules.premises[at + 1 :], values=values, counts=counts)
        fewer = fewer if rules.labels is None else replace(fewer, labels=np.delete(rules.labels, at))
        assert errors(replace(model, predictor=fewer), *noisy) >= errors(model, *noisy)


def test_a_boosted_models_confusion_table_is_that_of_predict(noisy):
    features, target = noisy
    model = C50Classifier(trials=5).fit(*noisy).model_
    expected = confusion_matrix(target, model.predict(features))
    assert model.evaluate(features, target).figures.confusion == tuple(map(tuple, expected.tolist()))
