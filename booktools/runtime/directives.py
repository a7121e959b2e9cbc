"""Places in a page where the reader runs Python: experiments, code boxes and the workbench."""

import json
from html import escape
from typing import Any

from docutils import nodes
from sphinx.application import Sphinx
from sphinx.util.docutils import SphinxDirective

from booktools.runtime.guest import workbench
from booktools.site.assets import load_with
from booktools.site.maths import typeset
from icl_lib.explorers.framework.twin import control_html

_STATUS = '<p class="python-status needs-script" role="status"></p>'
_STOP = '<button type="button" name="stop" hidden>Stop</button>'


def html(text: str) -> nodes.raw:
    return nodes.raw("", text, format="html")


def as_script(value: Any) -> str:
    """Data for the script of the element that holds it."""
    text = json.dumps(value, ensure_ascii=False, separators=(",", ":")).replace("<", r"\u003c")
    return f'<script type="application/json">{text}</script>'


def code_box(code: str, name: str, *, setup: str = "", token: str | None = None) -> nodes.Element:
    """Code that becomes an editor. With a `token` from `Variant.token`, it can be checked too."""
    check = '<button type="button" name="check" class="main" hidden>Check</button>' * bool(token)
    controls = (
        '<div class="buttons needs-script">'
        '<button type="button" name="edit">Edit and run</button>'
        f'<button type="button" name="run" hidden>Run</button>{check}{_STOP}'
        '<button type="button" name="reset" hidden>Start again</button></div>'
        f'{_STATUS}<div class="outcome" aria-live="polite"></div>'
    )
    return nodes.container(
        "",
        nodes.literal_block(code, code, language="python"),
        html(controls + as_script({"name": name, "code": code, "setup": setup, "token": token})),
        classes=["code-box", "uses-python"],
    )


class _CodeBox(SphinxDirective):
    required_arguments = 1  # the name under which the browser keeps the reader's version
    has_content = True

    def run(self) -> list[nodes.Node]:
        return [code_box("\n".join(self.content), self.arguments[0])]


class _Workbench(SphinxDirective):
    def run(self) -> list[nodes.Node]:
        settings = {name: c.texts[c.start] for name, c in workbench.CONTROLS.items()}
        start = workbench.scene(workbench.FIRST_FORMULA, settings)
        reading = typeset(start["tex"], display=False)
        controls = "".join(control_html(*item) for item in workbench.CONTROLS.items())
        text = f"""
<form class="icl-explorer" aria-label="Your link" novalidate hidden>
<label class="icl-explorer-title" for="formula">Your link, f(g) =</label>
<input id="formula" name="f" type="text" value="{escape(workbench.FIRST_FORMULA)}"
 autocomplete="off" autocapitalize="off" autocorrect="off" spellcheck="false" enterkeyhint="go">
<div class="reading scroller" translate="no"><span class="math">{reading}</span></div>
<div class="buttons"><button name="draw" class="main">Draw</button>
<button type="button" name="shape">Shape it by hand</button></div>{_STATUS}
<div class="workbench-picture"><div class="icl-explorer-chart" role="img" aria-label="Three
 panels: the link with its best line, its energy in each Hermite mode, and its risk against the
 number of prompts, with the floor and any simulated runs."></div></div>
<div class="buttons"><button type="button" name="pretrain" class="main">Pretrain</button>{_STOP}
<span class="runs" role="status"></span></div>
<div class="icl-explorer-controls">{controls}</div>
<dl class="icl-explorer-readout"></dl>{as_script(start)}</form>
<script>book.startWorkbench(document.currentScript.previousElementSibling)</script>
<noscript><p>This needs JavaScript.</p></noscript>"""
        return [nodes.container("", html(text), classes=["workbench", "uses-python"])]


def _open_experiments(app: Sphinx, doctree: nodes.document) -> None:
    """The code of a cell tagged ``experiment`` becomes a code box, above the cell's output."""
    cells = [c for c in doctree.findall(nodes.container) if "tag_experiment" in c["classes"]]
    for number, cell in enumerate(cells, 1):
        source = next(cell.findall(nodes.literal_block))
        source.parent.replace(source, code_box(source.astext(), f"{app.env.docname} {number}"))


def setup(app: Sphinx) -> None:
    app.add_directive("code-box", _CodeBox)
    app.add_directive("link-workbench", _Workbench)
    app.connect("doctree-read", _open_experiments)
    load_with(app, "workbench", "handles.js", "workbench.js", priority=140)
