"""Measure how long explorers take to redraw, on the built site and as live panels."""

import argparse
import statistics
import sys
import time
from collections.abc import Iterator, Sequence
from pathlib import Path

from booktools.project import ROOT
from booktools.site import chromium
from icl_lib import explorers
from icl_lib.explorers.framework.live import LivePanel

TARGET_MS = 50
_SWEEPS = 3

# From the input event until the chart is painted, which includes the wait for a frame.
_SWEEP_TWIN = """async (root, sweeps) => {
    const times = [];
    root.scrollIntoView({behavior: "instant"});
    for (const input of root.querySelectorAll("input, select")) {
        const stops = input.options?.length ?? Number(input.max) + 1;
        for (let move = 0; move < sweeps * stops; move++) {
            await new Promise(resolve => setTimeout(resolve, 40));
            const start = performance.now();
            input.value = (Number(input.value) + 1) % stops;
            input.dispatchEvent(new Event("input", {bubbles: true}));
            await new Promise(resolve => requestAnimationFrame(() => setTimeout(resolve)));
            times.push(performance.now() - start);
        }
    }
    return times;
}"""


def library_explorers() -> dict[str, explorers.Explorer]:
    """Every explorer that `icl_lib.explorers` offers, by name."""
    members = {name: getattr(explorers, name) for name in explorers.__all__}
    return {
        name: member()
        for name, member in members.items()
        if member.__annotations__.get("return") is explorers.Explorer
    }


def time_twins(site: Path) -> Iterator[tuple[str, list[float]]]:
    """Milliseconds for each move of each control, for each twin of the site."""
    with chromium.launch() as browser:
        page = browser.new_page()
        for html in sorted(site.glob("book/*.html")):
            if '<div class="icl-explorer"' in html.read_text("utf-8"):
                chromium.visit(page, html.resolve().as_uri())
                for number, root in enumerate(page.locator(".icl-explorer").all(), 1):
                    yield f"{html.stem} {number}", root.evaluate(_SWEEP_TWIN, _SWEEPS)


def time_live_panels() -> Iterator[tuple[str, list[float]]]:
    """Milliseconds in the kernel for each move of each slider: the function and the picture."""
    for name, explorer in library_explorers().items():
        panel, times = LivePanel(explorer), []
        for key, widget in panel.inputs.items():
            if isinstance(explorer.controls[key], explorers.Slider):
                for _ in range(_SWEEPS * len(widget.options)):
                    start = time.perf_counter()
                    widget.index = (widget.index + 1) % len(widget.options)
                    times.append(1000 * (time.perf_counter() - start))
        yield name, times


def _report(title: str, timings: Iterator[tuple[str, Sequence[float]]]) -> list[float]:
    print(f"{title:<28}{'median':>8}{'95%':>8}{'worst':>8}")
    tails = []
    for name, times in timings:
        if times:
            tails.append(statistics.quantiles(times, n=20, method="inclusive")[-1])
            print(f"{name:<28}{statistics.median(times):8.1f}{tails[-1]:8.1f}{max(times):8.1f}")
    return tails


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m benchmarks.explorers", description=__doc__)
    parser.add_argument("--site", type=Path, default=ROOT / "_build" / "html")
    site = parser.parse_args().site
    if not (site / "index.html").exists():
        parser.error(f"--site={site} holds no site; run `make book` first.")
    if problem := chromium.why_unavailable():
        parser.error(problem)
    tails = _report("On the site (ms)", time_twins(site))
    print()
    _report("In a kernel (ms)", time_live_panels())
    if not tails:
        sys.exit(f"No page of {site} has an explorer.")
    if max(tails) >= TARGET_MS:
        sys.exit(
            f"Some explorer of the site needs {TARGET_MS} ms or more for one redraw in twenty."
        )


if __name__ == "__main__":
    main()
