"""Find free space beside a curve, and write its name there."""

from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.backends.backend_agg import RendererAgg
from matplotlib.colors import same_color, to_rgb
from matplotlib.container import ErrorbarContainer
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.text import Annotation
from scipy.spatial import KDTree

from icl_lib._checks import Array

TAG = "_curve label"  # with the underscore, legends ignore what bears it
_GAP = 5  # points from a curve to its name
_SIDES = ((0, 1), (0, -1), (1, 0), (-1, 0), (1, 1), (-1, -1), (1, -1), (-1, 1))


def ink(fig: Figure) -> Array:
    """Which pixels are darker than a grid line or a pale band, indexed by x and then y."""
    width, height = map(int, fig.bbox.size)
    renderer: Any = RendererAgg(width, height, fig.dpi)  # type: ignore[no-untyped-call]
    fig.draw(renderer)
    return np.asarray(renderer.buffer_rgba())[::-1, :, :3].min(axis=2).T < 180


def _trace(line: Line2D) -> Array:
    """The pixels that a line runs through, or those of its markers."""
    path = line.get_transform().transform_path(line.get_path())
    if line.get_linestyle() != "None":
        path = path.interpolated(max(1, 80 // max(1, len(path))))
    points = np.asarray(path.vertices)
    return points[np.isfinite(points).all(axis=1)]


def place(ax: Axes, handle: Any, name: str, taken: Array) -> Annotation | None:
    """Write the name where it covers nothing and is clearly nearest to its own curve, if any."""
    line = handle.lines[0] if isinstance(handle, ErrorbarContainer) else handle
    if not isinstance(line, Line2D):
        return None
    # An unnamed line of the same colour is the theory, or the error bars, of these markers.
    unnamed = [other for other in ax.lines if str(other.get_label()).startswith("_")]
    kin = [other for other in unnamed if same_color(other.get_color(), line.get_color())]
    traces = [_trace(line), *(_trace(other) for other in kin if other.get_linestyle() == "-")]
    own = [point for point in np.vstack(traces) if ax.bbox.contains(*point)]
    rivals = [_trace(other) for other in ax.lines if other not in [line, *kin]]
    nearest_rival = KDTree(np.vstack([[-1e6, -1e6], *rivals]))
    darker = tuple(0.85 * part for part in to_rgb(line.get_color()))
    text = ax.annotate(name, (0, 0), color=darker, ha="center", va="center", in_layout=False)
    text.set(annotation_clip=False, label=TAG)
    half, gap = np.divide(text.get_window_extent().size, 2), _GAP * ax.figure.dpi / 72
    outline = half * np.mgrid[-1:1:9j, -1:1:3j].reshape(2, -1).T
    best, best_score = None, 0.0
    for point in own[:: max(1, len(own) // 40)]:
        for side in np.array(_SIDES):
            centre = point + side * (half + gap / np.hypot(*side))
            low, high = (centre - half - 3).astype(int), (centre + half + 3).astype(int)
            area = np.s_[low[0] : high[0], low[1] : high[1]]
            if not (ax.bbox.contains(*low) and ax.bbox.contains(*high)) or taken[area].any():
                continue
            clearance = nearest_rival.query(centre + outline)[0].min()
            distinct = nearest_rival.query(point)[0] > gap and clearance > gap
            # Four gaps from other curves is far enough. Among such places, prefer the rightmost.
            score = distinct * (min(clearance / gap, 4) + centre[0] / ax.bbox.x1)
            if score > best_score:
                best, best_score = (centre, area), score
    if best is None:
        text.remove()
        return None
    taken[best[1]] = True
    text.set_position(tuple(ax.transData.inverted().transform(best[0])))
    return text
