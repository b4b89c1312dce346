"""Evolution against its C4.5 start and the proved optimum, and its kernel against the model's own predictions."""

import numpy as np
import polars as pl
import pytest
from enumeration import small_table

import textbook
from agreement import assert_everything_agrees, messy_table
from entrule import C45Classifier, GeneticTreeClassifier, OptimalTreeClassifier
from entrule.data.sample import make_sample
from entrule.data.table import encode
from entrule.growing.genetic import evolution
from entrule.growing.optimal.outline import outline_of, to_tree
from entrule.threads import Workers

QUICK = {"population": 12, "generations": 8}


def fitness(learner, frame, target, weights=None, leaf_penalty=0.005, path_penalty=0.001):
    tree = learner.model_.predictor
    path = tree.weights[tree.column >= 0].sum() / tree.weights[0]
    return 1 - learner.score(frame, target, weights) + leaf_penalty * tree.size + path_penalty * path


@pytest.mark.parametrize("seed", range(20))
def test_never_ends_worse_than_c45(seed):
    frame, target = small_table(seed, 80, 2 + seed % 3) if seed % 2 else messy_table(150, 2 + seed % 3, seed)
    weights = np.random.default_rng(seed).integers(1, 4, len(frame)) if seed % 5 == 0 else None
    penalties = {"leaf_penalty": 0, "path_penalty": 0} if seed % 4 == 0 else {}
    evolved = GeneticTreeClassifier(**penalties, population=3, generations=seed % 3, random_state=seed)
    ours, start = (
        fitness(learner.fit(frame, target, weights), frame, target, weights, **penalties)
        for learner in (evolved, C45Classifier())
    )
    assert ours <= start + 1e-12


@pytest.mark.parametrize("seed", range(6))
def test_the_best_fitness_never_worsens_and_is_that_of_the_tree(seed):
    random, classes = np.random.default_rng(seed), 2 + seed % 3
    frame, target = messy_table(200, classes, seed)
    sample = make_sample(encode(frame), target, random.random(len(frame)) + 0.5)
    costs = (1 - np.eye(classes)) * (random.random((classes, classes)) + 0.5 if seed % 2 else 1)
    start = outline_of(C45Classifier().learn(sample).predictor, sample.table)
    with Workers(1) as workers:
        run = evolution.Evolution(sample, costs, evolution.Plan(8, 25, 25, 0.8, 0.7, 0.004, 0.002), random, workers)
        tree = to_tree(run.run(start), sample)
    assert run.history == sorted(run.history, reverse=True)
    assert run.history[-1] < run.history[0]
    predicted = (tree.estimate(sample.table) @ costs).argmin(axis=1)
    error = np.average(costs[sample.labels, predicted], weights=sample.weights)
    path = tree.weights[tree.column >= 0].sum() / tree.weights[0]
    assert run.history[-1] == pytest.approx(error + 0.004 * tree.size + 0.002 * path)


def test_the_seed_alone_decides_the_tree(monkeypatch):
    monkeypatch.setattr(evolution, "_THREADED_ROWS", 0)
    frame, target = messy_table(300, 3)
    first, again, other = (
        str(GeneticTreeClassifier(**QUICK, random_state=seed, n_jobs=threads).fit(frame, target).model_)
        for seed, threads in ((1, 1), (1, 3), (2, 1))
    )
    assert first == again != other


@pytest.mark.parametrize("table", [textbook.xor, textbook.mux])
def test_reaches_the_optimum_where_greedy_growth_fails(table):
    evolved = GeneticTreeClassifier(patience=60).fit(*table())
    best = OptimalTreeClassifier(objective="leaves").fit(*table())
    assert fitness(evolved, *table()) == pytest.approx(fitness(best, *table()))
    assert fitness(evolved, *table()) < fitness(C45Classifier().fit(*table()), *table())


def test_a_higher_penalty_gives_a_smaller_tree():
    frame, target = messy_table(400)
    small, large = (GeneticTreeClassifier(penalty, **QUICK).fit(frame, target).model_ for penalty in (0.03, 0.001))
    assert 1 < small.size < large.size
    assert_everything_agrees(large, frame, engines=["sqlite"])


def test_notes_say_why_it_stopped():
    assert "limit of 2 generations" in GeneticTreeClassifier(generations=2).fit(*textbook.xor()).model_.notes[0]
    assert "last 3 without progress" in GeneticTreeClassifier(patience=3).fit(*textbook.xor()).model_.notes[0]


def test_names_are_not_learnt_by_heart():
    frame, target = messy_table(300)
    frame = frame.select("visits", name=pl.int_range(pl.len()).cast(pl.String))
    model = GeneticTreeClassifier(mutation=1, **QUICK).fit(frame, target).model_
    assert model.used_columns == ["visits"]


def test_class_weights_move_the_tree():
    table, target = np.repeat([[0], [1]], [80, 20], axis=0), np.repeat(["no", "yes"], [95, 5])
    assert GeneticTreeClassifier(**QUICK).fit(table, target).model_.size == 1
    learner = GeneticTreeClassifier(class_weight="balanced", **QUICK).fit(table, target)
    assert learner.predict([[0], [1]]).tolist() == ["no", "yes"]
