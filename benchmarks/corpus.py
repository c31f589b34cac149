"""Counts how much of the public MLIR in ../shared ssalab reads, and why it refuses the rest.

tests/test_shared_text.py holds each piece to MLIR 22's reading of it. This only adds them up.
"""

import re
import sys
from collections import Counter
from pathlib import Path

import ssalab

sys.path.insert(0, str(Path(__file__).resolve().parent.parent))
from tests.support import SHARED, pieces


def outcomes(folder):
    """For each piece, None if it is read, and otherwise the error."""
    for path in sorted(SHARED.glob(f"corpus/{folder}/*.mlir")):
        for piece in pieces(path):
            try:
                ssalab.parse(piece)
                yield None
            except ssalab.Error as error:
                yield error


if __name__ == "__main__":
    for folder in ("parse", "invalid", "beyond"):
        found = list(outcomes(folder))
        outside = [error for error in found if isinstance(error, ssalab.UnsupportedError)]
        read, wrong = found.count(None), len(found) - found.count(None) - len(outside)
        print(f"{folder}: {len(found):,} pieces, {read:,} read, ", end="")
        print(f"{len(outside):,} outside ssalab, {wrong:,} refused as wrong")
        if folder == "parse":
            reasons = Counter(re.sub(r"\d+", "N", error.diagnostic.message) for error in outside)
            print(*(f"  {times:3} {reason}" for reason, times in reasons.most_common()), sep="\n")
