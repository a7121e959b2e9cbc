"""A namespace for each exercise, for the cells that begin with ``%%exercise <id>``.

The line looks like a cell magic, but a magic would run the cell from inside a function. Here
IPython runs it as any other, with its namespace exchanged meanwhile, so that results, tracebacks
and other magics behave as usual.
"""

import re
from collections.abc import Iterable
from dataclasses import dataclass, field
from functools import cached_property
from types import ModuleType
from typing import Any

_FIRST_LINE = re.compile(
    r"(?:[^\S\n]*(?:#.*)?\n)*[^\S\n]*%%exercise[^\S\n]+([\w-]+)[^\S\n]*(#.*)?(\n|\Z)"
)
_IPYTHONS_OWN = ("In", "Out", "_ih", "_oh", "_dh", "get_ipython", "exit", "quit")


def split_cell(source: str) -> tuple[str, str]:
    """The exercise that a cell names below any comments, or an empty string, and its code."""
    match = _FIRST_LINE.match(source)
    return (match[1], source[match.end() :]) if match else ("", source)


def setting_lines(code: str, names: Iterable[str]) -> dict[str, set[str]]:
    """The lines that seem to set some of `names`, with those names. It need not be valid Python."""
    found: dict[str, set[str]] = {}
    for name in names:
        pattern = rf"^(?: *def +{name}\b|[\w, ]*\b{name}\b[\w, ]*=(?!=)).*"
        for line in re.findall(pattern, code, re.MULTILINE):
            found.setdefault(line, set()).add(name)
    return found


@dataclass
class ExerciseState:
    """One exercise: what it gives the student, its sealed checks, and the student's names."""

    setup: str
    parameters: dict[str, Any]
    probes: list[dict[str, Any]]
    chapter_lines: list[str] = field(default_factory=list)  # the chapter's own uses of the names
    unfinished: set[str] = field(default_factory=set)  # answers whose cell stopped with an error
    astray: set[str] = field(default_factory=set)  # answers last set outside the exercise

    @cached_property
    def module(self) -> ModuleType:
        module = ModuleType("__main__")
        exec(self.setup, vars(module))  # so that the cells can be run in any order
        return module

    def answers_in(self, code: str, ignoring: Iterable[str] = ()) -> set[str]:
        lines = setting_lines(code, {probe["answer"] for probe in self.probes})
        return set().union(*(names for line, names in lines.items() if line not in ignoring))


class ExerciseNamespaces:
    """The exercises of one IPython shell."""

    def __init__(self, shell: Any) -> None:
        self.by_id: dict[str, ExerciseState] = {}
        self._shell = shell
        self._visit: tuple[Any, ModuleType, dict[str, Any]] | None = None
        shell.input_transformers_cleanup.append(self._without_first_line)
        shell.events.register("pre_run_cell", self._enter)
        shell.events.register("post_run_cell", self._leave)
        shell.register_magic_function(self._refuse, "cell", "exercise")

    def _without_first_line(self, lines: list[str]) -> list[str]:
        name, code = split_cell("".join(lines))
        if name not in self.by_id:
            return lines
        rest = code.splitlines(keepends=True)
        # Blank lines keep the line numbers, but another cell magic must come first.
        return rest if code.startswith("%%") else ["\n"] * (len(lines) - len(rest)) + rest

    def _refuse(self, line: str, cell: str) -> None:
        """Run this cell among the names of one exercise: ``%%exercise <id>``."""
        from IPython.core.error import UsageError

        raise UsageError(
            f"there is no exercise {line.partition('#')[0].strip()!r}; after %%exercise, write "
            f"one of {', '.join(self.by_id)}."
        )

    def _enter(self, cell: Any) -> None:
        state, shell = self.by_id.get(split_cell(cell.raw_cell)[0]), self._shell
        if state is None and self._visit is None:
            for each in self.by_id.values():
                each.astray |= each.answers_in(cell.raw_cell, ignoring=each.chapter_lines)
        elif state is not None and self._visit is None:
            names = vars(state.module)
            names.update({n: shell.user_ns_hidden[n] for n in _IPYTHONS_OWN if n not in names})
            self._visit = cell, shell.user_module, shell.user_ns
            shell.user_module, shell.user_ns = state.module, names

    def _leave(self, result: Any) -> None:
        # A magic such as %%capture runs a cell within the cell.
        if self._visit is None or (result is not None and result.info is not self._visit[0]):
            return
        cell, self._shell.user_module, self._shell.user_ns = self._visit
        self._visit = None
        name, code = split_cell(cell.raw_cell)
        state = self.by_id[name]
        state.astray -= state.answers_in(code)
        if result is not None and result.success:
            state.unfinished -= state.answers_in(code)
        else:
            state.unfinished |= state.answers_in(code)
