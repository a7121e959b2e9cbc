"""Pictures with controls, which work both in a notebook and on the built site.

End a cell with a call such as ``explorers.risk_curve()``. Most take `link`, the link to start at:
a name, or your own function. Showing one needs the ``notebook`` extra, for Matplotlib and
ipywidgets. `Chart` draws an experiment as it runs. `Explorer` and the rest are for your own.
"""

from icl_lib.explorers.framework import Axis, Choice, Explorer, Panel, Slider, link_choice
from icl_lib.explorers.framework.chart import Chart
from icl_lib.explorers.framework.marks import Frame, Mark, area, bars, level, line, points, upright
from icl_lib.explorers.gallery.attention_vote import attention_vote
from icl_lib.explorers.gallery.context_correlation import context_correlation
from icl_lib.explorers.gallery.diversity_transition import diversity_transition
from icl_lib.explorers.gallery.finite_gap import finite_gap
from icl_lib.explorers.gallery.hermite_sums import hermite_sums
from icl_lib.explorers.gallery.input_spectrum import input_spectrum
from icl_lib.explorers.gallery.learner_ladder import learner_ladder
from icl_lib.explorers.gallery.link_floor import link_floor
from icl_lib.explorers.gallery.readout_gain import readout_gain
from icl_lib.explorers.gallery.ridge_tuning import ridge_tuning
from icl_lib.explorers.gallery.risk_curve import risk_curve
from icl_lib.explorers.gallery.task_norms import task_norms
from icl_lib.explorers.gallery.three_ratios import three_ratios
from icl_lib.explorers.gallery.vanishing_signal import vanishing_signal

__all__ = [
    "Axis",
    "Chart",
    "Choice",
    "Explorer",
    "Frame",
    "Mark",
    "Panel",
    "Slider",
    "area",
    "attention_vote",
    "bars",
    "context_correlation",
    "diversity_transition",
    "finite_gap",
    "hermite_sums",
    "input_spectrum",
    "learner_ladder",
    "level",
    "line",
    "link_choice",
    "link_floor",
    "points",
    "readout_gain",
    "ridge_tuning",
    "risk_curve",
    "task_norms",
    "three_ratios",
    "upright",
    "vanishing_signal",
]
