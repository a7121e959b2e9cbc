"""A definition that shows itself. Matplotlib and ipywidgets load only when it does."""

import os
from importlib.util import find_spec
from typing import Any

from icl_lib.explorers.framework.definition import Definition

# The site's build sets this for its kernels. Nowhere else is every state computed.
TWIN_VARIABLE = "ICL_EXPLORER_TWINS"


class Explorer(Definition):
    """A function and its controls. It shows itself when it ends a cell.

    In a notebook it is a panel of widgets that calls the function. In the built site it is a twin
    that holds what the function gave for every state of the controls.

    Attributes:
        draw: Takes one keyword for each control, and returns a `Frame`. The same arguments must
            give the same frame, so seed any random draws inside it.
        title: A few words.
        description: What the picture shows, for a reader who cannot see it.
        controls: A `Slider` or `Choice` for each keyword of `draw`.
        panels: The axes; or a function that returns them, given one keyword for each `Choice`.
            It gets no slider's value, so the axes hold still while a slider moves.
        simulate: Takes the keywords of `draw` and a generator `rng`, and yields marks to lay over
            the picture. With it, the panel in a notebook has a button.
    """

    settings, frame = Definition.settings, Definition.frame  # so that the API page lists them

    def widget(self) -> Any:
        """A new live panel, as an ``ipywidgets.VBox``."""
        return self._live_panel().box

    def _live_panel(self) -> Any:
        for package in ("matplotlib", "ipywidgets"):
            if find_spec(package) is None:
                raise ModuleNotFoundError(
                    f"showing an explorer needs {package}; "
                    "run `pip install matplotlib ipywidgets`.",
                    name=package,
                )
        from icl_lib.explorers.framework.live import LivePanel

        return LivePanel(self)

    def _ipython_display_(self) -> None:
        if os.environ.get(TWIN_VARIABLE):
            from IPython.display import display

            from icl_lib.explorers.framework.twin import html

            display({"text/html": html(self), "text/plain": repr(self)}, raw=True)
        else:
            self._live_panel().show()
