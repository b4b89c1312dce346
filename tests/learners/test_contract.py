"""What every registered learner must do."""

import pickle
from functools import cache

import numpy as np
import polars as pl
import pytest
from sklearn.base import is_classifier
from sklearn.utils.estimator_checks import check_estimator

from agreement import assert_everything_agrees, messy_table
from entrule import EntruleError
from entrule.learners.registry import LEARNERS, make_learner

WEIGHT_EQUIVALENCE = "check_sample_weight_equivalence_on_dense_data"
# The checks that a published method cannot pass, by estimator or by learner's name, with the reason.
FORCED_FAILURES = {
    "C45Classifier": {WEIGHT_EQUIVALENCE: "C4.5 counts rows, not weight, before it tries a threshold."},
    "GeneticTreeClassifier": {WEIGHT_EQUIVALENCE: "It draws rows at random, and starts from the C4.5 tree."},
    "id4": {WEIGHT_EQUIVALENCE: "The check shuffles the rows, and ID4 depends on their order."},
    "OptimalTreeClassifier": {
        "check_class_weight_classifiers": "A leaf that makes no errors lowers the cost, however light its class."
    },
}
# Settings that keep a slow search short, by learner's name.
QUICK = {"genetic": {"population": 8, "generations": 4}}

pytestmark = pytest.mark.parametrize("name", LEARNERS)


def learner_called(name, **settings):
    learner = make_learner(name, **QUICK.get(name, {}), **settings)
    return learner.set_params(random_state=0) if "random_state" in learner.get_params() else learner


def task_for(name, classes=2):
    frame, target = messy_table(300, classes)
    if not is_classifier(learner_called(name)):
        target = target.rank("dense") + frame["visits"] / 7
    return frame, target


@cache
def fitted(name, classes=2):
    return learner_called(name).fit(*task_for(name, classes))


def test_passes_the_checks_of_scikit_learn(name):
    forced = FORCED_FAILURES.get(LEARNERS[name][0], {}) | FORCED_FAILURES.get(name, {})
    check_estimator(learner_called(name), expected_failed_checks=forced, on_skip=None)


@pytest.mark.parametrize("classes", [2, 3])
def test_text_file_explanation_and_sql_agree_with_predict(name, classes):
    frame, target = task_for(name, classes)
    learner = fitted(name, classes)
    assert learner.score(frame, target) > (1 / classes + 0.1 if is_classifier(learner) else 0.1)
    assert learner.predict(frame).tolist() == learner.model_.predict(frame).tolist()
    assert_everything_agrees(learner.model_, frame)


def test_survives_pickling(name):
    frame, learner = task_for(name)[0], fitted(name)
    expected = learner.predict(frame).tolist()
    copy = pickle.loads(pickle.dumps(learner))
    assert copy.predict(frame).tolist() == expected
    assert str(copy.model_) == str(learner.model_)


def test_threads_and_dataframe_library_change_nothing(name):
    frame, target = task_for(name)
    assert str(learner_called(name, n_jobs=1).fit(frame, target).model_) == str(fitted(name).model_)
    from_pandas = learner_called(name).fit(frame.to_pandas(date_as_object=True), target.to_pandas())
    assert from_pandas.predict(frame).tolist() == fitted(name).predict(frame).tolist()


def test_matches_columns_by_name(name):
    frame, model = task_for(name)[0], fitted(name).model_
    shuffled = frame.select(pl.lit("spare").alias("extra"), *reversed(frame.columns))
    assert model.predict(shuffled).tolist() == model.predict(frame).tolist()
    with pytest.raises(EntruleError, match="does not have"):
        model.predict(frame.drop(model.used_columns[0]))


def test_counts_are_real_rows_whatever_the_weights(name):
    frame, target = task_for(name)
    weights = np.random.default_rng(0).choice([2.5, 10.0], len(frame))
    model = learner_called(name).fit(frame, target, sample_weight=weights).model_
    assert sum(model.schema.class_counts) == len(frame)
    if model.classes:
        labels = np.array([model.classes.index(label) for label in target], np.int32)
        recounted = model.predictor.count_rules(model.encode(frame), labels, len(model.classes))
        assert model.to_frame()["rows"].to_list() == recounted.sum(axis=1).tolist()


def test_takes_empty_constant_and_infinite_columns(name):
    frame, target = task_for(name)
    frame = frame.with_columns(
        empty=pl.lit(None, pl.Float64),
        blank=pl.lit(None, pl.String),
        constant=pl.lit("same"),
        amount=pl.when(pl.col("amount") > 60).then(np.inf).when(pl.col("amount") < 6).then(-np.inf).otherwise("amount"),
    )
    model = learner_called(name).fit(frame, target).model_
    assert not {"empty", "blank", "constant"} & set(model.used_columns)
    assert_everything_agrees(model, frame, engines=["duckdb"])


def test_predicts_one_answer_where_there_is_nothing_to_learn(name):
    frame, target = task_for(name)
    nothing = frame.select(constant=pl.col("visits") * 0)
    for features, answers in ((nothing, target), (frame, target.gather([0] * len(target)))):
        model = learner_called(name).fit(features, answers).model_
        assert len(set(model.predict(features).tolist())) == 1
        assert_everything_agrees(model, features, engines=["sqlite"])
