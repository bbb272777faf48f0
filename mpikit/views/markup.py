"""HTML that needs no style sheet, so that it looks the same in a saved notebook.

Tints are translucent and text keeps the page's colour, which suits light and dark themes alike.
"""

import re
from html import escape

from mpikit.views.looks import THEMES

MONO = "font-family:var(--jp-code-font-family,monospace);font-size:13px"
QUIET = "opacity:.72"
RED, GREEN, BLUE, GREY = "221,56,48", "0,158,115", "0,114,178", "128,128,128"


def tag(name: str, inner: str = "", style: str = "") -> str:
    """An element around `inner`, which is HTML already."""
    return f'<{name} style="{style}">{inner}</{name}>' if style else f"<{name}>{inner}</{name}>"


def prose(text: str) -> str:
    """Text as HTML, with `backticks` as code."""
    return re.sub(r"`([^`]+)`", r"<code>\1</code>", escape(text))


def listing(text: str) -> str:
    """Source code or a traceback."""
    style = f"{MONO};margin:6px 0;padding:0;white-space:pre-wrap;background:none"
    return tag("pre", escape(text.rstrip()), style)


def card(inner: str, rgb: str) -> str:
    """A tinted box with a stripe down its left side."""
    style = (
        f"border-left:4px solid rgb({rgb});background-color:rgba({rgb},0.08);border-radius:4px;"
        "padding:8px 14px;margin:4px 0;line-height:1.5;max-width:920px;box-sizing:border-box"
    )
    return verbatim(tag("div", inner, style))


def verbatim(inner: str) -> str:
    """Keep MathJax from typesetting what lies between a program's dollar signs."""
    return f'<div class="mathjax_ignore tex2jax_ignore">{inner}</div>'


def cell(inner: str, style: str = "") -> str:
    return tag("td", inner, f"text-align:left;padding:2px 18px 2px 0;border:0;{style}")


def table(rows: list[str]) -> str:
    """A table of rows of cells, without the stripes that Jupyter gives a data frame."""
    body = "".join(tag("tr", row, "background:none") for row in rows)
    style = (
        "border-collapse:collapse;margin:6px 0;font-size:inherit;table-layout:auto;color:inherit"
    )
    return tag("table", body, style)


def caption(text: str) -> str:
    return text and tag("div", escape(text), f"font-size:12px;{QUIET}")


def tint(ink: int, opacity: float) -> str:
    """One of the picture's colours, thinned."""
    red, green, blue = bytes.fromhex(THEMES["light"].colours[ink][1:])
    return f"rgba({red},{green},{blue},{opacity:.2f})"


def tile(inner: str, ink: int) -> str:
    style = (
        "display:inline-block;min-width:20px;padding:1px 4px;text-align:center;"
        f"border:1px solid {tint(ink, 1)};background-color:{tint(ink, 0.28)}"
    )
    return tag("span", inner, style)


def numbered(source: str) -> str:
    lines = enumerate(source.rstrip().split("\n"), 1)
    return listing("\n".join(f"{number:4}  {line}" for number, line in lines))


def page(title: str, body: str, head: str = "") -> str:
    """A whole document. `body` and `head` are HTML already."""
    return f"""<!doctype html>
<html lang="en">
<meta charset="utf-8">
<meta name="viewport" content="width=device-width">
<title>{escape(title)}</title>
<style>
:root {{ color-scheme: light dark; }}
body {{ max-width: 1200px; margin: 24px auto; padding: 0 16px; font: 14px system-ui, sans-serif; }}
</style>
{head}
<body>
{body}
</html>
"""
