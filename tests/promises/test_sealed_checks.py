"""Every check that a release sealed still knows its right answer, and its first mistake."""

import json
from pathlib import Path

import pytest

from icl_lib.feedback import sealed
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


def test_a_students_own_rho_is_not_simulated_for_a_check_that_has_none():
    probe = {"value": "extrapolate(small, large)", "answer": "extrapolate", "hidden": False}
    probe |= {"rtol": 1e-3, "atol": 1e-6, "mistakes": []}
    probe["right"] = sealed.fingerprint(probe, 2.0)
    names = {"extrapolate": min, "small": 1.0, "large": 2.0, "rho": -0.5}
    faults = judge(names, sealed.seal({"parameters": {}, "probes": [probe]}))
    assert "is not right" in faults["extrapolate"]
