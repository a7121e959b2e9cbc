"""KaTeX typesets each formula during the build. Without npm, MathJax does it in the browser."""

import html
import json
import re
import subprocess
from functools import cache
from pathlib import Path

from booktools.site import npm

_GATHERED = re.compile(r"\s*\\begin\{gathered\}(.*)\\end\{gathered\}\s*", re.DOTALL)


@cache
def _katex() -> subprocess.Popen[str]:
    """A Node.js process that typesets formulas. It ends when this process closes its input."""
    script = Path(__file__).with_name("typeset.mjs")
    pipe = subprocess.PIPE
    return subprocess.Popen(["node", script], stdin=pipe, stdout=pipe, encoding="utf-8")


def _flowing(rows: str) -> str:
    """Rows that share a line where the page is wide enough. Braces forbid any other break."""
    parts = [row.strip() for row in rows.split(r"\\")]
    return r"\allowbreak".join("{{}" + row + r"\quad" * row.endswith(",") + "}" for row in parts)


@cache
def typeset(tex: str, *, display: bool) -> str:
    """The HTML of a formula. Raises ValueError if KaTeX cannot read it."""
    if display and r"\\" in tex and not tex.lstrip().startswith(r"\begin"):
        tex = rf"\begin{{split}}{tex}\end{{split}}"  # as Sphinx does
    if npm.modules() is None:
        return html.escape(rf"\[{tex}\]" if display else rf"\({tex}\)")
    if (rows := _GATHERED.fullmatch(tex)) and r"\begin" not in rows[1]:
        tex = _flowing(rows[1])
    katex = _katex()
    assert katex.stdin
    assert katex.stdout
    print(json.dumps([tex, display]), file=katex.stdin, flush=True)
    answer = json.loads(katex.stdout.readline())
    if "error" in answer:
        raise ValueError(answer["error"])
    return answer["html"]
