"""affine.parallel becomes scf.parallel."""

from __future__ import annotations

from ssalab.passes.rewrite import Pattern

PATTERNS: list[Pattern] = []
