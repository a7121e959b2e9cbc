"""An exercise with values for its parameters: its text, its worked solution and its checks."""

import contextlib
import io
import json
import re
import traceback
import warnings
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from booktools.exercises import model
from booktools.exercises.model import Check, Criterion, Exercise, Mistake, Value
from booktools.fields import SourceError
from booktools.myst.syntax import split_code
from icl_lib.feedback import sealed

Namespace = dict[str, Any]

_FIELD = re.compile(r"<<(.+?)(?::([+,]?\.?\d{0,2}[defg%]))?>>")
_LARGEST_VALUE = 64  # entries; each costs four characters of the check cell


@dataclass(frozen=True)
class Worked:
    """The solution and the rubric, with their numbers and printed output filled in."""

    solution: str
    rubric: tuple[Criterion, ...]


@dataclass(frozen=True)
class Variant:
    exercise: Exercise
    values: dict[str, Value]

    @classmethod
    def of_book(cls, exercise: Exercise) -> "Variant":
        """The variant with the book's values. A page and its notebook share one, solved once."""
        new = cls(exercise, {p.name: p.book for p in exercise.parameters})
        return _books_variants.setdefault(repr(exercise), new)  # A list of values has no hash.

    @property
    def statement(self) -> str:
        return self._fill(self.exercise.statement)

    @property
    def hint(self) -> str:
        return self._fill(self.exercise.hint)

    @property
    def stub(self) -> str:
        return self._fill(self.exercise.stub)

    @property
    def given(self) -> str:
        """The parameters and the Setup section, as code."""
        lines = "\n".join(f"{name} = {json.dumps(value)}" for name, value in self.values.items())
        return "\n\n".join(filter(None, [lines, self.exercise.setup]))

    @property
    def setup(self) -> str:
        """All that runs before the student's code."""
        return f"import numpy as np\n\nimport icl_lib as icl\n\n{self.given}".strip()

    @cached_property
    def answer_code(self) -> str:
        """The solution's blocks, up to the one that completes the checked answers."""
        wanted, code = set(self.exercise.answers), ""
        for block in split_code(self.exercise.solution)[1::2]:
            code = f"{code}\n\n{block}".strip()
            if wanted <= set(model.defined_names(code)):
                return code
        if wanted:
            raise self.error(f"the solution's code must assign or define all of {sorted(wanted)}.")
        return code

    def message(self, mistake: Mistake) -> str:
        return self._fill(mistake.message)

    def error(self, message: str) -> SourceError:
        values = f" (with {self.values})" if self.values else ""
        return SourceError(f"{self.exercise.path.name}{values}: {message}")

    def run(self, *blocks: str) -> Namespace:
        """The names that exist after the set-up and then `blocks`."""
        namespace: Namespace = {"__name__": "__main__"}
        for block in (self.setup, *blocks):
            self._execute(block, namespace)
        return namespace

    @cached_property
    def _given_names(self) -> Namespace:
        return self.run() | self.values

    @cached_property
    def solved(self) -> Namespace:
        return self.run(self.answer_code)

    @cached_property
    def mistaken(self) -> dict[Mistake, Namespace]:
        return {m: self.run(self.answer_code, m.code) for m in self.exercise.mistakes}

    @cached_property
    def worked(self) -> Worked:
        namespace = self.run()
        parts = split_code(self.exercise.solution)
        for i in range(1, len(parts), 2):
            printed = self._execute(parts[i], namespace).rstrip()
            output = f"\n\n```text\n{printed}\n```" if printed else ""
            parts[i] = f"```python\n{parts[i]}\n```{output}"
        parts[::2] = [self._fill(prose, namespace) for prose in parts[::2]]
        rubric = [Criterion(c.points, self._fill(c.text, namespace)) for c in self.exercise.rubric]
        self._execute(self.exercise.verify, namespace)  # last, so that no text can depend on it
        return Worked("\n\n".join(filter(None, parts)), tuple(rubric))

    @cached_property
    def expected(self) -> list[Any]:
        """The right value of each check."""
        return [self._evaluate(check, self.solved) for check in self.exercise.checks]

    @cached_property
    def probes(self) -> list[sealed.Probe]:
        """Each check, with fingerprints of its right value and of the declared wrong ones."""
        probes = []
        for check, right in zip(self.exercise.checks, self.expected, strict=True):
            probe = {k: getattr(check, k) for k in ("value", "answer", "rtol", "atol", "hidden")}
            probes.append({**probe, "right": sealed.fingerprint(probe, right), "mistakes": []})
        for mistake, namespace in self.mistaken.items():
            for check, probe in zip(self.exercise.checks, probes, strict=True):
                wrong = self._evaluate(check, namespace)
                if not sealed.matches(probe, wrong, probe["right"]):
                    known = sealed.fingerprint(probe, wrong)
                    probe["mistakes"].append({**known, "message": self.message(mistake)})
        return probes

    def token(self, *, hidden: bool, answer: str | None = None) -> str:
        """The argument of `icl_lib.feedback.check`, for one answer or for all."""
        probes = [
            probe
            for name in ([answer] if answer else self.exercise.answers)
            for probe in self.probes
            if probe["answer"] == name and (hidden or not probe["hidden"])
        ]
        return sealed.seal({"parameters": self.values, "probes": probes})

    @property
    def study_token(self) -> str:
        """The token for self-study, in which no check is hidden."""
        probes = [p | {"hidden": False} for p in sealed.unseal(self.token(hidden=True))["probes"]]
        return sealed.seal({"parameters": self.values, "probes": probes})

    def _evaluate(self, check: Check, namespace: Namespace) -> Any:
        try:
            value = eval(check.value, {**namespace, **self.values})
            _, flat = sealed.entries(value)
        except Exception as error:
            raise self.error(f"the check {check.value!r} gives no numbers: {error!r}") from error
        if not 0 < len(flat) <= _LARGEST_VALUE:
            raise self.error(f"{check.value!r} has {len(flat)} entries; check 1 to 64 of them.")
        if not isinstance(value, str) and np.isnan(np.array(flat)).any():
            raise self.error(f"the check {check.value!r} gives NaN.")
        return value

    def _execute(self, code: str, namespace: Namespace) -> str:
        printed = io.StringIO()
        try:
            with contextlib.redirect_stdout(printed), warnings.catch_warnings(action="error"):
                exec(compile(code, "<exercise>", "exec"), namespace)
        except (Exception, SystemExit) as error:
            frames = traceback.extract_tb(error.__traceback__)
            line = next((f.lineno for f in frames if f.filename == "<exercise>"), None)
            where = code.splitlines()[line - 1].strip() if line else code
            raise self.error(f"`{where}` raised {error!r}") from error
        return printed.getvalue()

    def _fill(self, text: str, namespace: Namespace | None = None) -> str:
        def field(match: re.Match[str]) -> str:
            try:
                value = eval(match[1], namespace or self._given_names)
                return format(value, match[2] or ("g" if isinstance(value, float) else ""))
            except Exception as error:
                raise self.error(f"{match[0]} cannot be filled in: {error!r}") from error

        return _FIELD.sub(field, text)


_books_variants: dict[str, Variant] = {}
