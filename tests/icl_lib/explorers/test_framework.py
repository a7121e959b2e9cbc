"""The definition and its two forms, on a toy explorer."""

import base64
import io
import json
import re
import subprocess
import sys

import matplotlib as mpl
import numpy as np
import pytest
from IPython.core.interactiveshell import InteractiveShell
from IPython.display import display
from PIL import Image

import icl_lib as icl
from booktools.project import ROOT
from icl_lib.explorers import (
    Axis,
    Choice,
    Explorer,
    Frame,
    Panel,
    Slider,
    level,
    line,
    link_choice,
    points,
)
from icl_lib.explorers.framework import twin
from icl_lib.explorers.framework.explorer import TWIN_VARIABLE
from icl_lib.explorers.framework.live import LivePanel
from icl_lib.explorers.framework.marks import readout_texts
from icl_lib.explorers.framework.panels import tick_labels
from icl_lib.explorers.framework.picture import Picture

PANEL = Panel(Axis("x", 0, 2), Axis("y", -4, 4))
WIDGET = "application/vnd.jupyter.widget-view+json"


def slope(sign, size):
    return Frame([line("slope", [0, 1], [0, sign * size / 3])], {"product": sign * size})


def toy(draw=slope, **changes):
    controls = {
        "sign": Choice("Sign", {"up": 1, "down": -1}),
        "size": Slider("Size", [1, 2, 3], start=2),
    }
    parts = {"title": "Toy", "description": "A line.", "controls": controls, "panels": [PANEL]}
    return Explorer(draw, **(parts | changes))


def fragile(sign, size):
    if size == 3:
        raise ArithmeticError("size <3> is too much")
    return slope(sign, size)


def test_importing_loads_no_plotting_or_widget_package():
    heavy = "{'matplotlib', 'ipywidgets', 'bokeh', 'IPython'} & set(sys.modules)"
    code = f"import sys, icl_lib.explorers as e; e.risk_curve().frame(); print({heavy})"
    result = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True)
    assert result.stdout == "set()\n", result.stderr


def test_a_missing_package_is_named_with_its_remedy(monkeypatch):
    monkeypatch.setitem(sys.modules, "ipywidgets", None)
    with pytest.raises(ModuleNotFoundError, match=r"needs ipywidgets; run `pip install"):
        toy().widget()


@pytest.fixture
def outputs(monkeypatch):
    """What a notebook would save of a cell: its outputs, as later updates have left them."""
    saved, shell = {}, InteractiveShell.instance()

    def publish(data, transient=None, **_):
        saved[(transient or {}).get("display_id", len(saved))] = data

    monkeypatch.setattr(shell.display_pub, "publish", publish)
    yield saved.values()
    InteractiveShell.clear_instance()


def test_a_notebook_gets_a_widget_after_one_call_of_the_function(outputs, monkeypatch):
    monkeypatch.delenv(TWIN_VARIABLE, raising=False)
    calls = []
    display(toy(lambda **settings: calls.append(settings) or slope(**settings)))
    assert [WIDGET in output for output in outputs] == [True, False]
    assert calls == [{"sign": 1, "size": 2}]


def test_the_saved_picture_is_the_last_one_shown(outputs):
    panel = LivePanel(toy(fragile, simulate=lambda **_: [points("simulated", 1, 1)]))
    panel.show()
    for act in (lambda: setattr(panel.inputs["size"], "index", 0), panel.button.click):
        before = list(outputs)
        act()
        _, still = outputs
        assert still != before[1]
        assert base64.b64encode(panel.image.value).decode() in still["text/html"]
        assert "To wake it" in still["text/html"]
    panel.inputs["size"].index = 2
    assert "<img" not in list(outputs)[1]["text/html"]


def test_the_build_gets_a_twin_and_no_widget(outputs, monkeypatch):
    monkeypatch.setenv(TWIN_VARIABLE, "1")
    display(toy())
    assert [set(output) for output in outputs] == [{"text/html", "text/plain"}]


@pytest.mark.parametrize("twins", ["", "1"])
def test_an_explorer_that_cannot_start_raises_in_its_cell(twins, monkeypatch):
    monkeypatch.setenv(TWIN_VARIABLE, twins)
    with pytest.raises(ZeroDivisionError):
        toy(lambda sign, size: 1 / 0)._ipython_display_()


def test_the_chart_grows_to_hold_a_simulated_marker_and_a_large_gap_is_explained(monkeypatch):
    marks = [points("near", 0.2, 1.05, limit=1), points("far", 0.5, 900, limit=300)]
    panel, drawn = LivePanel(toy(simulate=lambda **_: marks)), []
    monkeypatch.setattr(panel._picture, "png", lambda panels, _: drawn.append(panels[0].y) or b"")
    panel.button.click()
    assert drawn[0].high < 900 < drawn[1].high
    assert "miss it by +200% at 0.5. " in panel.note.value
    assert "off the chart" not in panel.readout.value
    panel.inputs["size"].index = 0
    assert (drawn[2], panel.note.value) == (drawn[0], "")


def test_markers_that_fixed_axes_cannot_hold_are_counted():
    panel = LivePanel(toy(lambda **_: Frame([points("cloud", [0.5, 0.5, 99], [1, 99, 1])])))
    assert "markers off the chart: <b>2</b>" in panel.readout.value


def test_an_exception_is_shown_in_the_panel_until_a_setting_works():
    panel = LivePanel(toy(fragile))
    panel.inputs["size"].index = 2
    assert "ArithmeticError:</b> size &lt;3&gt; is too much" in panel.error.value
    assert panel.error in panel.box.children
    assert (panel.image.layout.visibility, panel.readout.value) == ("hidden", "")
    panel.inputs["size"].index = 0
    assert (panel.error.value, panel.image.layout.visibility) == ("", "visible")
    assert "product: <b>1</b>" in panel.readout.value


def test_the_button_lays_fresh_points_over_the_current_setting():
    calls = []

    def simulate(sign, size, rng):
        calls.append((sign, size, rng.random()))
        yield points("simulated", 1, calls[-1][2], error=0.5)

    panel = LivePanel(toy(simulate=simulate))
    panel.inputs["size"].index = 0
    plain = bytes(panel.image.value)
    panel.button.click()
    panel.button.click()
    assert [call[:2] for call in calls] == [(1, 1), (1, 1)]
    assert calls[0] != calls[1]
    assert bytes(panel.image.value) != plain
    panel.inputs["size"].index = 1
    panel.inputs["size"].index = 0
    assert bytes(panel.image.value) == plain


def test_a_failed_simulation_is_shown_and_frees_the_button():
    panel = LivePanel(toy(simulate=lambda **_: icl.as_link("tahn")))
    panel.button.click()
    assert "is not known" in panel.error.value
    assert not panel.button.disabled


def test_there_is_no_button_without_a_simulation():
    panel = LivePanel(toy())
    assert panel.button not in panel.box.children


def test_the_picture_breaks_at_a_pole():
    def strokes(pole):
        png = Picture().png([PANEL], [line("", [0, 0.5, 1.5, 2], 1, pole=pole)])
        blue = (np.asarray(Image.open(io.BytesIO(png))) == (0x00, 0x72, 0xB2)).all(axis=2)
        return np.sum(np.diff(blue.any(axis=0).astype(int)) == 1)

    assert (strokes(None), strokes(1)) == (1, 2)


def test_the_picture_ignores_the_readers_style():
    marks = toy().frame().marks
    plain = Picture().png([PANEL], marks)
    with mpl.rc_context({"figure.facecolor": "black", "text.color": "white"}):
        assert Picture().png([PANEL], marks) == plain
        assert mpl.rcParams["figure.facecolor"] == "black"


def test_the_twin_holds_every_state_with_the_last_control_fastest():
    data = json.loads(twin.data(toy()))
    pool = data["pool"]
    ends = [pool[pool[state[-1]][2]][1] for state in data["states"]]
    assert ends == [0.33333, 0.66667, 1, -0.33333, -0.66667, -1]
    assert pool.count([0, 1]) == 1


def test_text_cannot_break_out_of_the_twin():
    text = '</script><b a="1">'
    controls = {"size": Choice(text, {text: 1, "b": 2}, start=1)}
    explorer = toy(
        lambda size: Frame([level(text, size)], {text: text}),
        title=text,
        description=text,
        controls=controls,
    )
    html = twin.html(explorer)
    assert html.count("</script>") == html.count("<script")
    assert "<b a" not in html
    assert [text, text] in json.loads(twin.data(explorer))["pool"]


def test_a_state_that_fails_is_named():
    with pytest.raises(ArithmeticError) as caught:
        twin.data(toy(fragile))
    assert caught.value.__notes__ == ["in Explorer('Toy') at {'sign': 1, 'size': 3}"]


def test_the_readers_link_joins_the_menu_and_a_named_one_is_not_repeated():
    def bump(g):
        return np.exp(-(g**2))

    assert link_choice(bump, ["sin"]).texts == ("sin g", "your link: bump")
    assert link_choice("relu", ["sin"]).texts == ("sin g", "ReLU")
    menu = link_choice("relu", ["sin", "relu"])
    assert (menu.texts, menu.start) == (("sin g", "ReLU"), 1)


def test_readouts_are_short():
    values = [0.1274149, -1e-17, -2.0, 20480, 123456.7, np.inf, np.int64(7), "text"]
    texts = [text for _, text in readout_texts(Frame([], dict(enumerate(values))))]
    assert texts == ["0.1274", "0", "−2", "20,480", "123,457", "∞", "7", "text"]


@pytest.mark.parametrize("log", [False, True])
def test_any_axis_gets_a_few_ticks_inside_it(log):
    random = np.random.default_rng(0)
    for low, stretch in 10 ** random.uniform((-6, -2), (6, 10), (300, 2)):
        axis = Axis("", low, low * (1 + stretch), log)
        ticks = tick_labels(axis)
        assert 2 <= len(set(ticks.values())) == len(ticks) <= 7
        assert axis.low <= min(ticks) < max(ticks) <= axis.high


def test_a_narrow_logarithmic_axis_gets_evenly_stepped_ticks():
    assert list(tick_labels(Axis("", 0.26, 0.61, log=True))) == [0.3, 0.4, 0.5, 0.6]


WIDE = Slider("Wide", range(50), start=0)


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: Slider("Size", [1, 2], start=3), r"start=3 is not a stop.*\(1, 2\)"),
        (lambda: Slider("Size", [1], start=1), "give it two or more"),
        (lambda: Slider("Size", [0.1, 0.11], start=0.1, form=".1f"), "each shown differently"),
        (lambda: Axis("risk", 0, 1, log=True), "positive ones if log=True"),
        (lambda: line("risk", [0, 1], [1, np.nan]), r"'risk' has y=\[1.0, nan\]"),
        (lambda: points("dots", 0, np.inf), r"'dots' has y=\[inf\]"),
        (lambda: line("risk", [0, 1], [1, 2, 3]), "do not broadcast"),
        (lambda: line("risk", 0, 0, colour="red"), "colour='red' is not known.*'teacher'"),
        (lambda: line("risk", 0, 0, dash="--"), "dash='--' is not known.*'dashed'"),
        (lambda: readout_texts(Frame([], {"floor": np.nan})), "'floor' is NaN"),
        (lambda: toy().frame(sise=1), "control='sise' is not known.*'size'"),
        (lambda: toy(controls={"size": [1, 2]}), "get one from Slider or Choice"),
        (lambda: toy(lambda **_: [1]).frame(), "not of type Frame"),
        (lambda: toy(lambda **_: Frame([level("a", 0, panel=1)])).widget(), "has panel=1"),
        (lambda: twin.data(toy(controls={"sign": WIDE, "size": WIDE})), "2,500 states"),
        (lambda: twin.data(toy(panels=lambda sign: [PANEL] * (2 + sign))), "change their number"),
    ],
)
def test_a_mistake_is_named(call, message):
    with pytest.raises((TypeError, ValueError), match=message):
        call()


def test_the_example_in_the_manual_works_in_both_forms():
    manual = (ROOT / "docs" / "explorers.md").read_text("utf-8")
    scope = {}
    for block in re.findall(r"```python\n(.*?)```", manual, re.DOTALL):
        exec(block, scope)
    explorer = scope["longer_context"]()
    assert "0.1274" in LivePanel(explorer).readout.value
    assert len(json.loads(twin.data(explorer))["states"]) == 6
