import pytest
from IPython.core.error import UsageError
from IPython.core.interactiveshell import InteractiveShell
from traitlets.config import Config

import ssalab
from ssalab.views import magic

RIGHT = "func.func @f(%x: f32) -> f32 {\n  return %x : f32\n}"
WRONG = RIGHT.replace("return %x", "return %y")


@pytest.fixture
def shell(monkeypatch, tmp_path):
    monkeypatch.setenv("IPYTHONDIR", str(tmp_path))
    shell = InteractiveShell.instance(config=Config({"HistoryManager": {"enabled": False}}))
    shell.display_formatter.active_types = ["text/plain", "text/html"]
    magic.register(shell)
    yield shell
    shell.restore_sys_module_state()
    InteractiveShell.clear_instance()


def test_a_module_is_bound_and_shown(shell, capsys):
    shell.run_cell_magic("mlir", "same", RIGHT)
    assert ssalab.interpret(shell.user_ns["same"]).f(2.0) == 2.0
    assert "return %x : f32" in capsys.readouterr().out
    shell.run_cell_magic("mlir", "same --quiet", RIGHT)
    assert capsys.readouterr().out == ""
    shell.run_cell_magic("mlir", "--generic", RIGHT)
    assert '"func.return"' in capsys.readouterr().out


def test_an_error_has_the_cell_s_line_and_no_traceback(shell, capsys):
    shell.run_cell(f"%%mlir same\n{RIGHT}")
    assert not shell.run_cell(f"%%mlir same\n{WRONG}").success
    output = capsys.readouterr().out
    assert "same:3:10: error:" in output and "Traceback" not in output
    assert "same" not in shell.user_ns


def test_an_expected_error_lets_the_notebook_go_on(shell, capsys):
    assert shell.run_cell(f"%%mlir --expect-error\n{WRONG}").success
    assert "cell:3:10: error:" in capsys.readouterr().out
    shell.run_cell(f"%%mlir --expect-error\n{RIGHT}")
    assert "There is no error" in capsys.readouterr().out


def test_only_ssalab_s_errors_are_expected_of_python(shell, capsys):
    assert shell.run_cell("%%expect_error\nimport ssalab\nssalab.Builder().addf(1.0, 2.0)").success
    assert "  3 | ssalab.Builder().addf(1.0, 2.0)" in capsys.readouterr().out
    assert not shell.run_cell("%%expect_error\n1 / 0").success


def test_a_wrong_answer_is_kept_as_text(shell, capsys):
    assert shell.run_cell(f"%%mlir mine --answer\n{WRONG}").success
    assert shell.user_ns["mine"].strip() == WRONG
    assert "error:" in capsys.readouterr().out


def test_notes_and_advice_show_even_when_quiet(shell, capsys):
    shell.run_cell_magic("mlir", "--quiet", "%x = constant 1 : i32")
    output = capsys.readouterr().out
    assert "arith.constant" in output and "Wrap the operations" in output


@pytest.mark.parametrize("line", ["a b", "%x", "for", "a --loud"])
def test_a_wrong_first_line_is_explained(shell, line):
    with pytest.raises(UsageError, match="write %%mlir NAME"):
        shell.run_cell_magic("mlir", line, RIGHT)


def test_a_module_shows_highlighted_with_its_remarks(shell):
    @ssalab.pattern("func.return")
    def chatty(op, rewriter):
        rewriter.remark(op, "<b>seen</b>")

    data, _ = shell.display_formatter.format(ssalab.transform(ssalab.parse(RIGHT), chatty))
    assert '">%x</span>' in data["text/html"] and "&lt;b&gt;seen" in data["text/html"]
    assert "remark: chatty: <b>seen</b>" in data["text/plain"]
