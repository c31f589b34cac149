"""What stands in an exercise's cell in place of the solution, and how to tell that it still does.

    // BEGIN SOLUTION
    the answer                                 // YOUR CODE HERE (#3f9a1c)
    // STARTER                      ──▶        what the student starts from
    // what the student starts from
    // END SOLUTION

An empty pair of braces shows by itself that nothing was written. Any other MLIR stub gets a
checksum of the code around it, so that a student may leave the comment where it is.
"""

from __future__ import annotations

import re
import zlib

from ssalab.ir.diagnostics import ArgumentError

MARK = "YOUR CODE HERE"
_REGION = re.compile(
    r"^([ \t]*)(#+|//) *BEGIN SOLUTION.*\n((?:.*\n)*?)[ \t]*(?:#+|//) *END SOLUTION.*", re.MULTILINE
)
_STARTER = re.compile(r"^[ \t]*(?:#+|//) *STARTER *\n", re.MULTILINE)


def without_solutions(cell: str) -> str:
    is_mlir = cell.lstrip().startswith("%%mlir")
    cleared = _REGION.sub(lambda match: _stub(match[1], match[3], is_mlir), cell)
    if re.search("(BEGIN|END) SOLUTION", cleared):
        raise ArgumentError("a cell's BEGIN SOLUTION and END SOLUTION comments do not pair up")
    body = cleared.lstrip().partition("\n")[2]
    if is_mlir and not is_untouched(body):
        return cleared.replace(MARK, f"{MARK} (#{_checksum(body)})", 1)
    return cleared


def solutions_in(cell: str) -> list[str]:
    return [_STARTER.split(match[3])[0] for match in _REGION.finditer(cell)]


def is_untouched(text: str) -> bool:
    """Whether this MLIR is a stub that nobody has added to."""
    if tag := re.search(rf"{MARK} \(#(\w+)\)", text):
        return tag[1] == _checksum(text)
    code = _code(re.sub(f"//.*{MARK}.*", "\0", text))
    return code in ("", "\0") or "{\0}" in code


def _stub(margin: str, region: str, is_mlir: bool) -> str:
    solution, *starter = _STARTER.split(region)
    lines = re.sub(r"(?m)^([ \t]*)(#|//) ?", r"\1", "".join(starter)).splitlines()
    if is_mlir:
        return "\n".join([f"{margin}// {MARK}", *lines])
    if margin:
        reminder = ": delete this line when you start" if lines else ""
        return "\n".join([f"{margin}raise NotImplementedError  # {MARK}{reminder}", *lines])
    names = dict.fromkeys(re.findall(r"(?m)^(?:def )?(\w+)(?: = |\((?=.*:$))", solution))
    return "\n".join(
        lines or [f"{name} = ...  # YOUR ANSWER HERE" for name in names] or [f"# {MARK}"]
    )


def _code(text: str) -> str:
    return re.sub(r"//.*|\s", "", text)


def _checksum(text: str) -> str:
    return f"{zlib.crc32(_code(text).encode(errors='replace')) % 2**24:06x}"
