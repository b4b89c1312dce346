"""The kernels against naive references."""

from itertools import combinations

import numpy as np
import polars as pl
import pytest
from generated_tables import generated_sample, generated_table
from naive_c45 import NaiveC45

import entrule
from entrule import C45Classifier, EntruleError, TreeClassifier
from entrule.data.sample import make_sample
from entrule.data.table import encode
from entrule.growing import draft, grower, raising
from entrule.growing.grower import Grower
from entrule.growing.settings import Settings
from entrule.measures.entropies import make_criterion
from entrule.threads import Workers


def outline(tree, columns):
    def test_at(node):
        numeric = tree.column[node] >= 0 and not columns[tree.column[node]].is_category
        return tree.column[node], tree.keys[tree.key_start[node]] if numeric else None

    return [test_at(node) for node, *_ in tree.walk()]


def assert_matches_naive_c45(sample):
    tree, naive = C45Classifier().learn(sample).predictor, NaiveC45(sample).root
    assert tree.size > 5
    assert outline(tree, sample.table.columns) == naive.outline()
    counts = tree.values[tree.leaves] * tree.weights[tree.leaves, None]
    np.testing.assert_allclose(counts, [leaf.counts for leaf in naive.leaves()], atol=1e-6)


@pytest.mark.parametrize("seed", range(12))
def test_c45_builds_the_naive_tree(seed):
    assert_matches_naive_c45(generated_sample(seed))


@pytest.mark.parametrize("missing", [0, 0.1])
def test_c45_builds_the_naive_tree_on_a_category_too_wide_for_a_byte(missing):
    random = np.random.default_rng(0)
    shop, amount = random.integers(0, 300, 3000), random.integers(0, 20, 3000)
    frame = pl.DataFrame({"shop": shop, "amount": amount}).cast({"shop": pl.String})
    frame = frame.with_columns(frame["shop"].set(pl.Series(random.random(3000) < missing), None))
    assert_matches_naive_c45(make_sample(encode(frame), np.where(amount < 6, shop % 3 == 0, shop % 2)))


def every_two_way_table(sample, column, least):
    """The class weights on both sides of each test that the column allows."""
    values, missing = sample.table.numbers(column), sample.table.missing(column)
    distinct = np.unique(values[~missing])
    if sample.table.columns[column].is_category:
        subsets = [subset for size in range(1, len(distinct) + 1) for subset in combinations(distinct, size)]
        lefts = [np.isin(values, subset) for subset in subsets]
    else:
        lefts = [values <= value for value in distinct]
    for left in lefts + [left | missing for left in lefts if missing.any()]:
        weights = np.ones(sample.rows) if sample.weights is None else sample.weights
        table = [np.bincount(sample.labels, weights * side, sample.classes) for side in (left, ~left)]
        if min(map(sum, table)) >= least:
            yield table


def misclassification(counts):
    return 1 - counts.max() / counts.sum()


@pytest.mark.parametrize("seed", [1, 2, 3, 4])
@pytest.mark.parametrize(
    "name",
    ["shannon", "gini", "twoing", "renyi", "daroczy", "asymmetric", "off_centred", "hellinger", misclassification],
)
def test_each_column_offers_its_best_split(seed, name):
    sample = generated_sample(seed, rows=330)
    criterion = make_criterion(name, sample.class_weights, alpha=0.5, estimate="none")
    with Workers(1) as workers:
        search = Grower(sample, criterion, Settings(least_leaf=0.1), workers)
        tests = search.offers(search.root).tests
    for column in (0, 1, 3, 5, 6):
        tables = every_two_way_table(sample, column, 0.1)
        best = max(entrule.gain(name, table, alpha=0.5, estimate="none") for table in tables)
        assert tests["gain"][column] == pytest.approx(best, abs=1e-9), sample.table.columns[column].name


@pytest.mark.parametrize("seed", range(6))
@pytest.mark.parametrize("learner", [C45Classifier, TreeClassifier])
def test_the_tree_depends_on_neither_threads_nor_steering_nor_row_order(seed, learner, monkeypatch):
    sample = generated_sample(seed, rows=3000)
    alone = learner(n_jobs=1).learn(sample)
    monkeypatch.setattr(grower, "_CELLS_PER_THREAD", 200)
    monkeypatch.setattr(grower, "_FEWEST_STEERED_CELLS", 200)
    monkeypatch.setattr(raising, "_SHARED_ROWS", 200)
    shuffled = sample.take(np.random.default_rng(seed).permutation(sample.rows))
    shared = learner(n_jobs=5).learn(shuffled)
    assert shared.to_frame().drop("probability").equals(alone.to_frame().drop("probability"))
    np.testing.assert_allclose(shared.predictor.values, alone.predictor.values, atol=1e-9)


@pytest.mark.parametrize("seed", range(4))
def test_best_first_takes_the_largest_gains_and_ends_at_the_depth_first_tree(seed):
    frame, target, weights = generated_table(seed, rows=300)

    def tree(leaves):
        return TreeClassifier(max_leaves=leaves, pruning=False).fit(frame, target, weights).model_

    assert str(tree(10**6)) == str(tree(None))
    small, full = tree(6), tree(None).predictor
    frontier, gained = [0], 0.0
    for _ in range(5):
        node = max(frontier, key=full.gains.__getitem__)
        frontier = [other for other in frontier if other != node] + full.children_of(node)
        gained += full.gains[node]
    assert small.size == 6
    assert small.predictor.gains.sum() == pytest.approx(gained)


@pytest.mark.parametrize("seed", [0, 1, 3])
def test_the_growers_counts_are_those_of_routing_the_rows_again(seed):
    sample = generated_sample(seed, rows=2000)
    tree = TreeClassifier(pruning=False).learn(sample).predictor
    assert np.array_equal(tree.counts, tree.counted(sample).counts)


def test_a_tree_thousands_of_levels_deep_grows_and_prints():
    values = np.arange(3000.0)
    model = TreeClassifier(pruning=False, min_leaf=1, shrinkage=0).fit(values[:, None], values % 2).model_
    assert model.predictor.depth > 2000
    assert model.predict(values[:, None]).tolist() == (values % 2).tolist()
    assert len(model.to_text(rules=True).splitlines()) > 3000


def test_a_tree_past_the_node_limit_is_refused(monkeypatch):
    monkeypatch.setattr(draft, "MAX_NODES", 20)
    with pytest.raises(EntruleError, match="passed 20 nodes"):
        C45Classifier().learn(generated_sample(0))
