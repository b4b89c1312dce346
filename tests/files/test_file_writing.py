import io
import re
import sys
import zipfile
from datetime import date, timedelta

import polars as pl
import pytest
import typer
from hypothesis import given
from hypothesis import strategies as st
from python_calamine import CalamineWorkbook
from typer.testing import CliRunner

from entrule.cli.read_flags import with_read_flags
from entrule.data.files import writing
from entrule.data.files.formulas import guard, unguard
from entrule.data.files.options import ReadOptions
from entrule.data.files.reading import read_table
from entrule.data.files.writing import check_writable, write_table
from entrule.errors import EntruleError

FRAME = pl.DataFrame(
    {
        "=name": ["=1+1", "'=x", 'Zoë, "Z"\n\tJr', None],
        "n": [0.1, -2.0, None, 1e-9],
        "day": [date(2024, 1, 31)] * 4,
        "ok": [True, False, None, True],
    }
)


@pytest.mark.parametrize("name", ["a.csv", "a.TSV", "a.csv.gz", "a.parquet", "a.jsonl", "a.xlsx"])
def test_what_is_written_reads_back(name, tmp_path, monkeypatch):
    monkeypatch.setattr(writing, "_CELLS_AT_ONCE", 12)
    write_table(FRAME, tmp_path / name)
    assert read_table(tmp_path / name).frame.equals(FRAME)


def test_cells_go_back_as_they_came(tmp_path):
    text = '"", Id ,price,when\n0,007,"-$1,200.50",31/01/2024\n1,008,n/a,\n2,1e3,"-3,5 €",2024-01-31\n'
    (tmp_path / "in.csv").write_bytes(text.encode())
    write_table(read_table(tmp_path / "in.csv", roles=[]).cells, tmp_path / "out.csv")
    assert (tmp_path / "out.csv").read_bytes() == text.encode()


def test_formulas_are_disarmed_but_numbers_and_signs_are_not(capsys):
    risky, harmless = ["=A1", "+A1", "-2+3", "@SUM(A1)", " =A1", "\t=A1"], ["-5", "+1.5e3", "-5%", "+", "-", "a=b"]
    write_table(pl.DataFrame({"@x": risky + harmless}), None)
    assert capsys.readouterr().out.splitlines() == ["'@x", *(f"'{text}" for text in risky), *harmless]


@given(st.lists(st.text("'=+-@ \t1a", max_size=5)))
def test_guarding_can_be_undone(texts):
    assert unguard(guard(pl.Series(texts, dtype=pl.String))).to_list() == texts


def test_a_terminal_gets_no_control_characters(monkeypatch):
    terminal = io.StringIO()
    terminal.isatty = lambda: True
    monkeypatch.setattr(sys, "stdout", terminal)
    write_table(pl.DataFrame({"x": ["a\x1b[2J"]}), "-")
    assert terminal.getvalue() == "x\na\\x1b[2J\n"


def test_values_that_csv_has_no_form_for(capsys):
    write_table(
        pl.DataFrame({"items": [["a,b", "c"], None], "raw": [b"\xff", None], "gap": [timedelta(1), None]}), None
    )
    assert capsys.readouterr().out.splitlines()[1:] == ['"[""a,b"",""c""]",ff,P1D', ",,"]


@pytest.mark.parametrize(("name", "cause"), [(".", "folder"), ("a.xls", "must end in"), ("no/a.csv", "no folder")])
def test_bad_destinations(name, cause, tmp_path):
    with pytest.raises(EntruleError, match=cause):
        check_writable(tmp_path / name)


@pytest.mark.parametrize("failure", [OSError(28, "No space left on device"), KeyboardInterrupt()])
def test_a_failure_halfway_leaves_the_old_file(failure, tmp_path, monkeypatch):
    def failing(*_):
        yield b"half"
        raise failure

    (tmp_path / "a.csv").write_text("old")
    monkeypatch.setattr(writing, "_pieces", failing)
    with pytest.raises((EntruleError, KeyboardInterrupt)):
        write_table(FRAME, tmp_path / "a.csv")
    assert [path.read_text() for path in tmp_path.iterdir()] == ["old"]


def test_every_option_is_a_flag():
    app, seen = typer.Typer(), []

    @app.command()
    @with_read_flags
    def command(read: ReadOptions) -> None:
        seen.append(vars(read))

    flags = "--separator tab --decimal , --encoding gbk --month-first --header-row 0 --sheet S --missing - --missing x"
    CliRunner().invoke(app, flags + " --keep-text a --as-number b --percent points --ragged pad --rename-duplicates")
    expected = ["\t", ",", "gbk", False, 0, "S", ("-", "x"), ("a",), ("b",), "points", "pad", True]
    assert list(seen[0].values()) == expected


def test_a_workbook_holds_no_formula_and_loses_no_digit(tmp_path):
    text = {
        "formula": ["=1+1", "{=A1}"],
        "link": ["mailto:a@example.com", "x"],
        "zip": ["01234", "90210"],
        "thousands": ["1.200", "30"],
    }
    write_table(pl.DataFrame({**text, "plain": [1.5, 2.0], "account": [2**62 + 1, 2**62]}), tmp_path / "a.xlsx")
    with zipfile.ZipFile(tmp_path / "a.xlsx") as book:
        assert not re.search(rb"<f[ >]|hyperlink", book.read("xl/worksheets/sheet1.xml"))
    names, *rows = (
        CalamineWorkbook.from_path(tmp_path / "a.xlsx").get_sheet_by_index(0, load_merged_cells=False).to_python()
    )
    written = dict(zip(names, map(list, zip(*rows, strict=True)), strict=True))
    assert written == {**text, "plain": [1.5, 2], "account": [str(2**62 + 1), str(2**62)]}


@pytest.mark.parametrize("column", [pl.Series(["x" * 32_768]), pl.int_range(1_048_576, eager=True)])
def test_what_a_workbook_would_cut_short_is_refused(tmp_path, column):
    with pytest.raises(EntruleError, match="A workbook holds at most"):
        write_table(column.to_frame("a"), tmp_path / "a.xlsx")
    assert not list(tmp_path.iterdir())
