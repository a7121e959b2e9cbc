"""A rehearsal of Binder without Docker: its configuration, its steps, and a reader's first visit.

It installs packages into a fresh environment, so it needs the package index.
"""

import json
import os
import re
import secrets
import shutil
import subprocess
import sys
import time
import venv
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from urllib.parse import parse_qs, urlsplit

import nbformat
import pytest
from packaging.utils import canonicalize_name
from playwright.sync_api import expect

from booktools.notebooks.buttons import binder_url
from booktools.site.repository import Repository

ROOT = Path(__file__).resolve().parents[2]
CHAPTER = "hermite.ipynb"  # quick to run, and it has an explorer
PATIENCE = 300  # seconds; generous, for a busy machine
LAB_OPTIONS = [
    "--no-browser",
    "--allow-root",
    "--ServerApp.ip=127.0.0.1",
    "--ServerApp.port=0",
    "--LabApp.news_url=None",
    "--LabApp.check_for_updates_class=jupyterlab.NeverCheckForUpdate",
    "--LabApp.extension_manager=readonly",
]
LAB_SETTINGS = {
    "@jupyterlab/apputils-extension:notification": {"fetchNews": "false", "checkForUpdates": False},
    # Otherwise only the cells on screen exist in the page.
    "@jupyterlab/notebook-extension:tracker": {"windowingMode": "none"},
}

pytestmark = pytest.mark.skipif(sys.platform == "win32", reason="Binder's steps need bash.")


def run(command, **options):
    done = subprocess.run(command, capture_output=True, text=True, **options)
    assert done.returncode == 0, f"{command}\n{done.stdout[-3000:]}\n{done.stderr[-3000:]}"
    return done.stdout


@pytest.fixture(scope="module")
def checkout(tmp_path_factory):
    """A copy of the working tree, without what git ignores."""
    if not (ROOT / ".git").exists():
        pytest.skip("The rehearsal copies a git checkout, and this is not one.")
    copy = tmp_path_factory.mktemp("checkout")
    files = run(["git", "ls-files", "-z", "--cached", "--others", "--exclude-standard"], cwd=ROOT)
    for name in files.split("\0"):
        if (ROOT / name).is_file():
            (copy / name).parent.mkdir(parents=True, exist_ok=True)
            shutil.copy(ROOT / name, copy / name)
    return copy


@pytest.fixture(scope="module")
def dockerfile(checkout):
    user = ["--user-id=1000", "--user-name=jovyan"]
    return run([sys.executable, "-m", "repo2docker", "--no-build", *user, checkout])


def after_copying(dockerfile):
    return dockerfile.partition(" src/ ${REPO_DIR}/")[2]


def test_repo2docker_reads_the_configuration(dockerfile):
    assert "py-3.11-linux" in dockerfile.replace("-2d", "-").replace("-2e", ".")  # an escaped path
    # The pins and the library are in the checkout, so pip must run after it is copied.
    steps = after_copying(dockerfile)
    assert steps.index('-r "binder/requirements.txt"') < steps.index("RUN ./binder/postBuild")
    assert re.search(r'R2D_ENTRYPOINT=".*binder/start"', steps)


@dataclass
class Image:
    """Stands for the built image: the checkout, and a new Python environment."""

    checkout: Path
    prefix: Path
    variables: dict


@pytest.fixture(scope="module")
def image(browser, checkout, dockerfile, tmp_path_factory):
    folder = tmp_path_factory.mktemp("image")
    prefix = folder / "environment"
    # The pip that comes with Python 3.11 takes twice as long as a recent one.
    venv.create(prefix, with_pip=True, upgrade_deps=True, symlinks=True)
    inherited = ("PYTHON", "JUPYTER", "VIRTUAL_ENV", "MPL", "OMP_", "OPENBLAS_")
    variables = {name: v for name, v in os.environ.items() if not name.startswith(inherited)} | {
        "PATH": f"{prefix / 'bin'}{os.pathsep}{os.environ['PATH']}",
        "KERNEL_PYTHON_PREFIX": str(prefix),
        "REPO_DIR": str(checkout),
        "PIP_COMPILE": "0",  # saves a minute, and changes nothing else
        "JUPYTER_CONFIG_DIR": str(folder / "config"),
        "JUPYTER_DATA_DIR": str(folder / "data"),
        "JUPYTER_RUNTIME_DIR": str(folder / "runtime"),
        "IPYTHONDIR": str(folder / "ipython"),
    }
    for step in re.findall(r"^RUN (.+)", after_copying(dockerfile), re.MULTILINE):
        run(["bash", "-c", step], cwd=checkout, env=variables)
    yield Image(checkout, prefix, variables)
    shutil.rmtree(prefix)


def test_every_package_is_pinned_as_in_ci(image):
    tested = (ROOT / "requirements-dev.txt").read_text("utf-8")
    pins = re.findall(r"^([\w.-]+)==([^\s;]+)", tested, re.MULTILINE)
    listing = run([image.prefix / "bin" / "pip", "list", "--format=json"], env=image.variables)
    installed = {(canonicalize_name(p["name"]), p["version"]) for p in json.loads(listing)}
    unpinned = installed - {(canonicalize_name(name), version) for name, version in pins}
    assert {name for name, _ in unpinned} <= {"pip", "setuptools", "icl-lib"}


@contextmanager
def jupyterlab(image):
    """Start the server as Binder does, through `binder/start`; give its address and token."""
    settings = image.prefix / "share" / "jupyter" / "lab" / "settings"
    settings.mkdir(parents=True, exist_ok=True)
    (settings / "overrides.json").write_text(json.dumps(LAB_SETTINGS))
    disabled = {"disabledExtensions": {"@jupyterlab/extensionmanager-extension": True}}
    (settings / "page_config.json").write_text(json.dumps(disabled))
    token, log = secrets.token_hex(), image.prefix.parent / "server.log"
    with log.open("w") as output:
        server = subprocess.Popen(
            ["binder/start", "jupyter-lab", *LAB_OPTIONS],
            cwd=image.checkout,
            env=image.variables | {"JUPYTER_TOKEN": token},
            stdout=output,
            stderr=output,
        )
    try:
        deadline = time.monotonic() + PATIENCE
        while not (address := re.search(r"http://127\.0\.0\.1:[1-9]\d*/", log.read_text())):
            assert server.poll() is None, log.read_text()
            assert time.monotonic() < deadline, log.read_text()
            time.sleep(0.2)
        yield address[0], token
    finally:
        server.terminate()  # it shuts its kernels down first
        try:
            server.wait(60)
        finally:
            server.kill()


@pytest.fixture(scope="module")
def lab(image):
    with jupyterlab(image) as address_and_token:
        yield address_and_token


@pytest.fixture
def open_in_lab(browser, lab):
    address, token = lab
    page = browser.new_page(viewport={"width": 1280, "height": 900})
    page.set_default_timeout(1000 * PATIENCE)
    outside = []

    def stop(route):
        outside.append(route.request.url)
        route.abort()

    def open_(path):
        page.goto(f"{address}{path}?token={token}&reset")
        return page

    page.route(lambda url: not url.startswith(address), stop)
    yield open_
    page.close()
    assert outside == []


def wait_for_kernel(page):
    page.locator("#jp-main-statusbar").get_by_text("(ipykernel) | Idle").wait_for()


def run_all(page):
    wait_for_kernel(page)  # JupyterLab drops cells that are run before the kernel has started
    page.get_by_role("menuitem", name="Run", exact=True).click()
    page.locator(".lm-Menu").get_by_text("Run All Cells", exact=True).click()


def test_launch_run_all_and_move_a_slider(image, open_in_lab):
    link = binder_url(Repository("https://github.com/owner/name", "main"), CHAPTER)
    (path,) = parse_qs(urlsplit(link).query)["urlpath"]
    cells = nbformat.read(image.checkout / path.removeprefix("lab/tree/"), 4).cells
    code = [cell for cell in cells if cell.cell_type == "code"]
    page, wait = open_in_lab(path), {"timeout": 1000 * PATIENCE}

    run_all(page)
    # A folded cell shows no count, so wait for the last open one, and then for the kernel.
    count = max(n for n, cell in enumerate(code, 1) if "jupyter" not in cell.metadata)
    finished = page.locator(".jp-InputPrompt", has_text=f"[{count}]")
    error = "[data-mime-type$=stderr]"
    expect(finished.or_(page.locator(error)).first).to_be_attached(**wait)
    wait_for_kernel(page)
    assert page.locator(error).all_inner_texts() == []

    figures = sum(
        cell.source.startswith("# Draw Figure") or "Chart(" in cell.source for cell in code
    )
    expect(page.locator(".jp-RenderedImage img")).to_have_count(figures, **wait)
    folded = sum("jupyter" in cell.metadata for cell in code)
    expect(page.locator(".jp-CodeCell .jp-InputPlaceholder")).to_have_count(folded)

    explorer = page.locator(".icl-explorer-live").first
    plot, broken = explorer.locator("img.widget-image"), ".jupyter-widgets-error-widget"
    expect(plot.or_(explorer.locator(broken)).first).to_be_attached(**wait)
    assert page.locator(broken).count() == 0, "JupyterLab could not draw a widget"
    plot.scroll_into_view_if_needed()
    expect(plot).not_to_have_js_property("naturalWidth", 0, **wait)
    address, before = plot.get_attribute("src"), pixels(plot)
    explorer.locator(".noUi-handle").first.press("ArrowRight")
    expect(plot).not_to_have_attribute("src", address, **wait)
    assert pixels(plot) != before


def pixels(picture):
    return picture.evaluate(
        """async picture => {
            await picture.decode();
            const canvas = new OffscreenCanvas(100, 100).getContext("2d");
            canvas.drawImage(picture, 0, 0, 100, 100);
            return canvas.getImageData(0, 0, 100, 100).data.join();
        }"""
    )


def test_jupyterlab_knows_every_macro_of_every_notebook(image, open_in_lab):
    formulas = [
        formula
        for path in (image.checkout / "notebooks").glob("*.ipynb")
        for cell in nbformat.read(path, 4).cells
        if cell.cell_type == "markdown"
        for formula in re.findall(r"\$\$.+?\$\$|\$.+?\$", cell.source)
    ]
    shortest_use = {
        macro: formula
        for formula in sorted(formulas, key=len, reverse=True)
        for macro in re.findall(r"\\begin\{.+?\}|\\[a-zA-Z]+", formula)
    }
    # The last one shows that an undefined macro would be noticed.
    samples = [*sorted(set(shortest_use.values())), r"$\undefinedmacro$"]
    sampler = nbformat.v4.new_notebook(cells=[nbformat.v4.new_markdown_cell("\n\n".join(samples))])
    sampler.metadata.kernelspec = {"name": "python3", "display_name": "Python 3"}
    nbformat.write(sampler, image.checkout / "macros.ipynb")

    page = open_in_lab("lab/tree/macros.ipynb")
    expect(page.locator("mjx-container")).to_have_count(len(samples), timeout=1000 * PATIENCE)
    faults = page.locator("mjx-assistive-mml :is(merror, mtext[mathcolor=red])")
    assert faults.all_text_contents() == [r"\undefinedmacro"]


def test_a_reopened_notebook_shows_the_last_picture_and_how_to_wake_it(image, lab, open_in_lab):
    cell = nbformat.v4.new_code_cell("from icl_lib import explorers\nexplorers.risk_curve('cubic')")
    kernelspec = {"name": "python3", "display_name": "Python 3"}
    path, wait = image.checkout / "reopened.ipynb", {"timeout": 1000 * PATIENCE}
    nbformat.write(
        nbformat.v4.new_notebook(cells=[cell], metadata={"kernelspec": kernelspec}), path
    )
    page = open_in_lab(f"lab/tree/{path.name}")
    run_all(page)
    live, asleep = page.locator(".icl-explorer-live"), page.locator(".icl-explorer-asleep")
    live.get_by_role("button", name="Simulate").click()
    expect(asleep).to_contain_text("far from the limit", **wait)
    expect(asleep).to_be_hidden()
    last = pixels(asleep.locator("img"))
    assert last == pixels(live.locator("img.widget-image"))
    with page.expect_response(lambda r: r.request.method == "PUT" and path.name in r.url):
        page.keyboard.press("Control+s")

    address, token = lab
    for session in page.request.get(f"{address}api/sessions?token={token}").json():
        page.request.delete(f"{address}api/sessions/{session['id']}?token={token}")
    open_in_lab(f"lab/tree/{path.name}")
    expect(asleep.get_by_text("To wake it")).to_be_visible(**wait)
    assert pixels(asleep.locator("img")) == last
    expect(page.get_by_text("model not found")).to_be_attached(**wait)
    expect(page.get_by_text("model not found")).to_be_hidden()
    run_all(page)
    expect(live).to_be_visible(**wait)
    expect(asleep).to_be_hidden()
