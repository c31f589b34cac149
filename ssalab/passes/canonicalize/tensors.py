"""Simplifications of tensor, linalg, shape and bufferization operations."""

from __future__ import annotations

from ssalab.passes.rewrite import Pattern

PATTERNS: list[Pattern] = []
