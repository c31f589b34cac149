"""The race that ends assignment 13 can be won as its text says, and not with a wrong rewrite."""

import ssalab
from tests.grading.course import cells_of, notebook_path, submitted


def race(pipeline):
    cells = {cell["id"]: cell["source"] for cell in cells_of(notebook_path("exercises", "13"))}
    program = ssalab.parse(cells["13-race-program"].partition("\n")[2])
    variables = submitted("exercises", "13")["13.reciprocal"].variables
    variables = variables | {"sixteenths": program, "pipeline": pipeline}
    exec(cells["13-race"], variables)
    return variables["divisions"], str(variables["outcome"])


def test_the_rewrite_removes_the_division_once_the_divisor_is_folded():
    reciprocal = submitted("solutions", "13")["13.reciprocal"].answer
    assert race([reciprocal])[0] == 1
    divisions, outcome = race(["canonicalize", reciprocal, "vectorize-loops{reassociate}"])
    assert divisions == 0
    assert outcome.startswith("timings of NumPy")


def test_a_wrong_answer_is_not_timed():
    @ssalab.pattern("arith.divf")
    def drop(op, rewriter):
        rewriter.replace(op, op.operands[0])

    assert race([drop])[1].startswith("There is no race")
