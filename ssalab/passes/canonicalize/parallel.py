"""Simplifications of parallel loops and gpu operations."""

from __future__ import annotations

from ssalab.passes.rewrite import Pattern

PATTERNS: list[Pattern] = []
