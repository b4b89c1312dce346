import datetime as dt

import numpy as np
import polars as pl
import pytest
import sqlglot

from agreement import assert_everything_agrees, assert_sql_agrees, messy_table
from engines import ENGINES, run_query
from entrule import EntruleError
from entrule.data.sample import make_sample
from entrule.data.table import encode
from entrule.export.dialects import DIALECTS
from entrule.predictors.decision import Decision
from entrule.predictors.nodes import Node
from entrule.predictors.routing import BLEND
from random_trees import model_of, random_model, sample_of

NO, YES = np.array([1.0, 0.0]), np.array([0.0, 1.0])
on_every_engine = pytest.mark.parametrize("engine", ENGINES)


def stump(frame, threshold):
    sample = make_sample(encode(frame), np.arange(len(frame)) % 2)
    return model_of(Node(NO, 2, [Node(NO, 1), Node(YES, 1)], 0, [threshold], missing=0), sample)


@on_every_engine
@pytest.mark.parametrize("classes", [2, 4])
@pytest.mark.parametrize("blending", [0, 0.5, 1])
def test_random_trees_agree(engine, classes, blending):
    frame, target = messy_table(120, classes)
    for seed in range(2):
        assert_everything_agrees(random_model(sample_of(frame, target), seed, blending, depth=4), frame, [engine])


@on_every_engine
@pytest.mark.parametrize(
    ("classes", "decision"),
    [
        (2, Decision(1, 0.25)),
        (3, Decision(0, 0.5)),
        (4, Decision(2, 1 / 3)),
        (2, Decision(costs=((0, 1), (3, 0)))),
        (3, Decision(costs=((0, 1, 2), (3, 0, 1), (1, 1, 0)))),
    ],
)
def test_thresholds_and_costs_agree(engine, classes, decision):
    frame, target = messy_table(120, classes)
    assert_everything_agrees(random_model(sample_of(frame, target), 3, 0.5, 3, decision), frame, [engine])


@on_every_engine
@pytest.mark.parametrize("missing", [0, BLEND])
def test_a_tree_500_levels_deep_agrees(engine, missing):
    frame = pl.DataFrame({"x": [*map(float, range(0, 502, 7)), None]})
    node = Node(NO, 1)
    for level in reversed(range(500)):
        node = Node(NO, node.weight + 1, [Node(YES if level % 2 else NO, 1), node], 0, [float(level)], missing=missing)
    model = model_of(node, make_sample(encode(frame), np.arange(len(frame)) % 2))
    assert len(str(model).splitlines()) > 1000
    assert_sql_agrees(model, frame, [engine])


@on_every_engine
def test_a_single_leaf_agrees(engine):
    frame, target = messy_table(20)
    assert_everything_agrees(model_of(Node(YES, 20), sample_of(frame, target)), frame, [engine])


@on_every_engine
def test_a_threshold_and_its_neighbouring_floats_agree(engine):
    random = np.random.default_rng(0)
    thresholds = [0.1, 0.3, 1 / 3, 1e-7, 123456.789, 1e22, 16777217.0, float(np.float32(0.1))]
    thresholds += [*(random.normal(size=40) * 10.0 ** random.integers(-12, 12, 40)), *random.random(40).round(9)]
    thresholds = np.unique(thresholds)
    values = np.concatenate([thresholds, np.nextafter(thresholds, np.inf), np.nextafter(thresholds, -np.inf)])
    leaves = [Node(YES if at % 2 else NO, 1) for at in range(len(thresholds) + 1)]
    for frame in pl.DataFrame({"x": values}), pl.DataFrame({"x": values.astype(np.float32)}):
        sample = make_sample(encode(frame), np.arange(len(frame)) % 2)
        model = model_of(Node(NO, 1, leaves, 0, thresholds.tolist(), missing=0), sample)
        assert model.predict(frame).tolist() == (np.searchsorted(thresholds, frame["x"].cast(pl.Float64)) % 2).tolist()
        assert_sql_agrees(model, frame, [engine])


@on_every_engine
def test_whole_numbers_past_float_precision_agree(engine):
    frame = pl.DataFrame({"id": [2**60 + step for step in (-200, -1, 0, 1, 100, 200, 300)]})
    assert_sql_agrees(stump(frame, 2.0**60), frame, [engine])


@on_every_engine
@pytest.mark.parametrize("zone", [None, "America/New_York"])
def test_datetimes_and_their_parts_agree(engine, zone):
    start = dt.datetime(2024, 2, 27)
    moments = pl.Series("at", [start + dt.timedelta(hours=5 * step, seconds=step % 2) for step in range(60)] + [None])
    frame = (moments.dt.convert_time_zone(zone) if zone else moments).to_frame()
    table = encode(frame)
    assert_sql_agrees(stump(frame, table.values[0][7]), frame, [engine])
    for part in ("month", "day", "weekday", "hour"):
        table = table.with_date_part(0, part)
    for seed in range(3):
        sample = make_sample(table.select([0, 2, 3, 4]), np.arange(61) % 2)
        assert_sql_agrees(random_model(sample, seed, 0.3, depth=3), frame, [engine])
    by_month = Node(NO, 2, [Node(NO, 1), Node(YES, 1)], 1, [2.0], missing=0)
    assert_sql_agrees(model_of(by_month, make_sample(table, np.arange(61) % 2)), frame, [engine])


@on_every_engine
def test_hostile_text_stays_text(engine):
    labels = ["'; DROP TABLE t; --", "\\'; --", "a\nb", "%s", "x", "x ", "X", "${env:HOME}"]
    frame = pl.DataFrame({'a"b`c]d\\': labels})
    sample = make_sample(encode(frame), labels)
    leaves = [Node(np.eye(len(labels))[at], 1) for at in range(len(labels))]
    model = model_of(
        Node(leaves[0].values, 1, leaves, 0, branch_of_code={at: at for at in range(8)}, missing=0), sample
    )
    assert [row["prediction"] for row in run_query(engine, model.to_sql("t", engine), t=frame)] == labels


def test_sqlite_reports_a_column_that_is_absent():
    model = stump(pl.DataFrame({"x": [1.0, 2.0]}), 1.0)
    with pytest.raises(Exception, match="no such column"):
        run_query("sqlite", model.to_sql("t", "sqlite"), t=pl.DataFrame({"y": [1.0]}))


@pytest.mark.parametrize("dialect", DIALECTS)
def test_every_dialect_parses_with_its_names_and_labels_intact(dialect):
    frame, target = messy_table(120, 3)
    model = random_model(sample_of(frame, target), 1, 0.5, depth=4)
    statement = sqlglot.parse_one(model.to_sql("shop.customers", dialect), dialect)
    assert {column.name for column in statement.find_all(sqlglot.exp.Column)} == set(model.used_columns)
    texts = {node.name for node in statement.find_all(sqlglot.exp.Literal, sqlglot.exp.National)}
    assert {*model.classes, "O'Neil", "é中"} <= texts


def test_tsql_refuses_more_nesting_than_it_allows():
    def full(levels, label):
        children = [full(levels - 1, label), full(levels - 1, 1 - label)] if levels else []
        return Node(YES if label else NO, 1, children, 0, [float(levels)], missing=0)

    model = model_of(full(11, 0), make_sample(encode({"x": [1.0, 2.0]}), [0, 1]))
    with pytest.raises(EntruleError, match="more than 10 nested"):
        model.to_sql(dialect="tsql")


def test_an_unknown_dialect_is_named():
    with pytest.raises(EntruleError, match="Did you mean 'postgres'"):
        stump(pl.DataFrame({"x": [1.0, 2.0]}), 1.0).to_sql(dialect="postgress")
