"""Frames as pandas.read_csv leaves them, and later data that has changed."""

import warnings

import numpy as np
import pandas as pd
import pytest

import entrule


@pytest.fixture(scope="module")
def customers():
    random = np.random.default_rng(0)
    frame = pd.DataFrame(
        {
            "spend": random.uniform(100, 2000, 1200).round(2),
            "joined": pd.Timestamp("2023-01-01") + pd.to_timedelta(random.integers(0, 50, 1200), "D"),
            "zip": random.choice(["01234", "02134", "90210"], 1200),
            "region": random.choice(["NA", "EMEA", "APAC"], 1200),
        }
    )
    late = frame["joined"] > "2023-02-12"
    risky = (frame["spend"] > 1700) | late | ((frame["zip"] == "01234") & (frame["region"] == "NA"))
    return frame.assign(left=np.where(risky, "yes", "no"))


@pytest.fixture(scope="module")
def as_text(customers):
    return customers.assign(
        spend=customers["spend"].map("${:,.2f}".format), joined=customers["joined"].dt.strftime("%d/%m/%Y")
    )


@pytest.fixture(scope="module")
def model(customers):
    model = entrule.fit(customers, "left")
    assert sorted(model.used_columns) == ["joined", "region", "spend", "zip"]
    return model


def test_fit_reads_amounts_and_dates_from_text_and_leaves_codes(customers, as_text, model):
    from_text = entrule.fit(as_text, "left")
    assert {role.name: role.kind for role in from_text.roles} == {
        "spend": "number",
        "joined": "date",
        "zip": "category",
        "region": "category",
    }
    assert (from_text.predict_proba(as_text) == model.predict_proba(customers)).all()
    assert any("text of 'spend' as numbers" in note for note in from_text.notes)


def test_text_stays_text_if_it_is_declared_so_or_is_ambiguous(customers):
    frame = customers.assign(a="$1.5", b="$1.5", day="03/04/2024")
    frame.loc[::2, ["a", "b", "day"]] = "$2.5", "$2.5", "05/04/2024"
    fitted = entrule.fit(frame.astype({"a": "category"}), "left", categorical="b")
    assert {role.kind for role in fitted.schema.columns if role.name in ("a", "b", "day")} == {"category"}
    assert any("whether the day or the month comes first. It was kept as text." in note for note in fitted.notes)


@pytest.mark.parametrize(
    ("labels", "kind"),
    [
        (["1.1", "1.10", "2.0"], "category"),
        (["1,2", "1,3"], "category"),
        ([f"{number}.{end}" for number in range(15) for end in ("1", "10")], "category"),
        ([*map(str, range(18, 60))], "category"),
        ([*map(str, range(18, 60)), "?"], "number"),
        ([*range(18, 60), "?"], "number"),
    ],
)
def test_numbers_that_may_be_labels_stay_text(customers, labels, kind):
    frame = customers[["left"]].assign(x=pd.Series(labels * 600, dtype=object)[:1200])
    assert entrule.fit(frame, "left", "c45").schema.columns[0].kind == kind


def test_a_target_of_amounts_is_read_for_regression(customers, as_text):
    fitted = entrule.fit(as_text[["spend", "left"]], "spend", "cart-regressor")
    assert fitted.predict({"left": "yes"})[0] > fitted.predict({"left": "no"})[0] > 500


def test_the_labels_of_costs_and_priors_count_and_not_their_order(customers):
    features, target = customers[["zip"]], customers["left"]
    costs = pd.DataFrame([[0, 9], [1, 0]], index=["yes", "no"], columns=["yes", "no"])
    assert set(entrule.C50Classifier(costs=costs).fit(features, target).predict(features)) == {"yes"}
    priors = pd.Series({"yes": 0.95, "no": 0.05})
    assert set(entrule.CARTClassifier(priors=priors).fit(features, target).predict(features)) == {"yes"}


def test_two_clusters_are_no_change_of_unit():
    sizes = np.resize([1.5, 700, 1.0, 800, 600], 1000)
    fitted = entrule.fit({"size": sizes, "y": sizes > 10}, "y")
    with warnings.catch_warnings(action="error"):
        fitted.predict({"size": np.resize([1.5, 700, 1.0], 200)})


def test_a_model_reads_text_and_numbers_by_its_roles(customers, as_text, model):
    with warnings.catch_warnings(action="error"):
        assert (model.predict_proba(as_text.astype({"zip": int})) == model.predict_proba(customers)).all()


def test_exported_python_also_knows_a_code_without_its_zeros(customers, model):
    exec(model.to_python(), module := {})
    rows = customers.astype({"zip": int}).to_dict("records")
    assert list(map(module["predict"], rows)) == model.predict(customers).tolist()


def test_the_outcomes_may_be_given_apart(customers, model):
    assert str(entrule.fit(customers.drop(columns="left"), customers["left"])) == str(model)
    assert len(entrule.compare(customers.drop(columns="left"), customers["left"], ["c45", "tree"]).to_frame()) >= 2
    with pytest.raises(entrule.EntruleError, match="has a column 'left' too"):
        entrule.fit(customers, customers["left"])
    with pytest.raises(entrule.EntruleError, match="1,200 rows, but the target has 2"):
        entrule.fit(customers, [0, 1])


@pytest.mark.parametrize(
    ("change", "said"),
    [
        ({"spend": lambda frame: frame["spend"] * 100}, "'spend' are about 100000, but in training were about 1000"),
        ({"spend": np.nan}, "'spend', which is blank in every row"),
        ({"spend": lambda frame: frame["spend"].where(frame.index % 2 == 0)}, "Many rows of 'spend' are blank"),
        ({"region": lambda frame: frame["region"].replace("APAC", "Asia")}, "never saw, such as 'Asia'"),
        ({"region": lambda frame: frame["region"].replace("NA", None)}, "keep_default_na=False"),
    ],
)
def test_a_changed_column_gets_a_warning_in_python_and_in_commands(customers, model, run, change, said):
    later = customers.assign(**change)
    with pytest.warns(entrule.EntruleWarning, match=said) as caught:
        model.predict(later)
    assert [each.filename for each in caught] == [__file__]
    assert any(said in warning for warning in model.evaluate(later).warnings)
    model.save("model.json")
    later.to_csv("later.csv", index=False)
    (line,) = (line for line in run("predict model.json later.csv").err.splitlines() if line.startswith("Warning: "))
    assert said in line


def test_a_file_may_change_the_case_of_categories(customers, model, tmp_path):
    customers.assign(region=customers["region"].replace("EMEA", "Emea")).to_csv(tmp_path / "later.csv", index=False)
    assert not model.encode(tmp_path / "later.csv").unseen


def test_a_target_of_one_class_and_blanks_is_named_as_such(customers):
    with pytest.raises(entrule.EntruleError, match=r"is yes in \d+ rows and blank in the others"):
        entrule.fit(customers.replace({"left": {"no": None}}), "left")


def test_a_model_that_never_beats_the_commonest_class_says_so():
    random = np.random.default_rng(0)
    member = random.random(4000) < 0.5
    visits = np.where(random.random(4000) < 0.8, 0, 1 + member)
    evaluation = entrule.fit({"member": member, "visits": visits}, "visits").evaluation
    assert evaluation.reliable
    assert evaluation.single_condition is None
    assert any("no more often" in warning and "cart-regressor" in warning for warning in evaluation.warnings)


def test_c45_names_the_free_text_that_leaves_it_with_no_tree(customers):
    remarks = [f"remark {number}" if number % 3 else None for number in range(len(customers))]
    noisy = customers["left"].where(np.arange(len(customers)) % 4 > 0, "no")
    with pytest.warns(entrule.EntruleWarning, match="Leave out 'remarks'"):
        entrule.C45Classifier().fit(customers[["zip"]].assign(remarks=remarks), noisy)
