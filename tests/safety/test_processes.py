"""entrule among other processes and threads, and when its own is stopped."""

import os
import shutil
import signal
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import joblib
import numpy as np
import polars as pl
import pytest

import entrule
from large_data import messy, shop

MINE = "import entrule; print(len(entrule.frequent_itemsets(entrule.Baskets.from_lists([[1, 2, 3]]), 1)))"
COMPILING = "Compiling for this machine. This happens only once.\n"
posix = pytest.mark.skipif(os.name != "posix", reason="needs POSIX signals and permissions")


def python(code, **variables):
    return subprocess.Popen([sys.executable, "-c", code], env=os.environ | variables, stdout=-1, stderr=-1, text=True)


def test_several_processes_compile_into_one_cache_at_once(tmp_path):
    first = [python(MINE, NUMBA_CACHE_DIR=str(tmp_path)) for _ in range(3)]
    assert {each.communicate() for each in first} - {("7\n", "")} == {("7\n", COMPILING)}
    assert list(tmp_path.rglob("*.nbc"))
    assert python(MINE, NUMBA_CACHE_DIR=str(tmp_path)).communicate() == ("7\n", "")


@posix
def test_an_installation_with_nowhere_to_cache_works(tmp_path):
    """Root ignores permissions, so a file stands wherever a cache folder would be made."""
    copy = shutil.copytree(Path(entrule.__file__).parent, tmp_path / "entrule", ignore=lambda *_: ["__pycache__"])
    for package in copy.rglob("__init__.py"):
        (package.parent / "__pycache__").touch()
    blocked = dict.fromkeys(("HOME", "XDG_CACHE_HOME", "NUMBA_CACHE_DIR"), str(copy / "__pycache__" / "below"))
    printed = python(f"{MINE}; print(entrule.__file__)", PYTHONPATH=str(tmp_path), **blocked).communicate()
    assert printed == (f"7\n{copy / '__init__.py'}\n", COMPILING)


def job(seed):
    model = entrule.fit(messy(600, seed), "y", ("rules", "c45")[seed % 2])
    return model.summary(), entrule.top_rules(entrule.Baskets.from_lists(shop(500, seed))).to_text()


def test_threads_and_joblib_give_the_results_of_one_thread():
    expected = list(map(job, range(4)))
    with ThreadPoolExecutor(4) as pool:
        assert list(pool.map(job, range(4))) == expected
    assert joblib.Parallel(2)(map(joblib.delayed(job), range(4))) == expected


@posix
@pytest.mark.parametrize("learner", ["rules", "c45", "optimal"])
def test_ctrl_c_ends_a_long_fit_and_leaves_the_old_model(learner, tmp_path):
    random = np.random.default_rng(0)
    rows = random.random((300_000, 20), np.float32)
    pl.DataFrame(rows).with_columns(y=rows[:, :9].sum(axis=1) + random.normal(size=len(rows)) > 5).write_parquet(
        tmp_path / "rows.parquet"
    )
    (tmp_path / "model.json").write_text("old")
    command = [sys.executable, "-m", "entrule", "fit", "rows.parquet", "-t", "y", "--learner", learner, "--folds", "99"]
    with subprocess.Popen([*command, "-o", "model.json"], cwd=tmp_path, stderr=-1, text=True) as process:
        time.sleep(4)
        process.send_signal(signal.SIGINT)
        assert "Traceback" not in process.communicate(timeout=10)[1]
    assert process.returncode == 130
    assert sorted(path.name for path in tmp_path.iterdir()) == ["model.json", "rows.parquet"]
    assert (tmp_path / "model.json").read_text() == "old"


@posix
@pytest.mark.parametrize("fault", ["a full disk", "a kill"])
@pytest.mark.parametrize("write", ["model.save(path)", "model.report(path)"])
def test_a_fault_while_writing_leaves_the_old_file(fault, write, tmp_path):
    (path := tmp_path / "out").write_text("old")
    ending = "signal.SIG_IGN" if fault == "a full disk" else "lambda *_: os.kill(os.getpid(), 9)"
    process = python(
        f"import os, resource, signal, entrule; path = {str(path)!r}\n"
        f"model = entrule.load({str(Path(__file__).parent / 'version_1/tree.json')!r}); model.to_html()\n"
        f"signal.signal(signal.SIGXFSZ, {ending}); resource.setrlimit(resource.RLIMIT_FSIZE, (200, 200)); {write}"
    )
    error = process.communicate()[1]
    assert "Cannot write" in error if fault == "a full disk" else process.returncode == -9
    assert path.read_text() == "old"
