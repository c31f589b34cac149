"""Grades a generated class that has every known fault, and compares that with just running it.

    python benchmarks/grading.py [--students 100] [--jobs N] [--lesson 01]

The baseline runs each readable notebook once with nbclient, on as many cores and with the same
timeout. It marks nothing, and gives up on a notebook at the cell that hangs or crashes.
"""

import argparse
import csv
import logging
import os
import subprocess
import sys
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import nbformat
from nbclient import NotebookClient
from nbclient.exceptions import CellTimeoutError, DeadKernelError

ROOT = Path(__file__).resolve().parent.parent
sys.path.insert(0, str(ROOT))

from tests.grading.classroom import disagreements, make_class  # noqa: E402

TIMEOUT = 10


def just_run(path):
    try:
        notebook = nbformat.v4.reads(path.read_text(encoding="utf-8"))
    except ValueError:
        return
    client = NotebookClient(
        notebook,
        kernel_name="python3",
        timeout=TIMEOUT,
        allow_errors=True,
        shutdown_kernel="immediate",
        log=logging.Logger("quiet", logging.CRITICAL),
    )
    try:
        client.execute(cwd=path.parent, stderr=subprocess.DEVNULL)
    except (CellTimeoutError, DeadKernelError):
        return


def seconds(action):
    start = time.perf_counter()
    action()
    return time.perf_counter() - start


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--students", type=int, default=100)
    parser.add_argument("--jobs", type=int, default=os.cpu_count())
    parser.add_argument("--lesson", default="01")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        submissions, out = Path(scratch, "submissions"), Path(scratch, "out")
        students = make_class(submissions, options.students, options.lesson)
        command = [sys.executable, "-m", "ssalab", "grade", submissions, "-o", out]
        command += ["--solutions", ROOT / "solutions", f"-j{options.jobs}", f"--timeout={TIMEOUT}"]
        grading = seconds(lambda: subprocess.run(command, check=True, stderr=subprocess.DEVNULL))
        with (out / "grades.csv").open(encoding="utf-8", newline="") as table:
            wrong = disagreements(students, list(csv.DictReader(table)))
        again = seconds(lambda: subprocess.run(command, check=True, stderr=subprocess.DEVNULL))
        with ThreadPoolExecutor(options.jobs) as pool:
            running = seconds(lambda: list(pool.map(just_run, submissions.rglob("*.ipynb"))))
    for student, row in wrong:
        print(f"expected {student}, got {row}")
    print(f"graded correctly  {len(students) - len(wrong)} of {len(students)}")
    print(f"just running      {running:6.1f} s on {options.jobs} cores")
    print(f"ssalab grade      {grading:6.1f} s, {grading / running:.2f} times that (target: 1.5)")
    print(f"grading again     {again:6.1f} s")
    return int(bool(wrong))


if __name__ == "__main__":
    sys.exit(main())
