"""The course as static HTML: a page for each notebook, and for each file that one links to."""

from __future__ import annotations

import re
from collections.abc import Iterator, Mapping
from html import escape
from pathlib import Path, PurePosixPath
from typing import Any

import nbconvert
import nbformat
from pygments import highlight
from pygments.formatters import HtmlFormatter
from pygments.lexers import get_lexer_by_name

from ssalab.views.highlight import highlighted

SECTIONS = {"notebooks": "Lessons", "exercises": "Assignments", "docs": "Reference"}

_REMOTE_SCRIPT = re.compile(r'<script src="https?:[^>]*>\s*</script>')  # The pages need none.
_LOCAL_LINK = re.compile(r"\]\(([\w./-]+\.(?:ipynb|md|py))(#[^)]*)?\)")
_SOURCE_LINK = re.compile(r"\]\((?:\.\./)+(ssalab/[\w/]+\.py)")


def pages(course: Mapping[str, Path], source: Mapping[str, Path]) -> Iterator[tuple[str, str]]:
    """The name and the HTML of each page, starting from the files' places in the course."""
    exporter: Any = nbconvert.HTMLExporter
    # clean_html would strip the colours from a cell's input, which _cell_input has escaped.
    filters = {"highlight_code": _cell_input, "clean_html": lambda html: html}
    exporter = exporter(filters=filters, exclude_anchor_links=True)
    contents = ["# ssalab"]
    linked: set[str] = set()
    for name, path in course.items():
        text = path.read_text(encoding="utf-8")
        notebook = _notebook(text, is_markdown=path.suffix == ".md")
        title = _title(notebook) or path.stem
        section = f"## {SECTIONS[name.partition('/')[0]]}"
        contents += [section] * (section not in contents) + [f"- [{title}]({name})"]
        linked.update(_SOURCE_LINK.findall(text))
        yield _page_name(name), _page(exporter, notebook, title)
    yield "index.html", _page(exporter, _notebook("\n".join(contents), is_markdown=True), "ssalab")
    for name in sorted(linked & source.keys()):
        listing = f"# {name}\n\n````python\n{source[name].read_text(encoding='utf-8')}````"
        yield _page_name(name), _page(exporter, _notebook(listing, is_markdown=True), name)


def _page_name(name: str) -> str:
    return str(PurePosixPath(name).with_suffix(".html"))


def _notebook(text: str, is_markdown: bool) -> Any:
    formats: Any = nbformat
    if is_markdown:
        return formats.v4.new_notebook(cells=[formats.v4.new_markdown_cell(text)])
    return formats.reads(text, as_version=4)


def _title(notebook: Any) -> str:
    prose = "\n".join(cell.source for cell in notebook.cells if cell.cell_type == "markdown")
    return "".join(re.findall(r"(?m)^# (.*)", prose)[:1])


def _page(exporter: Any, notebook: Any, title: str) -> str:
    notebook.metadata.pop("widgets", None)
    for cell in notebook.cells:
        if cell.cell_type == "markdown":
            cell.source = _LOCAL_LINK.sub(
                lambda m: f"]({_page_name(m[1])}{m[2] or ''})", cell.source
            )
        for output in cell.get("outputs", []):  # With no kernel, a slider shows its static form.
            output.get("data", {}).pop("application/vnd.jupyter.widget-view+json", None)
    html: str = exporter.from_notebook_node(notebook, {"metadata": {"name": escape(title)}})[0]
    return _REMOTE_SCRIPT.sub("", html)


def _cell_input(source: str, language: str | None = None, metadata: object = None) -> str:
    if source.startswith("%%mlir"):
        lines = "\n".join(map(highlighted, source.split("\n")))
        return f'<div class="highlight"><pre>{lines}</pre></div>'
    return highlight(source, get_lexer_by_name("ipython3"), HtmlFormatter(cssclass="highlight"))
