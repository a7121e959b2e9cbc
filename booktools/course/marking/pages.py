"""The feedback page of a student, and the page from which the instructor marks."""

import re
from collections import Counter
from collections.abc import Sequence
from functools import cache
from pathlib import Path

import jinja2

from booktools.course.folder import digest, write
from booktools.course.marking.grades import Grade
from booktools.course.marking.rendering import render
from booktools.course.platforms.archives import File
from booktools.course.sheets import out_of

_TEMPLATES = jinja2.Environment(
    loader=jinja2.PackageLoader(__package__),
    autoescape=True,
    undefined=jinja2.StrictUndefined,
    trim_blocks=True,
    lstrip_blocks=True,
)
# Every student's page repeats the questions.
_TEMPLATES.filters.update(markdown=render, markdown_once=cache(render), out_of=out_of)
_MARKUP = (".html", ".htm", ".xhtml", ".svg", ".xml")


def _page(name: str, **values: object) -> bytes:
    return _TEMPLATES.get_template(name).render(values).encode(errors="replace")


def _safe(name: str) -> str:
    return re.sub(r'[<>:"/\\|?*\x00-\x1f]', "_", name)


def _copy(name: str, file: File, folder: Path) -> str:
    """Give the marker a copy that can run no script, and return its path from `folder`."""
    content = file.read()
    path = f"files/{digest(content)}/{_safe(name)[-60:]}"
    if name.lower().endswith(_MARKUP):
        path, content = f"{path.removesuffix('.html')}.html", _page("head.html") + content
    if not (folder / path).exists():  # a marker may have written in it
        write(folder / path, content)
    return path


def marking_page(grades: Sequence[Grade], folder: Path) -> bytes:
    """The other files that were handed in are copied to `folder`, for the page to link to."""
    copies = {
        grade: {name: _copy(name, file, folder) for name, file in grade.submission.others.items()}
        for grade in grades
    }
    return _page("marking.html", key=grades[0].key, grades=grades, copies=copies)


def feedback_pages(grades: Sequence[Grade]) -> dict[str, bytes]:
    """Each student's page, under a file name that is valid and unique on any file system."""
    alike, pages = Counter(grade.student.casefold() for grade in grades), {}
    for grade in grades:
        if (name := _safe(grade.student)[:60]) != grade.student or alike[name.casefold()] > 1:
            name += f"-{digest(grade.student)[:6]}"
        pages[f"feedback/{name}.html"] = _page("feedback.html", grade=grade)
    return pages


def feedback_texts(grade: Grade) -> list[str]:
    """The scores, verdicts and comments in Markdown, for a platform that cannot pass on a page."""
    total = f"**{out_of(grade.total, grade.key.points)} points**"
    texts = [f"# Feedback on {grade.key.name}\n\n{total}", *grade.remarks]
    for question in grade.key.questions:
        answers = grade.submission.response(question.id).answers
        verdicts = [f"- {'✓' if a.passed else '✗'} `{a.name}`: {a.message}" for a in answers]
        comments = [grade.mark(question, part).comment for part in question.parts]
        texts.append("\n\n".join([f"## {grade.heading(question)}", *verdicts, *comments]).strip())
    return texts
