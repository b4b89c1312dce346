import subprocess
import sys
from datetime import date
from pathlib import Path

import polars as pl
import pytest
from python_calamine import CalamineWorkbook

import entrule
from agreement import messy_table
from engines import run_query


@pytest.fixture
def model(run):
    frame, target = messy_table()
    model = entrule.C45Classifier().fit(frame, target).model_
    model.save("model.json")
    frame.write_csv("new.csv")
    return model


def test_predict_keeps_every_cell_and_adds_the_models_answer(run, model):
    run("predict model.json new.csv --explain --probabilities -o scored.csv")
    scored, frame = pl.read_csv("scored.csv", infer_schema=False), messy_table()[0]
    assert scored[:, : frame.width].equals(pl.read_csv("new.csv", infer_schema=False))
    assert scored["prediction"].to_list() == model.predict(frame).tolist()
    assert scored["explanation"].to_list() == model.explain(frame)
    assert scored["probability_R&D"].cast(float).to_numpy() == pytest.approx(model.predict_proba(frame)[:, 1])


def test_predict_counts_rows_with_values_that_training_never_saw(run, model):
    frame = messy_table()[0]
    frame[:3].with_columns(colour=pl.lit("mauve"), member=pl.Series([None, True, True])).write_csv("odd.csv")
    result = run("predict model.json odd.csv")
    assert "colour: 3 rows with a category that training never saw" in result.err
    assert "member: 1 row with a missing value" in result.err
    assert len(result.out.splitlines()) == 4


def test_predict_keeps_semicolons_and_decimal_commas(run):
    entrule.C45Classifier().fit({"rate": [0.5, 0.5, 2.5, 2.5]}, list("aabb")).model_.save("model.json")
    Path("new.csv").write_text("name;rate\nx;0,25\n")
    assert run("predict model.json new.csv --probabilities").out.splitlines()[1] == "x;0,25;a;1,0;0,0"


def test_a_workbook_gets_numbers_and_dates_only_where_nothing_is_lost(run):
    entrule.C45Classifier().fit({"rate": [0.5, 0.5, 2.5, 2.5]}, list("aabb")).model_.save("model.json")
    Path("new.csv").write_text("rate;day;version;price;kept\n3.500,25;31.01.2024;1,1;5 EUR;7\n0,5;;1,10;6 EUR;8\n")
    run("predict model.json new.csv --keep-text kept -o first.xlsx")
    run("predict model.json first.xlsx --column again -o second.xlsx")
    for name in "first.xlsx", "second.xlsx":
        rows = CalamineWorkbook.from_path(name).get_sheet_by_index(0, load_merged_cells=False).to_python()
        assert rows[1][:6] == [3500.25, date(2024, 1, 31), "1,1", "5 EUR", "7", "b"]


def test_a_model_remembers_the_decimal_comma_and_the_currency(run):
    Path("old.csv").write_text(
        "p;y\n" + "".join(f"{n}.500,00 EUR;{'hi' if n > 2 else 'lo'}\n" for n in [1, 2, 3, 4] * 9)
    )
    run("fit old.csv -t y --learner c45 -o model.json")
    Path("new.csv").write_text("p,other\n3.500,x\n1.500,x\n")
    model = entrule.load("model.json")
    assert model.predict("new.csv").tolist() == model.predict({"p": ["3.500", "1.500"]}).tolist() == ["hi", "lo"]
    with pytest.warns(entrule.EntruleWarning, match="are in 'JPY', but in training were in 'EUR'"):
        model.predict({"p": "3.500 JPY"})


def test_exported_sql_runs(run, model):
    sql, frame = run("export model.json --to sql --dialect sqlite --table customers").out, messy_table()[0]
    assert [row["prediction"] for row in run_query("sqlite", sql, customers=frame)] == model.predict(frame).tolist()
    assert run("export model.json --to text").out == f"{model}\n"


@pytest.mark.parametrize(
    ("command", "cause"),
    [
        ("predict absent.json new.csv -o old.csv", "Cannot read 'absent.json'"),
        ("predict new.csv new.csv -o old.csv", "'new.csv' is not an entrule model"),
        ("predict model.json absent.csv -o old.csv", "Cannot read 'absent.csv'"),
        ("predict model.json example:churn -o old.csv", "which the table does not have"),
        ("predict model.json new.csv -o new.csv", "would replace an input"),
        ("predict model.json new.csv -o nowhere/x.csv", "there is no folder"),
        ("predict model.json new.csv --column plan -o old.csv", "already has a column called 'plan'"),
        ("export model.json --to sql --dialect oracle -o old.csv", "no SQL dialect 'oracle'"),
        ("export model.json --to cobol -o old.csv", "'cobol'"),
    ],
)
def test_bad_input_gets_one_line_and_damages_nothing(run, model, command, cause):
    Path("old.csv").write_text("precious")
    before = {path: path.read_bytes() for path in Path().iterdir()}
    result = run(command, status=1)
    assert cause in result.err
    assert (len(result.err.splitlines()), result.out) == (1, "")
    assert {path: path.read_bytes() for path in Path().iterdir()} == before


def test_help_imports_no_heavy_library():
    program = "import sys; from entrule.cli.main import main; main(['--help']); print(*sys.modules, file=sys.stderr)"
    result = subprocess.run([sys.executable, "-c", program], capture_output=True, text=True, check=True)
    assert "predict" in result.stdout
    assert not {"numpy", "numba", "polars", "sklearn", "rich"} & set(result.stderr.split())


def test_a_closed_pipe_ends_quietly(run, model):
    pl.concat([messy_table()[0]] * 20).write_csv("long.csv")
    command = [sys.executable, "-m", "entrule", "predict", "model.json", "long.csv"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True) as process:
        assert process.stdout.readline().endswith("prediction\n")
        process.stdout.close()
        assert "Traceback" not in process.stderr.read()
