"""Partial sums of the Hermite series, against the Taylor polynomial of the same degree."""

from contextlib import suppress

import numpy as np
from numpy.polynomial import Polynomial

from icl_lib.explorers.framework import Axis, Explorer, Panel, Slider, link_choice
from icl_lib.explorers.framework.marks import Frame, bars, line, upright
from icl_lib.explorers.gallery._shared import INDEX, link_panel
from icl_lib.hermite import hermite_coefficients, hermite_polynomials, link_energies
from icl_lib.links import NAMED_LINKS, Link, LinkLike, is_named

_MODES = np.arange(10)


def _taylor(link: Link, degree: int) -> Polynomial | str:
    """The Taylor polynomial, or why there is none. It comes from Cauchy's integral formula."""
    circle = np.exp(2j * np.pi * np.arange(128) / 128)  # it lies inside the poles of tanh
    if is_named(link):
        with suppress(TypeError):  # the function takes no complex numbers
            series = np.fft.fft(NAMED_LINKS[link.name][0](circle)).real / 128
            near_zero = INDEX / 6
            if not np.allclose(Polynomial(series)(near_zero), link(near_zero)):
                return "no series"
            return Polynomial(series[: degree + 1].round(14))
    return "not computed"


def _draw(link: Link, degree: int) -> Frame:
    a, energies = hermite_coefficients(link, _MODES[-1]), link_energies(link)
    kept, shares = a[: degree + 1], (a**2 / (energies.total or 1)).round(12)
    partial_sum = kept @ hermite_polynomials(INDEX, degree)
    tail = max(energies.total - float(kept @ kept), 0.0)
    marks = [
        line("link f", INDEX, link(INDEX)),
        line("Hermite sum", INDEX, partial_sum, colour=1, dash="dashed"),
    ]
    if isinstance(taylor := _taylor(link, degree), str):
        taylor_error: float | str = taylor
    else:
        marks += [line("Taylor polynomial", INDEX, taylor(INDEX), colour="wrong", dash="dotted")]
        # In the Hermite basis the error is a sum of squares; the tail beyond is the same for both.
        taylor_error = tail + float(np.sum((hermite_coefficients(taylor, degree) - kept) ** 2))
    marks += [
        bars("signal a₁²", 1, shares[1], colour="signal", panel=1),
        bars(
            "residual modes", np.delete(_MODES, 1), np.delete(shares, 1), colour="residual", panel=1
        ),
        upright("end of the sum", degree + 0.5, panel=1),
    ]
    return Frame(
        marks,
        {
            "Hermite's error (MSE)": tail,
            "Taylor's error (MSE)": taylor_error,
            "signal energy a₁²": energies.signal,
            "residual energy": energies.residual,
        },
    )


def _panels(link: Link) -> list[Panel]:
    modes = Axis("mode m", -0.6, 9.6, ticks=_MODES.tolist())
    return [
        link_panel(link, 250),
        Panel(modes, Axis("energy share", 0, 1.05, ticks=(0, 0.5, 1)), 170),
    ]


def hermite_sums(link: LinkLike = "sin") -> Explorer:
    """A link with its Hermite sum and its Taylor polynomial, above the energy of each mode.

    A function of your own is shown without its Taylor polynomial.
    """
    return Explorer(
        _draw,
        title="Hermite against Taylor",
        description="Above, the link with its Hermite partial sum and its Taylor polynomial of the "
        "same degree. Below, bars give the share of the link's energy in each Hermite mode.",
        controls={
            "link": link_choice(link, ("sin", "tanh", "quadratic", "cubic", "relu", "sign", "abs")),
            "degree": Slider("Degree J", _MODES.tolist(), start=1),
        },
        panels=_panels,
    )
