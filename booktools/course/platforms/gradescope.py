"""Gradescope: its export of submissions, and its table of grades. It imports no marks."""

from pathlib import PurePosixPath

import yaml

from booktools.course.people import Person, tidy
from booktools.course.platforms.archives import Listing, UnusableError
from booktools.course.platforms.plain import Claim, Platform, Roster
from booktools.course.sheets import Row

INDEX = PurePosixPath("submission_metadata.yml")
_LATENESS = "lateness_(h:m:s)"


def _claim(entry: str, submitter: dict[str, str]) -> Claim:
    ids = {kind: submitter.get(f":{kind}", "") for kind in ("sid", "email")}
    known = {kind: value for kind, value in ids.items() if value not in ("null", "~")}
    return Person(tidy(submitter[":name"]), known), entry if "." in entry else "", 0


class Gradescope(Platform):
    headers = ([_LATENESS],)

    def owners(self, listing: Listing, roster: Roster | None) -> dict[str, list[Claim]]:
        if not (index := listing.get(INDEX)):
            return {}
        try:
            # Every value stays text, so that an id keeps its zeros and a Ruby tag does no harm.
            content = yaml.load(index.read(), yaml.BaseLoader)
            claims = {e: [_claim(e, s) for s in content[e][":submitters"]] for e in content}
        except (yaml.YAMLError, AttributeError, KeyError, TypeError):
            raise UnusableError(f"has a {INDEX} that does not list the submitters") from None
        return {entry: own for entry, own in claims.items() if own} | {INDEX.name: []}

    def student(self, row: Row, roster: Roster) -> Person | None:
        if (person := super().student(row, roster)) and row[_LATENESS].strip("0:"):
            person.late = f"{row[_LATENESS]} late"
        return person
