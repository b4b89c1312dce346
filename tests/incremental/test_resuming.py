"""New categories and classes, saved state, and `entrule update`."""

import copy
import json
import os
import pickle
from pathlib import Path

import numpy as np
import polars as pl
import pytest
from streams import random_stream

import entrule
from agreement import messy_table, reloaded
from entrule import EntruleError, IncrementalTreeClassifier
from entrule.cli.main import main

EVERY = pytest.mark.parametrize("method", ["id4", "id5", "id5r", "iti"])


@EVERY
def test_a_resumed_tree_goes_on_as_if_it_had_never_stopped(method):
    frame, target = messy_table(400, 3)
    frame = frame.with_columns(amount=pl.when(pl.col("amount") > 90).then(np.inf).otherwise("amount"))
    weights = 1 + np.arange(400) % 2
    learner = IncrementalTreeClassifier(method, pruning=False, categorical="visits")
    resumed = copy.deepcopy(learner.fit(frame[:2], target[:2]))
    for rows in np.split(np.arange(2, 400), [5, 100, 300]):
        resumed = IncrementalTreeClassifier.resume(reloaded(resumed.model_))
        pickled = pickle.loads(pickle.dumps(learner))
        for each in (learner, resumed, pickled):
            each.partial_fit(frame[rows], target[rows], sample_weight=weights[rows])
            assert str(each.model_) == str(learner.model_)
    assert resumed.classes_.tolist() == learner.classes_.tolist()
    assert (resumed.method, resumed.pruning, resumed.categorical) == (method, False, ["visits"])


@EVERY
def test_a_model_is_not_changed_by_what_is_learnt_later(method, tmp_path):
    frame, target = random_stream(0, 200, 3)
    learner = IncrementalTreeClassifier(method).fit(frame[:50], target[:50]).partial_fit(frame[50:60], target[50:60])
    model = learner.model_
    model.save(tmp_path / "before.json")
    for each in (learner, IncrementalTreeClassifier.resume(model)):
        each.partial_fit(frame[60:70], target[60:70]).partial_fit(frame[0].with_columns(c0=pl.lit("a")), "a").predict(
            frame
        )
    model.save(tmp_path / "after.json")
    assert (tmp_path / "after.json").read_bytes() == (tmp_path / "before.json").read_bytes()


@EVERY
def test_categories_classes_and_kinds_may_appear_at_any_time(method):
    learner = IncrementalTreeClassifier(method, pruning=False, categorical="code")
    learner.partial_fit({"size": None, "colour": np.nan, "code": None}, 5)
    for _ in range(4):
        for colour, code, label in (("red", 10, 5), ("blue", 9, 3), ("green", "x", 4)):
            learner.partial_fit({"colour": colour, "size": 1.5, "code": code, "extra": 0}, label)
    assert learner.classes_.tolist() == [3, 4, 5]
    roles = [(column.kind, column.categories) for column in learner.model_.state.columns]
    assert roles == [("number", ()), ("category", ("blue", "green", "red")), ("category", ("10", "9", "x"))]
    rows = {"size": [1.5] * 3, "colour": ["red", "blue", "green"], "code": ["10", "9", "x"]}
    assert learner.predict(rows).tolist() == [5, 3, 4]


def test_declared_orders_and_classes_are_kept():
    def sizes(*declared):
        return pl.DataFrame({"size": pl.Series(["low", "high"], dtype=pl.Enum(declared))})

    learner = IncrementalTreeClassifier("id5r").partial_fit(sizes("low", "high"), ["b", "c"], classes=["a", "b", "c"])
    assert learner.classes_.tolist() == ["a", "b", "c"]
    assert learner.predict_proba(sizes("low", "high")).tolist() == [[0, 1, 0], [0, 0, 1]]
    learner.partial_fit(sizes("low", "mid", "high").with_columns(pl.col("size").replace("low", "mid")), ["a", "c"])
    learner.partial_fit({"size": "huge"}, "c")
    assert learner.model_.schema.columns[0].categories == ("low", "mid", "high", "huge")
    assert learner.forget({"size": "mid"}, "a").classes_.tolist() == ["a", "b", "c"]


@EVERY
def test_a_refused_batch_changes_nothing(method):
    frame, target = random_stream(0, 100)
    learner = IncrementalTreeClassifier(method).fit(frame, target)
    before, changed = learner.model_, frame.with_columns(c0=pl.lit("new"))
    for rows, labels, weights, cause in (
        (changed.drop("few"), target, None, "does not have"),
        (changed.with_columns(few=pl.lit("text")), target, None, "holds numbers"),
        (changed, target[:5], None, "the target has 5"),
        (changed, target, -np.ones(100), "not negative"),
        (pl.concat([changed] * 10), [str(label) for label in range(1000)], None, "the limit is 1,000"),
    ):
        with pytest.raises(EntruleError, match=cause):
            learner.partial_fit(rows, labels, sample_weight=weights)
    with pytest.raises(EntruleError, match="settings have changed"):
        learner.set_params(pruning=True).partial_fit(frame, target)
    assert learner.model_ is before


@EVERY
def test_rows_reach_no_export_and_no_file_that_need_not_resume(method, tmp_path):
    frame = pl.DataFrame({"x": ["a", "b"] * 20, "name": ["Secret Name"] * 40, "pay": [31337.25] * 40})
    model = IncrementalTreeClassifier(method).fit(frame, frame["x"].rename("y")).model_
    model.save(tmp_path / "whole.json")
    model.save(tmp_path / "plain.json", resumable=False)
    exports = model.to_sql(), model.to_python(), model.to_pmml(), model.to_html(), model.to_dot(), model.summary()
    for secret in ("Secret Name", "31337"):
        assert secret in (tmp_path / "whole.json").read_text()
        assert not any(secret in text for text in (*exports, repr(model), (tmp_path / "plain.json").read_text()))
    with pytest.raises(EntruleError, match="cannot go on learning"):
        IncrementalTreeClassifier.resume(tmp_path / "plain.json")


def places(value, path=()):
    """Every part of a document, but of a long list only the ends."""
    yield path
    keys = value if isinstance(value, dict) else {0, len(value) - 1} if isinstance(value, list) and value else ()
    for key in keys:
        yield from places(value[key], (*path, key))


@EVERY
def test_a_damaged_state_is_refused_or_harmless(method, tmp_path):
    frame, target = random_stream(0, 30, missing=0.1)
    IncrementalTreeClassifier(method).fit(frame, target).model_.save(path := tmp_path / "model.json")
    text, refused = path.read_text(), 0
    for *way, last in list(places(json.loads(text)["state"], ("state",))):
        for wrong in (-2, 0, 1, 2**31 - 1, None, [], [[1]], "inf"):
            part = document = json.loads(text)
            for key in way:
                part = part[key]
            part[last] = wrong
            path.write_text(json.dumps(document))
            try:
                model = IncrementalTreeClassifier.resume(path).partial_fit(frame[:3], target[:3]).model_
            except EntruleError:
                refused += 1
            else:
                model.predictor.check(model.schema)
    assert refused > 100


@pytest.fixture
def run(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    frame, target = random_stream(0, 1200, missing=0.02)
    days = pl.int_range(19000, 20200, eager=True).shuffle(0).cast(pl.Date)
    rare = pl.when((target == "y") & (pl.col("many") > 0.9)).then(pl.lit("yes")).otherwise(pl.lit("no"))
    table = frame.with_columns(day=days, w=pl.int_range(1200) % 2 + 1, y=rare, id=pl.int_range(1200))
    for name, part in {"all": table, "first": table[:800], "more": table[800:]}.items():
        part.write_csv(f"{name}.csv")

    def run(command, status=0):
        assert main(command.split()) == status
        return capsys.readouterr()

    return run


@EVERY
def test_update_drops_the_evaluation_and_keeps_the_chosen_threshold(method, run):
    printed = run(f"fit first.csv -t y --learner {method} --flag-at-most 10% -o model.json").out
    assert ("saved with its training rows" in " ".join(printed.split())) == (method != "id4")
    before = entrule.load("model.json")
    assert before.schema.decision.threshold is not None
    said = run("update model.json more.csv")
    after = entrule.load("model.json")
    assert (after.evaluation, after.schema.decision.threshold) == (None, before.schema.decision.threshold)
    assert sum(after.schema.class_counts) == sum(before.schema.class_counts) + 400
    assert "Dropped the evaluation" in said.err
    assert "Kept the threshold" in said.err
    assert "learnt from 1,000 rows" in said.out
    run("evaluate model.json first.csv")
    run("update model.json more.csv --threshold 30%")
    assert "Dropped" not in run("update model.json more.csv").err
    assert entrule.load("model.json").schema.decision.threshold == 0.3


def test_update_equals_a_fit_of_both_files_and_can_be_undone(run):
    flags = "-t y --learner iti --holdout 0 --weights w --threshold 0.4 --set pruning=false"
    run(f"fit first.csv {flags} -o first.json")
    run(f"fit all.csv {flags} -o all.json")
    run("update first.json more.csv -o both.json")
    assert str(entrule.load("both.json").predictor.lines(entrule.load("both.json").schema)) == str(
        entrule.load("all.json").predictor.lines(entrule.load("all.json").schema)
    )
    assert entrule.load("both.json").schema == entrule.load("all.json").schema
    assert "Forgot 400 rows" in run("update both.json more.csv --forget").err
    assert entrule.load("both.json").to_sql() == entrule.load("first.json").to_sql()
    assert "holds none of these rows" in run("update both.json more.csv --forget", 1).err
    run("update first.json more.csv")
    pl.read_csv("all.csv")[700:900].write_csv("some.csv")
    assert "Skipped 100 rows" in run("update both.json some.csv --forget").err


def test_update_names_new_classes_and_keeps_the_costs_with_their_classes(run):
    run("fit first.csv -t y --learner iti --cost yes=5 -o model.json")
    pl.read_csv("more.csv")[:9].with_columns(y=pl.lit("maybe"), c0=pl.lit("a")).write_csv("new.csv")
    said = run("update model.json new.csv").err
    assert "New classes of 'y': 'maybe'" in said
    assert "New categories of 'c0': 'a'" in said
    decision = entrule.load("model.json").schema.decision
    assert (decision.positive, decision.costs) == (2, ((0, 1, 1), (1, 0, 1), (1, 5, 0)))


def test_a_failed_or_interrupted_update_leaves_the_model_whole(run, monkeypatch):
    run("fit first.csv -t y --learner iti -o model.json")
    run("fit first.csv -t y --learner id3 -o batch.json")
    pl.read_csv("more.csv").drop("few", "y").write_csv("lacking.csv")
    before, files = Path("model.json").read_bytes(), set(os.listdir())
    assert "'few', 'y', which the table does not have" in run("update model.json lacking.csv", 1).err
    assert "cannot go on learning" in run("update batch.json more.csv", 1).err
    assert "would replace an input" in run("update model.json more.csv -o more.csv", 1).err

    def interrupt(_):
        raise KeyboardInterrupt

    monkeypatch.setattr(os, "fsync", interrupt)
    run("update model.json more.csv", 130)
    assert (Path("model.json").read_bytes(), set(os.listdir())) == (before, files)
