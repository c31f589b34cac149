"""Each case names a pipeline and what it prints, and has the expected IR beside it."""

import ssalab
from tests.passes.cases import before_and_after, cases_in, comments, each_of, expected_ir
from tests.support import printed_by


@each_of(cases_in("parallel_cases"))
def test_case(path):
    before, after = before_and_after(path)
    assert str(after) == expected_ir(path)
    (prints,) = comments(path, "prints")
    for module in (before, after):
        assert printed_by(ssalab.interpret(module).main) == prints.split()
