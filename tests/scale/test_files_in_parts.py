"""Large files, folders and patterns give what one small clean file does."""

import gzip
import os
import signal
import subprocess
import sys
import tempfile
import time
from functools import partial

import polars as pl
import pytest

import entrule
from entrule.scale import budget
from entrule.scale.pieces import record_end
from large_data import messy


@pytest.fixture(autouse=True)
def temporary(tmp_path_factory, monkeypatch):
    """Every test also checks that no temporary file is left."""
    folder = tmp_path_factory.mktemp("temporary")
    monkeypatch.setattr(tempfile, "tempdir", str(folder))
    yield folder
    assert not list(folder.iterdir())


@pytest.fixture(scope="module")
def frame():
    return messy(3000).with_columns(pl.col("colour").replace({"grey": 'gris\n"foncé"'}))


@pytest.fixture(scope="module")
def expected(frame):
    return entrule.fit(frame, "y", "tree")


def write(frame, form, folder):
    text = frame.write_csv()
    if form in ("folder", "pattern", "parquet folder"):
        (folder / "parts").mkdir()
        (folder / "parts" / "_SUCCESS").touch()
        for number, part in enumerate(frame.iter_slices(1100)):
            part = part.select(part.columns[::-1]) if number == 1 else part
            save = part.write_parquet if "parquet" in form else part.write_csv
            save(folder / "parts" / f"{number}.{'parquet' if 'parquet' in form else 'csv'}")
        return folder / "parts" / "*.csv" if form == "pattern" else folder / "parts"
    content = {
        "csv": text.encode(),
        "gzip": gzip.compress(text.encode()),
        "title": b"\xef\xbb\xbfSales, north\r\n\r\n" + frame.write_csv(line_terminator="\r\n").encode(),
        "european": frame.write_csv(separator=";", decimal_comma=True, date_format="%d/%m/%Y").encode("cp1252"),
    }[form]
    (path := folder / ("rows.csv.gz" if form == "gzip" else "rows.csv")).write_bytes(content)
    return path


FORMS = ["csv", "gzip", "title", "european", "folder", "pattern", "parquet folder"]


@pytest.mark.parametrize("form", FORMS)
def test_every_form_gives_the_same_model_and_predictions(form, frame, expected, tmp_path, run):
    path = write(frame, form, tmp_path)
    for memory in ("1MB", None):
        assert str(entrule.fit(path, "y", "tree", memory=memory)) == str(expected)
    expected.save("model.json")
    read_csv = partial(pl.read_csv, separator=";" if form == "european" else ",")
    for output, read in (("scored.csv", read_csv), ("scored.parquet", pl.read_parquet)):
        run(["predict", "model.json", str(path), "--memory", "1MB", "-o", output])
        assert read(output)["prediction"].to_list() == expected.predict(frame).tolist()
        assert read(output).columns == [*frame.columns, "prediction"]


def test_a_file_too_large_for_the_machine_is_read_in_parts_unasked(frame, tmp_path, monkeypatch):
    pl.concat([frame] * 12).write_csv(tmp_path / "rows.csv")
    monkeypatch.setattr(budget, "_free_bytes", lambda: 20_000_000)
    with pytest.raises(entrule.EntruleError, match="needs all of the rows in memory"):
        entrule.fit(tmp_path / "rows.csv", "y", "id3")


def test_a_column_that_is_blank_in_the_sample_takes_its_type_from_later_rows(tmp_path, monkeypatch):
    monkeypatch.setattr("entrule.scale.parts._SAMPLE_BYTES", 20_000)
    late = pl.int_range(pl.len())
    frame = messy(9000).select("b", "c", "y", late=pl.when(late.is_between(5000, 5004)).then(late / 2))
    frame.write_csv(tmp_path / "rows.csv")
    model = entrule.fit(tmp_path / "rows.csv", "y", "tree", memory="6MB")
    assert {column.name: column.kind for column in model.schema.columns}["late"] == "number"


def test_faults_name_their_place_and_leave_the_output_whole(frame, expected, tmp_path, run, monkeypatch):
    monkeypatch.setattr("entrule.scale.parts._SAMPLE_BYTES", 20_000)
    cells = frame.drop("colour").with_columns(pl.col("c").cast(pl.String), colour=pl.lit("red"))
    cells.with_columns(cells["c"].scatter(2990, "twelve")).write_csv("rows.csv")
    expected.save("model.json")
    (tmp_path / "scored.csv").write_text("old")
    for command in ("fit rows.csv -t y", "predict model.json rows.csv -o scored.csv"):
        error = run(f"{command} --memory 2MB", 1).err
        assert "'twelve'" in error
        assert "stands for line" in error
    assert (tmp_path / "scored.csv").read_text() == "old"
    frame.drop("a").write_csv("other.csv")
    assert "do not have the same columns" in run(["fit", "[or]*.csv", "-t", "y"], 1).err
    assert "No file matches" in run("fit none*.csv -t y", 1).err
    assert "such as 1GB" in run("fit rows.csv -t y --memory 1", 1).err


def test_no_command_replaces_a_file_of_its_input_folder(frame, expected, tmp_path, run):
    first = write(frame, "folder", tmp_path) / "0.csv"
    before = first.read_bytes()
    expected.save("model.json")
    for command in ("fit parts -t y --figures", "mine parts/*.csv -o", "predict model.json parts -o"):
        assert "would replace an input" in run(f"{command} parts/0.csv", 1).err
    assert first.read_bytes() == before


def test_a_piece_ends_outside_quotes_unless_they_never_close():
    assert record_end(b'a,b\n1,"x\ny"\n2,"z\nw') == len(b'a,b\n1,"x\ny"\n')
    assert record_end(b"a\rb\rc") == 4
    assert record_end(b'5" disk\n' + b"x\n" * 20_000) == 8 + 40_000


def test_ctrl_c_ends_the_command_and_removes_its_temporary_files(tmp_path, temporary):
    messy(300_000).write_parquet(tmp_path / "rows.parquet")
    command = [sys.executable, "-m", "entrule", "fit", "rows.parquet", "-t", "y", "--memory", "20MB"]
    with subprocess.Popen(command, cwd=tmp_path, env=os.environ | {"TMPDIR": str(temporary)}) as process:
        while not list(temporary.glob("*/*")):
            assert process.poll() is None
            time.sleep(0.05)
        process.send_signal(signal.SIGINT)
        assert process.wait(20) == 130
