import datetime as dt
import subprocess
import sys
from xml.etree import ElementTree

import numpy as np
import pandas as pd
import polars as pl
import pytest

import entrule
from agreement import messy_table
from entrule import EntruleError
from entrule.data.sample import make_sample
from entrule.data.table import encode
from entrule.predictors.decision import Decision
from entrule.predictors.nodes import Node
from entrule.predictors.routing import BLEND
from random_trees import model_of, random_model, sample_of
from runtimes import RUNTIMES, assert_agrees_on_awkward_rows, assert_runtime_agrees

NO, YES = np.array([1.0, 0.0]), np.array([0.0, 1.0])
in_every_runtime = pytest.mark.parametrize("runtime", RUNTIMES)


def alternating(table, column, thresholds):
    """A model that changes its answer at each threshold."""
    leaves = [Node(YES if at % 2 else NO, 1) for at in range(len(thresholds) + 1)]
    root = Node(NO, 1, [*leaves, Node(np.array([0.25, 0.75]), 1)], column, list(thresholds), missing=len(leaves))
    return model_of(root, make_sample(table, np.arange(table.rows) % 2))


def one_leaf_each(frame, target):
    count = len(frame)
    leaves = [Node(np.eye(count)[at], 1) for at in range(count)]
    root = Node(leaves[0].values, 1, leaves, 0, branch_of_code={at: at for at in range(count)}, missing=0)
    return model_of(root, make_sample(encode(frame, frame.columns), target, name=frame.columns[0] + "?"))


@in_every_runtime
@pytest.mark.parametrize("classes", [2, 4])
@pytest.mark.parametrize("blending", [0, 0.5, 1])
def test_random_trees_agree(runtime, classes, blending):
    frame, target = messy_table(120, classes)
    for seed in range(2):
        assert_agrees_on_awkward_rows(runtime, random_model(sample_of(frame, target), seed, blending, 4), frame)


@in_every_runtime
@pytest.mark.parametrize("blending", [0, 0.5])
@pytest.mark.parametrize(
    ("classes", "decision"),
    [(2, Decision(1, 0.25)), (4, Decision(2, 1 / 3)), (3, Decision(costs=((0, 1, 2), (3, 0, 1), (1, 1, 0))))],
)
def test_thresholds_and_costs_agree(runtime, blending, classes, decision):
    frame, target = messy_table(120, classes)
    assert_agrees_on_awkward_rows(runtime, random_model(sample_of(frame, target), 3, blending, 3, decision), frame)


@in_every_runtime
@pytest.mark.parametrize("missing", [0, BLEND])
def test_a_tree_500_levels_deep_agrees(runtime, missing):
    frame = pl.DataFrame({"x": [*map(float, range(0, 502, 7)), None]})
    node = Node(NO, 1)
    for level in reversed(range(500)):
        node = Node(NO, node.weight + 1, [Node(YES if level % 2 else NO, 1), node], 0, [float(level)], missing=missing)
    assert_runtime_agrees(runtime, model_of(node, make_sample(encode(frame), np.arange(len(frame)) % 2)), frame)


@in_every_runtime
def test_a_single_leaf_agrees(runtime):
    frame, target = messy_table(20)
    assert_runtime_agrees(runtime, model_of(Node(YES, 20), sample_of(frame, target)), frame)


@in_every_runtime
@pytest.mark.parametrize("dtype", [np.float64, np.float32])
def test_a_threshold_and_its_neighbouring_floats_agree(runtime, dtype):
    random = np.random.default_rng(0)
    thresholds = [0.1, 0.3, 1 / 3, 1e-7, 123456.789, 1e22, 16777217.0, float(np.float32(0.1))]
    thresholds = np.unique([*thresholds, *(random.normal(size=40) * 10.0 ** random.integers(-12, 12, 40))])
    values = np.concatenate([thresholds, np.nextafter(thresholds, np.inf), np.nextafter(thresholds, -np.inf)])
    frame = pl.DataFrame({"x": values.astype(dtype)})
    assert_runtime_agrees(runtime, alternating(encode(frame), 0, thresholds.tolist()), frame)


@in_every_runtime
@pytest.mark.parametrize("kind", [pl.Date, pl.Datetime("us"), pl.Datetime("us", "America/New_York")])
def test_dates_and_their_parts_agree(runtime, kind):
    starts = [dt.datetime(year, 2, 26) for year in (1900, 1969, 2000, 2023, 2024, 2100)]
    moments = [start + dt.timedelta(hours=19 * step, microseconds=step % 3) for start in starts for step in range(8)]
    moments += [dt.datetime(2024, month, 1) - dt.timedelta(seconds=early) for month in range(1, 13) for early in (0, 1)]
    frame = pl.Series("at", [*moments, None]).cast(kind).to_frame()
    table = encode(frame)
    models = [alternating(table, 0, np.unique(table.values[0][:-1:2]).tolist())]
    for part in ("month", "day", "hour", "weekday"):
        table = table.with_date_part(0, part)
    models += [alternating(table, column, np.arange(31.0).tolist()) for column in (1, 2, 3)]
    by_day = Node(NO, 7, [Node(np.array([at, 8 - at]) / 8, 1) for at in range(7)], 4, [], {at: at for at in range(7)})
    models.append(model_of(by_day, make_sample(table, np.arange(len(frame)) % 2)))
    for model in models:
        if runtime == "pmml" and getattr(kind, "time_zone", None):
            with pytest.raises(EntruleError, match="PMML has no time zones, and 'at' has one"):
                model.to_pmml()
        else:
            assert_runtime_agrees(runtime, model, frame)


@in_every_runtime
def test_awkward_text_stays_text(runtime):
    labels = ['"""', "\\'", "a\nb", "a\r\tb", "<b>&amp;]]>", "x", "x ", " x", "X", "{0}", "é中😀", "1", "1.0", "NaN"]
    frame = pl.DataFrame({'a"b\'c<d>\\\n"""': sorted(labels)})
    model = one_leaf_each(frame, sorted(labels))
    assert model.predict(frame).tolist() == sorted(labels)
    assert_runtime_agrees(runtime, model, frame)


@in_every_runtime
@pytest.mark.parametrize("labels", [[False, True], [-3, 0, 7], [1, 5, 2**40], [0.1, 0.5, 2.0]])
@pytest.mark.parametrize("name", ["prediction", "result_2", "step_1"])
def test_categories_and_classes_that_are_not_text_agree(runtime, labels, name):
    frame = pl.DataFrame({name: labels})
    strange = [] if isinstance(labels[0], bool) else [99]
    rows = pl.DataFrame({name: [*labels, None, *strange]}, frame.schema)
    assert_runtime_agrees(runtime, one_leaf_each(frame, labels if labels[0] in (False, -3) else ["a", "b", "c"]), rows)


def test_the_python_module_reads_pandas_rows_and_csv_text_with_no_packages(tmp_path):
    frame, target = messy_table(200)
    model = random_model(sample_of(frame, target), 1, 0.5, depth=6)
    assert {column.kind for column in model.roles} == {"number", "category", "date"}
    module = {}
    exec(model.to_python(), module)
    records = pd.DataFrame(frame.to_dicts()).convert_dtypes().to_dict("records")
    assert [module["predict"](row) for row in records] == model.predict(frame).tolist()

    (tmp_path / "exported.py").write_text(model.to_python(), encoding="utf-8")
    frame.with_columns(pl.col(pl.Float32).cast(pl.Float64)).write_csv(tmp_path / "rows.csv")
    script = "import csv, exported\nfor row in csv.DictReader(open('rows.csv')): print(exported.predict(row))"
    run = subprocess.run([sys.executable, "-S", "-Xutf8", "-c", script], cwd=tmp_path, capture_output=True, check=True)
    assert run.stdout.decode().split() == model.predict(frame).tolist()


def test_pmml_uses_its_own_structures_for_trees_and_scored_rules():
    frame, target = messy_table(300)
    tree = random_model(sample_of(frame, target), 0, 0)
    nodes = ElementTree.fromstring(tree.to_pmml()).findall("{*}TreeModel//{*}Node[@score]")
    assert len(nodes) == tree.size
    rules = entrule.RuleSetClassifier().fit(frame, target).model_
    attributes = ElementTree.fromstring(rules.to_pmml()).findall(".//{*}Scorecard//{*}Characteristic/{*}Attribute[1]")
    assert [int(each.get("partialScore")) for each in attributes] == rules.to_frame()["points"].to_list()


def test_what_a_format_cannot_hold_is_refused():
    with pytest.raises(EntruleError, match="XML, which cannot hold the control character"):
        one_leaf_each(pl.DataFrame({"x": ["a", "b\x01"]}), [0, 1]).to_pmml()
    with pytest.raises(EntruleError, match="32-bit whole numbers"):
        one_leaf_each(pl.DataFrame({"x": ["a", "b"]}), [0, 2**40]).to_pmml()
    huge = one_leaf_each(pl.DataFrame({"id": [2**60, 2**60 + 1]}), [0, 1])
    for export in (huge.to_pmml, huge.to_onnx):
        with pytest.raises(EntruleError, match="would round the categories of 'id'"):
            export()


def test_onnx_says_what_to_install(monkeypatch):
    monkeypatch.delitem(sys.modules, "entrule.export.onnx", raising=False)
    monkeypatch.setitem(sys.modules, "onnx", None)
    with pytest.raises(EntruleError, match="pip install onnx"):
        one_leaf_each(pl.DataFrame({"x": ["a", "b"]}), [0, 1]).to_onnx()
