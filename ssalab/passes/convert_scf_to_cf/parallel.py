"""scf.parallel becomes a nest of scf.for, which is then lowered like any other."""

from __future__ import annotations

from ssalab.passes.rewrite import Pattern

PATTERNS: list[Pattern] = []
