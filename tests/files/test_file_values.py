from datetime import UTC, date, datetime

import polars as pl
import pytest
from file_helpers import column, one_column, read, refusal, values
from hypothesis import given
from hypothesis import strategies as st


def same(found, expected):
    return found == expected and list(map(type, found)) == list(map(type, expected))


@pytest.mark.parametrize(
    ("cells", "separator", "expected"),
    [
        (["0", "1", "", "-7", "+3"], ",", [0, 1, None, -7, 3]),
        (["0.5", " 12 ", "1e3", ".5", "inf", "NaN"], ",", [0.5, 12.0, 1000.0, 0.5, float("inf"), None]),
        (["9007199254740993", "NA", "NaN"], ",", [9007199254740993, None, None]),
        (["1", "n/a", "?", "-", "#DIV/0!", "None", "NULL", "."], ",", [1, *[None] * 7]),
        (["1,234", "999", "12,000"], ",", [1234, 999, 12000]),
        (["1.234", "2.500"], ",", [1.234, 2.5]),
        (["1.234", "2.500"], "\t", [1.234, 2.5]),
        (["1,234.5", "1,23,456.00"], ";", [1234.5, 123456.0]),
        (["12,5", "1.234", "1.234.567,25", "1,2E+03"], ";", [12.5, 1234.0, 1234567.25, 1200.0]),
        (["0,123", "1,234"], ";", [0.123, 1.234]),
        (["12,5", "3"], ",", [12.5, 3.0]),
        (["1\u00a0234,5", "12\u202f000"], ";", [1234.5, 12000.0]),
        (["1 234,567"], ";", [1234.567]),
        (["1'234.5", "12\u2019000"], ";", [1234.5, 12000.0]),
        (["$1,200.50", "-$3", "($4.25)", "$-5", "$ 6", "7"], ",", [1200.5, -3.0, -4.25, -5.0, 6.0, 7.0]),
        (["1.200,50 €", "-3,00 €"], ";", [1200.5, -3.0]),
        (["$ -  ", "$   (3.50)"], ",", [0.0, -3.5]),
        (['=""007""', '=""010""'], ",", ["007", "010"]),
        (["EUR 12", "EUR 1.5"], ",", [12.0, 1.5]),
        (["7.1%", "100 %", "0", "-2%", "(5%)"], ",", [0.071, 1.0, 0.0, -0.02, -0.05]),
        (["\u22125", "7-", "\uff11\uff12", "(3)"], ",", [-5, -7, 12, -3]),
        (["70 kg", "82.5kg"], ",", [70.0, 82.5]),
        (["true", "FALSE", " True", "NA"], ",", [True, False, True, None]),
        (["WAHR", "FALSCH"], ";", [True, False]),
        (["true", "no", "1"], ",", [True, False, True]),
        (["Yes", "yes", "yes", "NO"], ",", ["yes", "yes", "yes", "NO"]),
        ([" red ", "", "N/A", "?", "NA", "null", "cafe\u0301"], ",", ["red", *[None] * 5, "caf\u00e9"]),
    ],
)
def test_spellings(cells, separator, expected):
    assert same(column(cells, separator), expected)


@pytest.mark.parametrize(
    "cells",
    [
        ["01234", "75001", "00501"],
        ["038.9", "250.0"],
        ["12345678901234567890123", "12345678901234567890124"],
        ["yes", "no"],
        ["t", "f"],
        ["+", "-"],
        ["DE", "NA", "US"],
        ["EMEA", "NA", "APAC"],
        ["None", "Mild", "none", "Severe"],
        ["Nan", "Null", "Na"],
        ["2", "3", "4", "5more"] * 10,
        ["0", "1", "2", "3+"] * 10,
        ["536365", "536366", "536367", "C536379"],
        ["12E3", "45E1", "1200"],
        ["+4915112345678", "+33612345678"],
        ["1.2.10", "1.3.11", "2.0.1"],
        ["10-19", "20-29"],
        ["50-", "55-", "60-"],
        ["0", "1", "2"] * 50 + ["3+"],
        ["4G", "5G"],
        ["1st", "2nd", "3rd"],
        ["$5", "€5", "$6", "€7"],
        ["true", "false", "maybe"],
        ["10:30", "11:45"],
        ["May", "June"],
        ["192.168.100.200", "10.0.0.1", "10.0.0.2"],
    ],
)
def test_text_stays_text(cells):
    assert column(cells) == cells


@pytest.mark.parametrize(
    ("cells", "said"),
    [
        (["007", "008"], "leading zeros"),
        (["DE", "NA"], "--missing NA"),
        (["red", "NA"], "Read 'NA' as missing in 'x'"),
        (["None", "Mild"], "--missing None"),
        (["1", "None", "2"], "Read 'None' as missing"),
        (["1", "2", "more"] * 9, "'more' in row 4"),
        (["true", "false", "ture"], "'ture' in row 4"),
        (["5%", "6%"], "Read 25% as 0.25"),
        (["lost", "LOST"], "Kept 'LOST' and 'lost' apart"),
        (["1,234", "5"], "thousands"),
        (["13/01/24", "01/02/55"], "1950 to 2049"),
    ],
)
def test_decisions_are_said(cells, said):
    assert said in " ".join(read(one_column(cells)).notes)


@pytest.mark.parametrize("size", [5, 300, 30_000])
@pytest.mark.parametrize("word", ["oops", "approx. 12", "1O5", "<5", "12 kg", "5%", "1.2.3"])
def test_a_stray_word_is_reported_with_its_row(size, word):
    cells = [str(index * 7) for index in range(size)]
    cells[-2] = word
    message = refusal(one_column(cells))
    assert f"{word!r} in row {size}" in message
    assert "--keep-text" in message


def test_many_different_strays_among_few_numbers_are_reported():
    assert "'a?' in row 2002" in refusal(one_column(["0", "1"] * 1000 + [f"{letter}?" for letter in "abcdefghijklmn"]))


def test_a_common_word_among_measurements_is_reported_and_options_settle_it():
    cells = [cell for index in range(40) for cell in (f"{index}.5", "unknown")]
    assert "'unknown' in row 3" in refusal(one_column(cells))
    assert column(cells, missing=["unknown"])[:3] == [0.5, None, 1.5]
    assert column(cells, keep_text=["X"]) == cells


def test_options_for_codes_and_sentinels():
    assert column(["007", "010"], as_number=["x"]) == [7, 10]
    assert column(["-999", "-999.0", "3"], missing=["-999"]) == [None, None, 3]
    assert column(["7.1%", "1e2%"], percent="points") == [7.1, 100]
    assert values("region,n\nAsia,1\nNA,2\n")["region"] == ["Asia", "NA"]
    assert column(["DE", "NA"], missing=["NA"]) == ["DE", None]
    assert column(["1", "NA", ""], as_text=["x", "absent"]) == ["1", "NA", None]
    assert "Did you mean 'other'" in refusal(one_column(["1"]), keep_text=["othr"])


def test_r_quotes_tell_missing_from_namibia():
    assert values('"state","n"\n"KS",1\nNA,2\n')["state"] == ["KS", None]
    assert values('"state","n"\n"KS",1\n"NA",2\n')["state"] == ["KS", "NA"]


@pytest.mark.parametrize(("cell", "separator"), [("1.234", ";"), ("1,234", ";"), ("1,234", "\t")])
def test_three_digits_after_a_mark_need_evidence(cell, separator):
    assert f"{cell!r} in row 2" in (message := refusal(one_column([cell, "5"], separator)))
    assert "--decimal" in message
    assert column([cell], separator, decimal=cell[1]) == [1.234]
    assert column([cell], separator, decimal=",."[cell[1] == ","]) == [1234]
    assert values(f"x{separator}y\n{cell}{separator}0{cell[1]}5\n")["x"] == [1.234]


def test_one_slip_does_not_turn_thousands_into_decimals():
    assert "'1,23' in row 102" in refusal(one_column([f"{index + 1},000" for index in range(100)] + ["1,23"]))


def test_two_decimal_marks_are_not_mixed_silently():
    assert "'2,5' in row 4" in refusal(one_column(["1.5", "3.25", "2,5"], ";"))
    assert "--keep-text" in refusal('answers,score\n"1,2",0.5\n3,0.25\n')
    assert "'12' in row 4" in refusal(one_column(["5%", "6%", "12"]))


@given(st.lists(st.decimals(-(10**9), 10**9, places=2), min_size=1, max_size=8), st.sampled_from(". '"))
def test_continental_amounts(amounts, between):
    cells = [f"{amount:,.2f} €".translate({ord(","): between, ord("."): ","}) for amount in amounts]
    assert column(cells, ";") == list(map(float, amounts))


@pytest.mark.parametrize(
    "layout",
    [
        *["%Y-%m-%d", "%Y/%m/%d", "%d/%m/%Y", "%m/%d/%Y", "%d.%m.%Y", "%d-%m-%y", "%m/%d/%y", "%Y年%m月%d日"],
        *["%d %b %Y", "%d-%b-%y", "%B %d, %Y", "%d%b%Y", "%A, %d %B %Y", "%Y-%m-%d 00:00:00"],
    ],
)
def test_dates(layout):
    days = [date(2024, 3, 4), date(1999, 12, 31), date(2024, 2, 29)]
    assert same(column([*(day.strftime(layout) for day in days), "N/A"]), [*days, None])


@pytest.mark.parametrize("layout", ["%Y-%m-%d %H:%M:%S", "%Y-%m-%dT%H:%M:%S.%f", "%m/%d/%Y %I:%M %p", "%d.%m.%Y %H:%M"])
def test_datetimes(layout):
    moments = [datetime(2024, 1, 31, 0, 5), datetime(2024, 3, 4, 12, 30), datetime(2024, 3, 4, 23, 59)]
    assert column([moment.strftime(layout) for moment in moments]) == moments


def test_zones_become_utc():
    cells = ["2024-01-01T12:00:00.5Z", "2024-01-01 17:30:00.5+05:30", "2024-01-01 11:30:00.500-0030"]
    assert column(cells) == [datetime(2024, 1, 1, 12, 0, 0, 500_000, UTC)] * 3
    assert "row 5" in refusal(one_column([*cells, "2024-01-01 12:00"]))


def test_order_of_day_and_month():
    text = one_column(["03/04/2024", "05/06/2024"])
    assert "--day-first or --month-first" in refusal(text)
    assert read(text, day_first=True).frame["x"][0] == date(2024, 4, 3)
    assert read(text, day_first=False).notation == {"x": {"day_first": False}}
    assert read("a,b\n03/04/2024,31/01/2024\n").notation == {"a": {"day_first": True}, "b": {"day_first": True}}
    assert "start with the year" in refusal(one_column([f"24/01/{day:02}" for day in range(1, 32)]))
    assert column(["03.04.2024"]) == [date(2024, 4, 3)]
    assert "month first in '01/31/2024' in row 3" in refusal(one_column(["31/01/2024", "01/31/2024"]))
    assert "row 2" in refusal(one_column(["01/31/2024"]), day_first=True)


@pytest.mark.parametrize("cell", ["2023-02-29", "soon", "2024-01-05 25:00"])
def test_an_impossible_date_is_reported(cell):
    assert f"{cell!r} in row 4" in refusal(one_column(["2024-01-01", "2024-01-02", cell]))


def test_rare_values_in_long_columns_are_found():
    size = 25_000
    frame = pl.DataFrame({"n": range(size)}).with_columns(
        late_float=pl.when(pl.col("n") == size - 2).then(pl.lit("0.5")).otherwise(pl.col("n").cast(pl.String)),
        late_code=pl.when(pl.col("n") == size - 2).then(pl.lit("007")).otherwise(pl.col("n").cast(pl.String)),
        lone=pl.when(pl.col("n") == 1).then(pl.lit("$5")).otherwise(pl.lit("NA")),
        name=pl.when(pl.col("n") == 1).then(pl.lit("?")).when(pl.col("n") > 2).then(pl.format(" name {}", "n")),
    )
    found = read(frame.write_csv()).frame
    assert found.row(size - 2) == (size - 2, 0.5, "007", None, f"name {size - 2}")
    assert found.row(1) == (1, 1.0, "1", 5, None)


def test_points_that_go_on_from_whole_hundreds_stand_between_thousands():
    assert column(["900 €", "950 €", "120 €", "1.200 €", "4.999 €"]) == [900, 950, 120, 1200, 4999]
    assert column(["999", "12.340", "45.675"]) == [999, 12.34, 45.675]
