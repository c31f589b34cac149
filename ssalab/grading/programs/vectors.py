"""Recipes for the vector dialect, and the passes to try on them."""

from __future__ import annotations

from ssalab.grading.programs.writer import Recipe

RECIPES: list[Recipe] = []
STAGES: list[str] = []  # pipeline text, from which random pipelines are put together
REORDERING_STAGES: list[str] = []  # the same, for programs without floats: these change their order
