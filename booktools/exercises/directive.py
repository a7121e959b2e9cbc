"""The ``exercise`` directive: the question, a place to answer it, and a folded solution."""

from pathlib import Path
from typing import Any

from docutils import nodes
from docutils.statemachine import StringList
from sphinx.application import Sphinx
from sphinx.errors import SphinxError
from sphinx.util.docutils import SphinxDirective
from threadpoolctl import threadpool_limits

from booktools.exercises.forms import answer_form
from booktools.exercises.loader import load
from booktools.exercises.variant import Variant
from booktools.fields import SourceError
from booktools.project import EXERCISES
from booktools.site.assets import load_with, write_data
from booktools.site.folds import fold


class ExerciseDirective(SphinxDirective):
    required_arguments = 1

    def run(self) -> list[nodes.Node]:
        try:
            exercise = load(self.arguments[0], Path(self.env.srcdir, EXERCISES))
            return [self._box(Variant.of_book(exercise))]
        except SourceError as error:
            raise SphinxError(f"{self.env.docname}: {error}") from error

    def _box(self, variant: Variant) -> nodes.Element:
        exercise = variant.exercise
        title = f"Exercise {self.env.new_serialno('exercise') + 1}: {exercise.title}"
        box = nodes.admonition("", nodes.title(title, title), classes=["book-exercise"])
        self._label(box, f"ex-{exercise.id}", title)
        box += nodes.paragraph(
            "",
            f"{exercise.summary} · ",
            nodes.literal(exercise.id, exercise.id),
            classes=["book-exercise-summary"],
        )
        self._parse(variant.statement, box)
        box.extend(answer_form(variant))
        box += self._folded("Hint", variant.hint, exercise.id)
        if self.config.exercise_solutions:
            box += self._folded("Solution", variant.worked.solution, exercise.id)
        self.env.metadata[self.env.docname].setdefault("exercises", []).append(exercise.id)
        return box

    def _label(self, box: nodes.Element, label: str, title: str) -> None:
        box["ids"].append(label)
        self.set_source_info(box)
        domain: Any = self.env.get_domain("std")
        domain.labels[label] = (self.env.docname, label, title)
        domain.anonlabels[label] = (self.env.docname, label)

    def _folded(self, title: str, text: str, exercise_id: str) -> nodes.Element:
        part = title.lower()
        box = fold(title, classes=[f"book-exercise-{part}"], ids=[f"{part}-{exercise_id}"])
        self._parse(text, box)
        return box

    def _parse(self, text: str, parent: nodes.Element) -> None:
        self.state.nested_parse(StringList(text.splitlines()), self.content_offset, parent)


def _list_exercises(app: Sphinx, _: Exception | None) -> None:
    listed = {page: facts.get("exercises") for page, facts in app.env.metadata.items()}
    write_data(app, "exercises", {page: ids for page, ids in listed.items() if ids})


def setup(app: Sphinx) -> None:
    threadpool_limits(1)  # Solutions run in this process, and are too small to gain from threads.
    app.add_config_value("exercise_solutions", True, "env")
    app.add_directive("exercise", ExerciseDirective)
    app.config.html_static_path.append(str(Path(__file__).with_name("static")))
    app.add_css_file("exercises.css", priority=930)
    app.add_js_file("progress.js", priority=130, loading_method="defer")
    scripts = "numbers.js", "typed.js", "answers.js"
    load_with(app, "book-exercise", *scripts, priority=135, loading_method="defer")
    app.connect("build-finished", _list_exercises)
