"""Who is who, across a roster, several downloads and the markers' sheets."""

import re
import unicodedata
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cache


def tidy(name: str) -> str:
    # macOS stores an accent as a separate character, and other systems as part of its letter.
    return " ".join(unicodedata.normalize("NFC", name.encode(errors="replace").decode()).split())


@cache
def fold(name: str) -> str:
    """A form of the name in which "Ada Lovelace", "ada_lovelace" and "Lovelace, Ada" agree."""
    # A platform drops these from a name that it uses for a file.
    name = re.sub(r"""['’`"&<>|:/\\]""", "", plain_id(unicodedata.normalize("NFKC", name)))
    family, _, given = name.partition(",")
    return " ".join(re.sub(r"[_.-]", " ", f"{given} {family}").split())


@cache
def _unaccented(name: str) -> str:
    return "".join(
        c for c in unicodedata.normalize("NFD", fold(name)) if not unicodedata.combining(c)
    )


def plain_id(text: str) -> str:
    """The id in lower case, without the ".0" that a spreadsheet or pandas adds to a number."""
    return re.sub(r"^(\d+)[.,]00?$", r"\1", text.casefold())


@dataclass(eq=False)
class Person:
    name: str
    ids: dict[str, str] = field(default_factory=dict)  # by kind: canvas, moodle, sid, email, ...
    late: str = ""
    aliases: set[str] = field(default_factory=set)
    enrolled: bool = False

    def __post_init__(self) -> None:
        self.ids = {kind: plain_id(value) for kind, value in self.ids.items() if value}

    @property
    def id(self) -> str:
        return next(iter(self.ids.values()), "")

    def answers_to(self, name: str) -> bool:
        own = self.name, f"{self.name} ({self.id})", *self.aliases, *self.ids.values()
        return fold(name) in map(fold, own)


class Register:
    """Everyone met so far. An id settles who someone is, and a name only if nobody shares it."""

    def __init__(self, roster: Sequence[Person] = ()) -> None:
        self.people = list(roster)

    def label(self, person: Person) -> str:
        """The name, with the id where that is needed to tell two people apart."""
        shared = sum(fold(other.name) == fold(person.name) for other in self.people) > 1
        return f"{person.name} ({person.id})" if shared and person.id else person.name

    def admit(self, newcomers: Sequence[Person]) -> list[Person]:
        """Match each person of a download with someone known, or else add them to the register."""
        known, entries = list(self.people), []
        exact = Counter(new.name for new in newcomers)
        alike = Counter(fold(new.name) for new in newcomers)
        for new in newcomers:
            possible = [old for old in known if not old.ids.keys() & new.ids.keys()]
            by_id = [old for old in known if old.ids.items() & new.ids.items()]
            by_name = [old for old in possible if old.name == new.name]
            if alike[fold(new.name)] == 1 and not by_name:
                by_name = [old for old in possible if old.answers_to(new.name)]
            if exact[new.name] > 1:  # namesakes, whom only an id tells apart
                by_name = []
            if len(same := by_id or by_name) == 1:
                entry = same[0]
                entry.ids |= {kind: v for kind, v in new.ids.items() if kind not in entry.ids}
                entry.aliases |= {new.name, *new.aliases}
                entry.late = entry.late or new.late
            else:
                self.people.append(entry := new)
            entries.append(entry)
        return entries

    def find(self, name: str, identifier: str = "") -> Person | None:
        """The person whom a marker's row names. Raises ValueError if it could be several."""
        identifier = plain_id(identifier)
        found = [person for person in self.people if person.answers_to(name)]
        if owners := [p for p in self.people if identifier in p.ids.values()]:
            meant = found or [p for p in self.people if _unaccented(p.name) == _unaccented(name)]
            if meant and not set(meant) & set(owners):
                raise ValueError(
                    f"the id {identifier} is that of {owners[0].name}, not {name}; correct one."
                )
            found = [p for p in owners if p in found] or owners
        elif identifier:
            found = [p for p in found if not p.ids]
        found = [p for p in found if p.name == name and not p.ids] or found
        if len(found) > 1:
            choices = " or ".join(repr(self.label(person)) for person in found)
            raise ValueError(f"{name!r} could be several students; write {choices}.")
        return found[0] if found else None
