import pytest

import ssalab
from ssalab.ir import limits
from tests.support import refusal


def nested_ifs(depth):
    nest = "scf.if %c {" * depth + "vector.print %c : i1" + "}" * depth
    return f"func.func @f(%c: i1) {{ {nest} return }}"


@pytest.mark.parametrize(
    "text",
    [
        pytest.param(" " * (limits.SOURCE_CHARACTERS + 1), id="source"),
        pytest.param(nested_ifs(50_000), id="regions"),
        pytest.param("#a = " + "[" * 50_000, id="attribute"),
        pytest.param("!a = " + "(" * 50_000, id="type"),
        pytest.param("#a = dense<" + "[" * 50_000, id="dense"),
        pytest.param("#a = affine_map<(i) -> (" + "(" * 50_000, id="brackets"),
        pytest.param("#a = affine_map<(i) -> (" + "i + " * 50_000 + "i)>", id="sum"),
        pytest.param("!a = tensor<" + "1x" * 50_000 + "f32>", id="rank"),
        pytest.param(
            "#a0 = [1]\n" + "".join(f"#a{n + 1} = [#a{n}, #a{n}]\n" for n in range(60)),
            id="aliases",
        ),
        pytest.param(
            "#a0 = [1]\n" + "".join(f"#a{n + 1} = [#a{n}]\n" for n in range(5000)), id="alias depth"
        ),
    ],
)
def test_input_past_a_limit_is_refused_by_name(text):
    assert "limit" in refusal(text).message


@pytest.mark.parametrize("engine", ["interpret", "jit"])
def test_the_deepest_nest_runs(engine, capsys):
    module = ssalab.parse(nested_ifs(limits.NESTING_DEPTH - 4))
    getattr(ssalab, engine)(ssalab.parse(str(module))).f(True)
    assert capsys.readouterr().out == "1\n"


@pytest.mark.parametrize("engine", ["interpret", "jit"])
def test_a_chain_of_5000_blocks_needs_no_recursion(engine):
    blocks = "".join(
        f"^b{n}(%x{n}: i32):\n%y{n} = arith.addi %x{n}, %k : i32\ncf.br ^b{n + 1}(%y{n} : i32)\n"
        for n in range(5000)
    )
    text = f"func.func @f(%k: i32) -> i32 {{ cf.br ^b0(%k : i32)\n{blocks}"
    text += "^b5000(%r: i32): return %r : i32 }"
    module = ssalab.transform(
        ssalab.parse(text), "cse,mem2reg,canonicalize" * (engine == "interpret")
    )
    assert getattr(ssalab, engine)(ssalab.parse(str(module))).f(2) == 2 * 5001
