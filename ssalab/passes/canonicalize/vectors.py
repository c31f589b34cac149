"""Simplifications of vector operations."""

from __future__ import annotations

from ssalab.passes.rewrite import Pattern

PATTERNS: list[Pattern] = []
