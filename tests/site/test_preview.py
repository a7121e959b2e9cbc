import subprocess
import sys

import pytest
from PIL import Image

from booktools.project import ROOT


def preview(*arguments):
    command = [sys.executable, "-m", "booktools.site.preview", *arguments]
    return subprocess.run(command, cwd=ROOT, capture_output=True, text=True)


@pytest.mark.usefixtures("browser")
def test_a_page_may_refer_to_pages_left_out_and_is_pictured(tmp_path):
    assert "{eq}`eq-main-result" in (ROOT / "book" / "your-link.md").read_text("utf-8")
    views = "narrow-light", "narrow-dark"
    done = preview("book/your-link.md", "--out", tmp_path, "--screenshots", *views)
    assert done.returncode == 0, done.stdout + done.stderr
    assert "0 cached, 0 to run" in done.stdout
    assert "not part of the preview" in (tmp_path / "html/book/setup.html").read_text("utf-8")
    light, dark = (
        Image.open(tmp_path / "screenshots" / f"your-link-{view}-01.png").getpixel((2, 700))
        for view in views
    )
    assert min(light) > 200 > 50 > max(dark)


def test_a_file_that_the_contents_lack_is_refused():
    assert "README.md is not a page of _toc.yml" in preview("README.md").stderr
