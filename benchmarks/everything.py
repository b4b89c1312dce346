"""Every step from a file to an export, on tables of awkward shapes, through Python and the command line.

Run as `python benchmarks/everything.py [--learner NAME] [--only python|commands] [SHAPE...]`.
"""

import argparse
import subprocess
import sys
import tempfile
from collections.abc import Callable
from functools import partial
from pathlib import Path

import numpy as np
import polars as pl
from lightgbm import LGBMClassifier

import entrule
from entrule.learners.registry import make_learner
from timing import best_times, print_table

Jobs = dict[str, Callable[[], object]]

SHAPES = {
    "small": {"rows": 1000},
    "usual": {},
    "10x rows": {"rows": 500_000},
    "2,000 columns": {"rows": 5000, "columns": 2000},
    "100 classes": {"classes": 100},
    "50,000 categories": {"rows": 200_000, "categories": 50_000},
}
EXPLAINED_ROWS = 100_000


def table(rows: int = 50_000, columns: int = 20, classes: int = 2, categories: int = 20) -> pl.DataFrame:
    """Numbers with gaps and categories, of which a few decide the class `y`, with noise."""
    random = np.random.default_rng(0)
    numbers = random.normal(100, 30, (columns - 2, rows)).round(2)
    shop, plan = random.permutation(rows) % categories, random.integers(0, 4, rows)
    score = numbers[:3].sum(axis=0) / 30 + 2 * (shop % 3 == 0) + (plan == 1) + random.normal(0, 0.5, rows)
    cuts = np.quantile(score, [0.9] if classes == 2 else np.arange(1, classes) / classes)
    numbers[1, random.random(rows) < 0.05] = np.nan
    text = {"shop": shop, "plan": plan, "y": np.searchsorted(cuts, score)}
    return pl.DataFrame(
        {f"amount_{index}": pl.Series(values).fill_nan(None) for index, values in enumerate(numbers)}
        | {name: name + pl.Series(codes).cast(pl.String) for name, codes in text.items()}
    )


def python_jobs(frame: pl.DataFrame, learner: str, folder: Path) -> Jobs:
    model = entrule.fit(frame, "y", learner)
    used = frame.select(model.used_columns) if model.used_columns else frame[:, :1]
    million = used.sample(min(1_000_000, 50_000_000 // used.width), with_replacement=True, seed=0)
    row = frame.row(0, named=True)
    model.save(folder / "model.json")
    peer = LGBMClassifier(n_estimators=150, verbose=-1)
    features = frame.drop("y").to_pandas().astype({"shop": "category", "plan": "category"})
    return {
        "read": partial(entrule.read_table, folder / "table.csv"),
        "fit once": partial(make_learner(learner).fit, frame.drop("y"), frame["y"]),
        "LightGBM's fit, 150 trees": partial(peer.fit, features, frame["y"].to_numpy()),
        "fit and evaluate": partial(entrule.fit, frame, "y", learner),
        "predict 1 row": partial(model.predict, row),
        "predict 1,000,000": partial(model.predict, million),
        "explain 1 row": partial(model.explain, row),
        f"explain {EXPLAINED_ROWS:,}": partial(model.explain, million[:EXPLAINED_ROWS]),
        "evaluate": partial(model.evaluate, frame),
        "save": partial(model.save, folder / "model.json"),
        "load": partial(entrule.load, folder / "model.json"),
        "print": model.summary,
        "to_text": model.to_text,
        "to_frame": model.to_frame,
        "to_sql": model.to_sql,
        "to_python": model.to_python,
        "to_pmml": model.to_pmml,
        "to_onnx": model.to_onnx,
        "to_svg": model.to_svg,
        "report": model.to_html,
    }


def command_jobs(_: pl.DataFrame, learner: str, folder: Path) -> Jobs:
    commands = {
        "--help": "",
        "fit": f"table.csv --target y --learner {learner} -o model.json",
        "predict": "model.json table.csv -o scored.csv",
        "predict --explain": "model.json table.csv -o scored.csv",
        "evaluate": "model.json table.csv",
        "export": "model.json",
        "export --to report": "model.json",
    }
    run = partial(subprocess.run, cwd=folder, check=True, capture_output=True)
    return {
        f"entrule {name}": partial(run, [sys.executable, "-m", "entrule", *name.split(), *rest.split()])
        for name, rest in commands.items()
    }


def seconds(job: Callable[[], object]) -> float | str:
    try:
        return best_times({"": job}, rounds=3, seconds=1.0)[""]
    except entrule.EntruleError:
        return "refused"


def measure(shape: str, learner: str, ways: list[Callable[..., Jobs]]) -> dict[str, float | str]:
    frame = table(**SHAPES[shape])
    with tempfile.TemporaryDirectory() as folder:
        frame.write_csv(Path(folder, "table.csv"))
        return {name: seconds(job) for way in ways for name, job in way(frame, learner, Path(folder)).items()}


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("shapes", nargs="*", default=list(SHAPES))
    parser.add_argument("--learner", default="rules")
    parser.add_argument("--only", choices=["python", "commands"])
    asked = parser.parse_args()
    ways = [way for name, way in (("python", python_jobs), ("commands", command_jobs)) if asked.only in (None, name)]
    times = [measure(shape, asked.learner, ways) for shape in asked.shapes]
    print_table(["seconds", *asked.shapes], ([job, *(each[job] for each in times)] for job in times[0]))
