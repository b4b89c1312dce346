import datetime as dt
from decimal import Decimal

import numpy as np
import pandas as pd
import polars as pl
import pytest

from entrule import EntruleError
from entrule.data.sample import make_sample
from entrule.data.table import encode, encode_like

NOON = dt.datetime(2024, 3, 1, 12)
COLUMNS = {
    "amount": [1.5, None, -2.0],
    "visits": [3, 1, None],
    "plan": ["pro", None, "basic"],
    "member": [True, None, False],
    "joined": [NOON.date(), None, dt.date(1969, 12, 31)],
    "seen": [NOON, NOON, None],
    "price": [Decimal("0.10"), None, Decimal("2.50")],
}


def contents(table):
    return [np.nan_to_num(table.numbers(at), nan=-7).tolist() for at in range(len(table.columns))]


@pytest.mark.parametrize(
    "convert",
    [
        pl.DataFrame.to_arrow,
        pl.DataFrame.lazy,
        pl.DataFrame.to_dicts,
        lambda frame: frame.to_dict(as_series=False),
        lambda frame: frame.to_pandas(date_as_object=True),
        lambda frame: frame.to_pandas(use_pyarrow_extension_array=True),
        lambda frame: frame.to_pandas(date_as_object=True).convert_dtypes(),
        lambda frame: frame.to_pandas(date_as_object=True).astype(object),
        lambda frame: frame.with_columns(pl.col("plan").cast(pl.Categorical)),
    ],
)
@pytest.mark.parametrize("copies", [1, 200])
def test_every_library_gives_the_same_table(convert, copies):
    frame = pl.DataFrame(COLUMNS)[[0, 1, 2] * copies]
    expected, table = encode(frame), encode(convert(frame))
    assert table.columns == expected.columns
    assert contents(table) == contents(expected)


def test_roles_and_values():
    table, kinds = encode(COLUMNS), ["number", "number", "category", "category", "date", "datetime", "number"]
    assert [column.kind for column in table.columns] == kinds
    assert all(column.has_missing for column in table.columns)
    assert table.columns[2].categories == ("basic", "pro")
    assert contents(table)[2:5] == [[1, -1, 0], [1, -1, 0], [19783 * 86400e6, -7, -86400e6]]


def test_declared_order_is_kept_and_blank_text_is_missing():
    for frame in (
        pd.DataFrame({"size": pd.Categorical(["S", "L"], ["S", "M", "L"])}),
        pl.DataFrame({"size": pl.Series(["S", "L"], dtype=pl.Enum(["S", "M", "L"]))}),
    ):
        assert encode(frame).columns[0].categories == ("S", "M", "L")
    assert encode({"note": ["", "  ", "NA"]}).values[0].tolist() == [-1, -1, 0]


def test_numbers_are_not_copied():
    array = np.zeros((50, 3), np.float32)
    assert all(np.shares_memory(values, array) for values in encode(array).values)


def test_a_masked_value_is_missing():
    table = encode(np.ma.array([[1.0], [2.0]], mask=[[True], [False]]))
    assert table.missing(0).tolist() == [True, False]


def test_zoned_times_are_compared_in_utc():
    paris = pd.DataFrame({"at": pd.to_datetime(["2024-03-01 13:00"]).tz_localize("Europe/Paris")})
    for frame in paris, pl.from_pandas(paris), paris.astype(object):
        assert encode(frame).columns[0].utc
        assert contents(encode(frame)) == contents(encode({"at": [NOON]}))


@pytest.mark.parametrize("gap", [None, " "])
def test_text_with_few_repeats_is_coded_like_any_other(gap):
    names = [f"{'zé'[number % 2]}{number * 7 % 2999}" for number in range(3000)]
    names[1], names[2] = gap, names[0]
    labels = sorted(set(names) - {gap})
    for frame in {"a": names}, pl.DataFrame({"a": names}), pd.DataFrame({"a": names}):
        table = encode(frame)
        assert list(table.columns[0].categories) == labels
        assert table.values[0].tolist() == [-1 if name == gap else labels.index(name) for name in names]


def test_codes_can_be_named_as_categories_and_match_whatever_their_type_later():
    columns = encode({"zip": [10.0, np.nan, 7.0]}, categorical=["zip"]).columns
    assert columns[0].categories == (7, 10)
    for later in [10, 8, 7], [10.0, 8.5, 7.0], ["10", "x", "7"]:
        table = encode_like({"zip": later}, columns)
        assert (table.values[0].tolist(), table.unseen) == ([1, -1, 0], {"zip": 1})


def test_only_used_columns_are_needed_and_they_are_matched_by_name():
    columns = encode(COLUMNS).columns
    assert encode_like({"other": [0], " PLAN": ["pro"]}, columns, [2]).values[2].tolist() == [1]
    with pytest.raises(EntruleError, match="uses 'amount', which the table does not have"):
        encode_like({"plan": ["pro"]}, columns, [0, 2])


def test_one_row_may_be_a_dictionary_and_a_column_of_nulls_fits_any_role():
    columns = encode(COLUMNS).columns
    for row in dict.fromkeys(COLUMNS), pl.DataFrame([dict.fromkeys(COLUMNS)]), dict.fromkeys(COLUMNS, np.nan):
        table = encode_like(row, columns)
        assert all(table.missing(at).all() for at in range(len(columns)))
        assert not table.unseen


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: encode(pd.DataFrame([[1, 2]], columns=["a", "a"])), "More than one column is called 'a'"),
        (lambda: encode(pl.DataFrame({"tags": [[1], [2]]})), "Column 'tags' has type List"),
        (lambda: encode({"a": [1], "b": [1, 2]}), "differ in length"),
        (lambda: encode({"a": [1]}, categorical=["b"]), "no column 'b'"),
        (lambda: encode_like({"a": ["1", "two"]}, encode({"a": [1]}).columns), "'two' in row 2"),
        (lambda: encode_like({"a": [NOON]}, encode({"a": [1]}).columns), "now holds datetimes"),
        (lambda: make_sample(encode({"a": [1, 2]}), [0.5, 0.7]), "looks continuous"),
        (lambda: make_sample(encode({"a": [1, 2]}), [0]), "2 rows, but the target has 1"),
        (lambda: make_sample(encode({"a": [1, 2]}), [0, 1], [1, -1]), "row 2 has -1"),
        (lambda: make_sample(encode({"a": range(1001)}), list(map(str, range(1001)))), "the limit is 1,000"),
    ],
)
def test_bad_input_is_named(call, message):
    with pytest.raises(EntruleError, match=message):
        call()


def test_rows_with_no_class_or_no_weight_are_left_out():
    sample = make_sample(encode({"a": [1, 2, 3, 4]}), ["x", None, "y", "x"], [1, 1, 2, 0], name="t")
    assert (sample.table.values[0].tolist(), sample.weights.tolist()) == ([1, 3], [1, 2])
    assert sample.notes == ("Left out 1 row with no value for 't'.",)


def test_names_match_in_a_frame_as_they_do_in_a_file():
    columns = encode({"unit price": [1.0], "Age": [1.0], "age": [1.0]}).columns
    table = encode_like({"age": [3.0], " AGE": [2.0], "Unit_Price": [1.0]}, columns)
    assert [values[0] for values in table.values] == [1, 2, 3]
    with pytest.raises(EntruleError, match="uses 'Age', which the table does not have"):
        encode_like({"age": [3.0], "unit.price": [1.0]}, columns)
