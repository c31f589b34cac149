"""The long fuzzing run: python benchmarks/fuzz.py --inputs 200000

It prints one example of each different failure, and goes on.
"""

import argparse
import sys
import tempfile
import traceback
from collections import Counter
from pathlib import Path

from hypothesis import HealthCheck, Phase, given, seed, settings
from hypothesis import strategies as st

sys.path.insert(0, str(Path(__file__).resolve().parent.parent))
from tests import fuzzing

BATCH = 100


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--inputs", type=int, default=200_000)
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--native-share", type=float, default=0.1, help="of accepted programs")
    options = parser.parse_args()
    tally, failures = Counter(), Counter()
    latest = Path(tempfile.gettempdir()) / f"ssalab-fuzz-{options.seed}.mlir"
    print(f"If the process dies, the input that killed it is in {latest}")

    def one_input(random):
        is_pipeline = random.random() < 0.05
        text = (fuzzing.damaged_pipeline if is_pipeline else fuzzing.damaged_program)(random)
        latest.write_text(text, encoding="utf-8")
        try:
            if is_pipeline:
                accepted = fuzzing.check_pipeline(text)
            else:
                accepted = fuzzing.check_program(text, random, options.native_share)
            tally["accepted" if accepted else "refused"] += 1
        except Exception as error:
            tally["failed"] += 1
            frames = traceback.extract_tb(error.__traceback__)[-2:]
            places = " ".join(f"{Path(f.filename).name}:{f.lineno}" for f in frames)
            failures[kind := f"{places} {type(error).__name__} "] += 1
            if failures[kind] == 1 or "invalid" in str(error):
                print(f"\n=== {kind}{str(error)[:400]}\n{text.strip()}", flush=True)

    @seed(options.seed)
    @settings(
        max_examples=options.inputs // BATCH,
        phases=[Phase.generate],
        deadline=None,
        database=None,
        suppress_health_check=list(HealthCheck),
    )
    @given(st.randoms(use_true_random=True))
    def batch(random):
        for _ in range(BATCH):
            one_input(random)

    batch()
    print(dict(tally), *failures.most_common(), sep="\n")
    return bool(failures)


if __name__ == "__main__":
    sys.exit(main())
