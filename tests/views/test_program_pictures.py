import re
from base64 import b64decode
from xml.etree import ElementTree

import pytest

import ssalab
from ssalab.ir import limits
from ssalab.views.control_flow import cfg_graph
from ssalab.views.pictures import digraph, figure, graph_picture, graph_svg, label, plot_picture
from tests.views.programs import HOSTILE, HOSTILE_NAME, POSITIVE_SUM, chain_of_blocks

PICTURES = [ssalab.cfg, ssalab.dominators, ssalab.regions, ssalab.def_use]
SVG = "{http://www.w3.org/2000/svg}"


def svgs(view):
    return [ElementTree.fromstring(b64decode(s)) for s in re.findall('base64,([^"]+)', view.html)]


def drawn_text(view):
    texts = (text.text or "" for svg in svgs(view) for text in svg.iter(f"{SVG}text"))
    return [text.replace("\xa0", " ").strip() for text in texts]


def test_the_cfg_has_block_arguments_on_its_edges():
    view = ssalab.cfg(ssalab.parse(POSITIVE_SUM))
    assert {line for line in view.text.split("\n") if " -> " in line} == {
        "entry -> ^loop_i %i = %c0, %acc = %zero",
        "^loop_i -> ^body_i true",
        "^loop_i -> ^exit_i false",
        "^body_i -> ^then true",
        "^body_i -> ^else false",
        "^then -> ^join %next = %more",
        "^else -> ^join %next = %acc",
        "^join -> ^loop_i %i = %i_next, %acc = %next",
    }
    edges = [group for group in svgs(view)[0].iter(f"{SVG}g") if group.get("class") == "edge"]
    assert len(edges) == 8
    assert sum("stroke-dasharray" in edge.find(f"{SVG}path").attrib for edge in edges) == 1
    assert {"%acc = %zero", "%acc = %next", "%next = %more"} <= set(drawn_text(view))


def test_the_cfg_of_the_llvm_dialect_has_them_too():
    lowered = ssalab.transform(ssalab.parse(POSITIVE_SUM), "convert-scf-to-cf,convert-to-llvm")
    assert "^then -> ^join %next = %more" in ssalab.cfg(lowered).text


def test_the_dominator_tree_and_its_frontiers():
    text = ssalab.dominators(ssalab.parse(POSITIVE_SUM), block="^body_i").text
    assert "^join, under ^body_i; frontier: ^loop_i" in text
    assert "^then, under ^body_i; frontier: ^join" in text
    assert "^exit_i, under ^loop_i; frontier: none" in text
    marks = dict(re.findall(r"(\^\w+)\n  (\w.*)", text))
    dominated = dict.fromkeys(["^then", "^else", "^join"], "dominated")
    assert marks == {"^body_i": "this block", "^loop_i": "frontier"} | dominated


@pytest.mark.parametrize(
    ("value", "lines"), [("%more", 1), ("%item", 6), ("%next", 1), ("acc", 7), ("%sum", 1)]
)
def test_a_value_is_visible_in_its_scope_only(value, lines):
    text = ssalab.regions(ssalab.parse(POSITIVE_SUM), value=value).text
    assert (text.count("[defined]"), text.count("[visible]")) == (1, lines)


def test_among_blocks_a_value_is_visible_where_it_dominates():
    blocks = ssalab.transform(ssalab.parse(POSITIVE_SUM), "convert-scf-to-cf")
    lines = ssalab.regions(blocks, value="%more").text.split("\n")
    assert [line.strip() for line in lines if "[visible]" in line] == [
        "cf.br ^join(%more : f32)  [visible]"
    ]


def test_a_wrong_program_can_be_drawn():
    b = ssalab.Builder()
    with pytest.raises(ssalab.VerifyError), b.function("f", [ssalab.index]) as (n,):
        with b.for_(0, n):
            inner = b.addi(n, n)
        b.return_(inner)
    assert "return %inner : index  [ERROR]" in ssalab.regions(b, value="%inner").text


def test_an_accumulator_is_a_cycle_of_definitions_and_uses():
    arrows = ssalab.def_use(ssalab.parse(POSITIVE_SUM)).text.split("\n")
    assert {
        "%zero = 0.0 : f32 -> %acc (first trip)",
        "%acc -> %more = arith.addf",
        "%more = arith.addf -> scf.yield",
        "scf.yield -> %next = scf.if (at the end)",
        "%next = scf.if -> %acc (next trip)",
    } <= set(arrows)


@pytest.mark.parametrize("draw", PICTURES)
def test_hostile_names_stay_text(draw):
    view = draw(ssalab.parse(HOSTILE))
    assert "<script" not in view.html
    assert not [script for svg in svgs(view) for script in svg.iter(f"{SVG}script")]


def test_hostile_names_are_drawn_as_they_are():
    module = ssalab.parse(HOSTILE)
    assert f"@{HOSTILE_NAME}(%ok: i1)" in drawn_text(ssalab.cfg(module))
    assert "<script" not in graph_svg(cfg_graph(module))
    graph = digraph()
    graph.node("a", label(HOSTILE_NAME))
    graph.node("b", label("<b>ends in \\"))
    assert drawn_text(graph_picture(graph, "", "")) == [HOSTILE_NAME, "<b>ends in \\"]


@pytest.mark.parametrize("draw", [ssalab.cfg, ssalab.dominators, ssalab.regions])
def test_a_huge_graph_is_cut_with_a_notice(draw):
    view = draw(chain_of_blocks(5_000))
    assert f"Only the first {limits.PICTURE_NODES} of" in view.text
    assert len(view.html) < 2**21


def test_a_huge_block_is_cut_with_a_notice():
    ops = "".join(f"%v{n + 1} = arith.addi %v{n}, %v0 : i32\n" for n in range(2_000))
    module = ssalab.parse(f"func.func @f(%v0: i32) {{\n{ops}return\n}}")
    assert "this block has 2,001 operations" in ssalab.cfg(module).text
    text = ssalab.def_use(module).text
    assert f"Only the first {limits.PICTURE_NODES} of" in text and "arrows are left out" in text


@pytest.mark.parametrize("draw", PICTURES)
def test_what_cannot_be_drawn_is_explained(draw):
    with pytest.raises(ssalab.ArgumentError, match="did you mean @total"):
        draw(ssalab.parse(POSITIVE_SUM), "totl")
    with pytest.raises(ssalab.ArgumentError, match="Wrap the operations"):
        draw(ssalab.parse("%x = arith.constant 1 : i32"))
    with pytest.raises(ssalab.ArgumentError, match="expected a module"):
        draw(POSITIVE_SUM)


def test_a_plot_has_the_same_bytes_each_time():
    def plot():
        made, axes = figure()
        axes.plot([1, 2, 3])
        return plot_picture(made, "A line", "1, 2, 3")

    assert plot() == plot()
    assert plot().text == "A line\n1, 2, 3"
