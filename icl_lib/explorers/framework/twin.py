"""The form of an explorer on the built site: HTML that holds every state of its function.

The script in ``booktools/explorers/static`` only looks states up and draws them.
"""

import base64
import itertools
import json
import math
from html import escape
from typing import Any

from icl_lib.explorers.framework.controls import Control, Slider
from icl_lib.explorers.framework.definition import Definition, scene, scene_json
from icl_lib.explorers.framework.marks import readout_texts
from icl_lib.explorers.framework.picture import WIDTH, Picture

DIGITS = 5  # of each drawn value: far finer than a pixel
MOST_STATES = 2000


def data(explorer: Definition) -> str:
    """JSON with the `states`, last control fastest, as positions in a `pool` of values."""
    stops = [control.values for control in explorer.controls.values()]
    if (count := math.prod(map(len, stops))) > MOST_STATES:
        raise ValueError(
            f"the controls of {explorer!r} have {count:,} states, and a page holds at most "
            f"{MOST_STATES:,}; give them fewer stops."
        )
    pool: dict[str, int] = {}

    def store(value: Any) -> int:
        """Each distinct value is kept once, since most curves recur in many states."""
        text = json.dumps(value, ensure_ascii=False, separators=(",", ":"))
        return pool.setdefault(text, len(pool))

    def store_each(values: Any) -> int:
        return store([store(value) for value in values])

    states, shapes = [], set()
    for values in itertools.product(*stops):
        settings = dict(zip(explorer.controls, values, strict=True))
        try:
            panels, frame = scene(explorer, settings)
            shown = scene_json(panels, frame, DIGITS)
        except Exception as error:
            error.add_note(f"in {explorer!r} at {settings}")
            raise
        parts = store(shown["panels"]), store_each(shown["readout"]), store_each(shown["legend"])
        states.append([*parts, *(store_each(mark.values()) for mark in shown["marks"])])
        shapes.add(tuple((panel.height, panel.x.log, panel.y.log) for panel in panels))
    if len(shapes) > 1:
        raise ValueError(
            f"the panels of {explorer!r} change their number, height or scale with a menu; let "
            "only their limits, ticks and labels change."
        )
    table = json.dumps(states, separators=(",", ":"))
    # A "<" could end the script element that holds this.
    return f'{{"states":{table},"pool":[{",".join(pool)}]}}'.replace("<", r"\u003c")


def control_html(name: str, control: Control) -> str:
    label, shown = escape(control.label), escape(control.texts[control.start])
    common = f'autocomplete="off" data-texts="{escape(json.dumps(control.texts))}"'
    if isinstance(control, Slider):
        # Space for every value, or the label could rewrap and move the slider in mid-drag.
        values = "&#10;".join(map(escape, control.texts))
        return (
            f'<label><span>{label}</span><b aria-hidden="true" data-values="{values}">'
            f"{shown}</b>"
            f'<input type="range" name="{escape(name)}" min="0" max="{len(control.texts) - 1}" '
            f'value="{control.start}" aria-valuetext="{shown}" {common}></label>'
        )
    options = "".join(
        f'<option value="{at}"{" selected" * (at == control.start)}>{escape(text)}</option>'
        for at, text in enumerate(control.texts)
    )
    menu = f'<select name="{escape(name)}" {common}>{options}</select>'
    return f"<label><span>{label}</span>{menu}</label>"


def html(explorer: Definition) -> str:
    """The twin. Until its script has run, and in print, only the still picture shows."""
    panels, frame = scene(explorer, explorer.settings())
    png = base64.b64encode(Picture().png(panels, frame.marks)).decode()
    title, description = escape(explorer.title), escape(explorer.description)
    starts = [(c.label, c.texts[c.start]) for c in explorer.controls.values()]
    caption = "; ".join(f"{name}: {text}" for name, text in starts + readout_texts(frame))
    controls = "".join(itertools.starmap(control_html, explorer.controls.items()))
    return (
        f'<div class="icl-explorer" role="group" aria-label="Explorer: {title}">'
        f'<p class="icl-explorer-title">{title}</p>'
        '<div class="icl-explorer-active" hidden>'
        f'<div class="icl-explorer-controls">{controls}</div>'
        f'<div class="icl-explorer-chart" role="img" aria-label="{description}"></div>'
        '<dl class="icl-explorer-readout" aria-live="polite" aria-atomic="true"></dl></div>'
        f'<div class="icl-explorer-still"><img src="data:image/png;base64,{png}" '
        f'alt="{description}" width="{WIDTH}"><p>{escape(caption)}.</p></div>'
        f'<script type="application/json">{data(explorer)}</script>'
        # At once, before the text below exists and could be pushed down.
        "<script>window.book?.startExplorer?.(document.currentScript.parentElement)</script></div>"
    )
