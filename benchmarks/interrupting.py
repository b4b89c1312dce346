"""How long each command takes to end after Ctrl-C, sent at several moments of a long job, compilation included."""

import os
import signal
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from everything import table
from timing import print_table

COMMANDS = [
    *(f"fit table.csv -t y --folds 99 --learner {name}" for name in ("rules", "c50-boosted", "cart", "optimal", "iti")),
    "fit table.csv -t y --memory 300MB",
    "compare table.csv -t y",
    "mine table.csv --bins 10 --max-length 8 --effort 1000",
    "mine table.csv --itemsets closed --min-count 300",
]
MOMENTS = (0.5, 2, 4, 8)


def seconds_to_end(command, moment, folder, **variables):
    arguments = [sys.executable, "-m", "entrule", *command.split()]
    quiet = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
    with subprocess.Popen(arguments, cwd=folder, env=os.environ | variables, **quiet) as process:
        time.sleep(moment)
        if process.poll() is not None:
            return None
        process.send_signal(signal.SIGINT)
        start = time.perf_counter()
    return time.perf_counter() - start


def row(command, folder):
    times = [seconds_to_end(command, moment, folder) for moment in MOMENTS]
    with tempfile.TemporaryDirectory() as empty:
        times.append(seconds_to_end(command, MOMENTS[-1], folder, NUMBA_CACHE_DIR=empty))
    return command, *("had ended" if each is None else each for each in times)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        table(rows=500_000).write_csv(Path(folder, "table.csv"))
        header = ["seconds to end", *(f"at {moment} s" for moment in MOMENTS), "while compiling"]
        print_table(header, (row(command, folder) for command in COMMANDS))
