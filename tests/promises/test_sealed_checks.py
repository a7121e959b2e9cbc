"""Every check that a release sealed still knows its right answer, and its first mistake."""

import json
from pathlib import Path

import pytest

from icl_lib.feedback.verdicts import judge

# Each release's own code wrote these, with the numbers of the course seed "0".
STORED = Path(__file__).with_name("stored") / "sealed-checks.jsonl"
CHECKS = [json.loads(line) for line in STORED.read_text("utf-8").splitlines()]


@pytest.mark.parametrize("check", CHECKS, ids=lambda c: f"{c['release']}-{c['exercise']}")
def test_a_sealed_check_gives_the_verdicts_that_it_gave(check):
    names = {}
    exec(f"{check['setup']}\n{check['answer']}", names)
    assert set(judge(names, check["token"]).values()) == {None}
    exec(check["mistake"], names)
    assert check["message"] in judge(names, check["token"]).values()
