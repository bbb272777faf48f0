"""Pieces of HTML that need no style sheet, so that they look the same in a saved notebook.

An argument named `inner`, `rows`, `head` or `body` is HTML already. Other text is escaped here.
Tints are translucent and text keeps the page's colour, which suits light and dark themes alike.
Jupyter strips style sheets from an untrusted notebook, so a narrow window gets no rules of its own.

This is the only Python module that relies on Jupyter's page: see MONO, FOLDED_STREAMS and
`without_math`.
"""

import re
from html import escape
from itertools import pairwise

from mpikit.views.palette import rgb

# Styles. The variable is the code font of JupyterLab's theme; other pages use the fallback. Where a
# property is given twice, Jupyter drops the second from an untrusted notebook.
MONO = "font-family:monospace;font-family:var(--jp-code-font-family,monospace);font-size:13px"
QUIET = "opacity:.72"
CODE = (
    f"{MONO};white-space:pre-wrap;word-break:normal;overflow-wrap:break-word;overflow-wrap:anywhere"
)

# The colours of cards, as levels of red, green and blue.
RED = "221,56,48"
AMBER = "230,159,0"
GREEN = "0,158,115"
BLUE = "0,114,178"
GREY = "128,128,128"

# HTML that puts what its cell has printed into a small box that scrolls. The box opens at its last
# lines. It has a frame and cuts a line in half, since many systems hide a scroll bar.
_STREAMS = '.jp-OutputArea:has(.mpikit-flood) [data-mime-type^="application/vnd.jupyter.std"]'
FOLDED_STREAMS = (
    f'<span class="mpikit-flood"></span><style>{_STREAMS} {{ max-height: 10em; overflow-y: auto;'
    f" display: flex; flex-direction: column-reverse; border: 1px solid rgba({GREY},.6); }}"
    f" {_STREAMS} > * {{ flex: none; }}</style>"
)

_MARKS = re.compile(r" +(~*\^+~*)")  # a line of a traceback that points into the line above it
_MARKED = f"border-bottom:2px solid rgb({RED})"
_DEEPEST_WRAP = 12  # characters
_CHARACTER = 0.61  # em; Jupyter drops a length in "ch" from an untrusted notebook


def tag(name: str, inner: str = "", style: str = "") -> str:
    """Put an element around some HTML."""
    return f'<{name} style="{style}">{inner}</{name}>' if style else f"<{name}>{inner}</{name}>"


def width_of(characters: int) -> str:
    """Return a CSS length that has room for so many characters."""
    return f"{characters * _CHARACTER:.1f}em"


def prose(text: str) -> str:
    """Turn text into HTML, with what is in `backticks` as code."""
    return re.sub(r"`([^`]+)`", r"<code>\1</code>", escape(text))


def listing(text: str) -> str:
    """Show source code or output, with its spaces and lines as they are."""
    return _lines([(escape(line), _indent(line)) for line in text.rstrip().split("\n")])


def numbered(source: str) -> str:
    """Show a program with its line numbers."""
    lines = []
    for number, line in enumerate(source.rstrip().split("\n"), 1):
        margin = f"{number:4}  "
        lines.append((margin + escape(line), len(margin) + _indent(line)))
    return _lines(lines)


def traceback(text: str) -> str:
    """Show a traceback. What Python marks with "^^^" is underlined, since lines may wrap."""
    lines = []
    for line, below in pairwise([*text.rstrip().split("\n"), ""]):
        if _MARKS.fullmatch(line):
            continue
        html = escape(line)
        if marks := _MARKS.fullmatch(below):
            start, end = marks.span(1)
            marked = tag("span", escape(line.ljust(end)[start:end]), _MARKED)
            html = escape(line[:start]) + marked + escape(line[end:])
        lines.append((html, _indent(line)))
    return _lines(lines)


def _indent(line: str) -> int:
    return len(line) - len(line.lstrip(" "))


def _lines(lines: list[tuple[str, int]]) -> str:
    """Join lines of HTML, each with its indent. What wraps is indented further than its line."""
    html = ""
    for line, indent in lines:
        hanging = width_of(min(indent + 2, _DEEPEST_WRAP))
        style = f"display:block;padding-left:{hanging};text-indent:-{hanging}"
        html += tag("span", f"{line}\n", style)
    return tag("pre", html, f"{CODE};margin:6px 0;padding:0;background:none")


def caption(text: str) -> str:
    """Show a text in small, quiet letters. An empty text gives ""."""
    return tag("div", escape(text), f"font-size:12px;{QUIET}") if text else ""


def card(inner: str, colour: str) -> str:
    """Put some HTML in a tinted box with a stripe down its left side. `colour` is such as RED."""
    style = (
        f"border-left:4px solid rgb({colour});background-color:rgba({colour},0.08);"
        "border-radius:4px;padding:8px 12px;margin:4px 0;line-height:1.5;max-width:920px;"
        "box-sizing:border-box;overflow-wrap:break-word;overflow-x:auto"
    )
    return without_math(tag("div", inner, style))


def without_math(inner: str) -> str:
    """Keep Jupyter's MathJax from typesetting what lies between a program's dollar signs."""
    return f'<div class="mathjax_ignore tex2jax_ignore">{inner}</div>'


def cell(inner: str, style: str = "") -> str:
    """Make a table's cell, aligned to the left."""
    return tag("td", inner, f"text-align:left;padding:2px 18px 2px 0;border:0;{style}")


def centred_cell(inner: str) -> str:
    """Make a narrow cell, with its contents in the middle."""
    return cell(inner, "text-align:center;padding:2px")


def table(rows: list[str]) -> str:
    """Make a table from rows of cells, without the stripes that Jupyter gives a data frame."""
    body = "".join(tag("tr", row, "background:none") for row in rows)
    style = (
        "border-collapse:collapse;margin:6px 0;font-size:inherit;table-layout:auto;color:inherit"
    )
    return tag("table", body, style)


def flowing_cell(inner: str, characters: int, style: str = "") -> str:
    """Make a cell of a `flowing_table`, which asks for the width of so many characters."""
    width = f"flex-basis:{width_of(characters)};min-width:0"
    return tag("td", inner, f"display:block;text-align:left;padding:0;border:0;{width};{style}")


def flowing_table(rows: list[str]) -> str:
    """Make a table in which a cell goes below the one before it, if there is no room beside it."""
    row_style = (
        "display:flex;flex-wrap:wrap;column-gap:16px;padding:3px 0;background:none;"
        f"border-bottom:1px solid rgba({GREY},0.2)"
    )
    body = tag("tbody", "".join(tag("tr", row, row_style) for row in rows), "display:block")
    return tag("table", body, "display:block;margin:4px 0;font-size:inherit;color:inherit")


def tint(ink: int, opacity: float) -> str:
    """Return one of the palette's inks as a translucent CSS colour."""
    red, green, blue = rgb(ink)
    return f"rgba({red},{green},{blue},{opacity:.2f})"


def tile(inner: str, ink: int) -> str:
    """Put a value or a rank in a small coloured box."""
    style = (
        "display:inline-block;min-width:20px;padding:1px 4px;text-align:center;"
        f"border:1px solid {tint(ink, 1)};background-color:{tint(ink, 0.28)}"
    )
    return tag("span", inner, style)


def page(title: str, body: str, head: str = "") -> str:
    """Make a whole document. `head` is added to its head."""
    return f"""<!doctype html>
<html lang="en">
<meta charset="utf-8">
<meta name="viewport" content="width=device-width">
<title>{escape(title)}</title>
<style>
:root {{ color-scheme: light dark; }}
body {{ max-width: 1200px; margin: 24px auto; padding: 0 16px; font: 14px system-ui, sans-serif; }}
body {{ overflow-wrap: break-word; }}
</style>
{head}
<body>
{body}
</html>
"""
