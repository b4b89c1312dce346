import io
from pathlib import Path

import numpy as np
import polars as pl
import pytest

import entrule
from engines import run_query
from entrule.cli.main import main
from entrule.measures.catalogue import markdown_table


@pytest.fixture
def sales(tmp_path, monkeypatch):
    random = np.random.default_rng(0)
    lists = [[f"x{item}" for item in random.choice(15, random.integers(1, 5))] for _ in range(600)]
    lists[:100] = [
        [*basket, "tea\x1b[2J", "jam"][: len(basket) + 1 + (at < 90)] for at, basket in enumerate(lists[:100])
    ]
    lists[100:200] = [[*basket, "jam"] for basket in lists[100:200]]
    lines = pl.DataFrame({"what": lists}).with_row_index("slip").explode("what")
    monkeypatch.chdir(tmp_path)
    lines.write_csv("sales.csv")
    return lines


@pytest.fixture
def run(capsys):
    def run(*arguments, status=0):
        assert main(list(arguments)) == status
        return capsys.readouterr()

    return run


MINE = ("mine", "sales.csv", "--basket", "slip", "--item", "what")


def test_the_default_prints_and_saves_reliable_rules(sales, run):
    printed = run(*MINE, "-o", "rules.csv", "--measure", "IPEE")
    assert "1. tea\\x1b[2J -> jam\n   implication: 90 of 100 (90%)" in printed.out
    assert "Read 600 baskets of 17 items." in printed.err
    assert pl.read_csv("rules.csv").select("n_a", "n_ab", "kind").rows() == [(100, 90, "implication")]
    assert {"expected", "p_value", "ipee"} < set(pl.read_csv("rules.csv").columns)
    assert "Nothing reliable found" in run(*MINE, "--known", "rules.csv").out


def test_other_searches_equal_the_library(sales, run):
    baskets = entrule.Baskets.from_long(sales, "slip", "what")
    run(*MINE, "--exact", "--by", "leverage", "--top", "7", "--negate", "jam", "-o", "top.parquet")
    assert list(entrule.load_rules("top.parquet")) == list(
        entrule.top_rules(baskets.with_negations("jam"), 7, by="leverage", reliable=False)
    )
    everything = pl.read_csv(io.StringIO(run(*MINE, "--all", "--min-count", "4", "-o", "-").out))
    assert everything.height == len(entrule.association_rules(baskets, 4))
    closed = len(entrule.frequent_itemsets(baskets, 9, kind="closed"))
    assert run(*MINE, "--itemsets", "closed", "--min-count", "9").out.startswith(f"{closed} itemsets")
    assert len(run_query("sqlite", run(*MINE, "--sql", "sales", "--dialect", "sqlite").out, sales=sales)) == 100


def test_a_targets_column_may_be_in_another_case_and_still_guides_the_cuts(run):
    printed = run("mine", "example:churn", "--target", "Churn=yes", "--top", "1")
    assert "-> churn=yes" in printed.out
    assert "where they best separate the conclusion" in printed.err


def test_a_basket_number_in_full_width_digits_is_the_same_basket(sales, run):
    Path("lines.csv").write_text("invoice,product\n12,tea\n\uff11\uff12,jam\n13,tea\n", encoding="utf-8")
    assert "Read 2 baskets" in run("mine", "lines.csv").err


def test_a_table_with_a_target(run):
    lines = run("mine", "example:churn", "--target", "churn", "--top", "5").out.splitlines()
    assert len(lines) == 11
    assert all("-> churn=" in line for line in lines[1::2])


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        (["--min-support", "10"], "use --min-count 10."),
        (["--all"], "Give --min-count or --min-support"),
        (["--all", "--exact"], "--exact does not go with --all"),
        (["--top", "0"], "--top must be"),
        (["--by", "lifts"], "Did you mean 'lift'"),
        (["--conclusion", "min_count"], "no item 'min_count'"),
        (["--customer", "who"], "no column 'who'"),
        (["-o", "sales.csv"], "would replace an input"),
        (["--itemsets", "all", "--min-count", "1", "--limit", "20"], "raise --limit"),
    ],
)
def test_errors_name_the_flags(sales, run, flags, message):
    printed = run(*MINE, *flags, status=1)
    assert message in printed.err.splitlines()[-1]
    assert not printed.out


def test_measures(run):
    listing = run("measures").out
    assert all(f"\n{measure.name} " in listing for measure in entrule.list_measures())
    assert "Blanchard" in run("measures", "DIR").out
    assert run("measures", "tic", "--counts", "100,20,40,16").out.split()[-2:] == ["tic", "0.3767826"]
    assert "four numbers" in run("measures", "--counts", "1,2", status=1).err


def test_the_docs_table_comes_from_the_definitions(run):
    assert run("measures", "--markdown").out.strip() == markdown_table(entrule.list_measures())
    page = (Path(__file__).parents[2] / "docs" / "measures.md").read_text(encoding="utf-8")
    assert markdown_table(entrule.list_measures()) in page, "paste in the output of `entrule measures --markdown`"
