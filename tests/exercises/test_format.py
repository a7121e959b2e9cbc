"""The loader and the verifier accept the guide's examples, and say what is wrong with others."""

import pytest

from booktools.exercises.loader import load
from booktools.exercises.variant import Variant
from booktools.exercises.verify import draw, verify, verify_every_draw
from booktools.fields import SourceError


def test_the_examples_of_the_guide_verify(examples, tmp_path):
    points = {}
    for name, text in examples.items():
        (tmp_path / f"{name}.md").write_text(text, "utf-8")
        exercise = load(name, tmp_path)
        verify(exercise, "abc")
        points[name] = exercise.checked_points, exercise.manual_points
    assert points == {"parabola": (4, 0), "even-link": (0, 2)}


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("kind: code", "kind: essay", "kind is 'essay'; give one of"),
        ("minutes: 10", "minutes: soon", "minutes is 'soon'; give a whole number"),
        ("minutes: 10", "minutes: 10\ntime: 3", r"has \['time'\]"),
        ("points: 4\n", "", "go together"),
        ("## Hint", "## Hints", r"lacks \['Hint'\]"),
        ("step: 0.05", "step: 0", "positive step"),
        ("[0.05, 0.2, 0.3]", "[0.1]", "no value but the book's"),
        ("  - noise", "  - nose", "none of the stub's names"),
        ("Expand g²", "Expand $g^2$", "plain text"),
        ("## Hint", "$$ x $$ (eq-x)\n\n## Hint", "has a label"),
        ("step: 0.05", "step: 0.0000001", r"parameters\.c takes 1\.3e\+7 steps.*larger step"),
        ("minutes: 10", "minutes: 10\nminutes: 20", "minutes is given twice"),
        ("minutes: 10", "minutes: [10", "(?s)not valid YAML.*line 5"),
        ("hidden: true", "hidden: maybe", "hidden is 'maybe'; give true or false"),
        ("hidden: true", "hidden: true, rtol: 'nan'", "rtol is nan; give a number"),
        ("step: 0.05", "step: small", "step is 'small'; give a number"),
        ("  c: {", "  2c: {", "parameters has '2c'"),
        ("noise = ...", "noise = (", r"Stub has `noise = \(`"),
        ("- a[1] ** 2", "- a[1] **", "Solution has `return np.sum"),
        ("noise = rho + c**2", "noise = rho +", "Mistakes has `noise = rho"),
        ("noise = rho + c**2", "raise SystemExit", "raised SystemExit"),
        ("noise = ...", "noise = 0.85", "must leave noise as"),
        ("noise = ...", "noise = ...\nnoise + 1", "`noise \\+ 1` raised TypeError"),
        ("noise = rho + c**2", "noise = rho + 3 * c**2", "passes the visible checks"),
        ("noise = rho + c**2", "noise = rho + 2 * c**2", "is told 'The constant mode"),
        (", hidden: true", "", "needs a hidden check"),
        ("isclose(noise, library)", "isclose(noise, 0.85)", "raised AssertionError"),
        ("## Verify", "## Verify\n\nIt agrees.", "Verify must be one python block"),
        ("<<noise:.4f>>", "<<nose:.4f>>", "cannot be filled in"),
        ("  - noise", "  - noise\n  - noise - rho - 3 * c**2", "right for a course too"),
    ],
)
def test_a_faulty_exercise_is_explained(parabola, old, new, message):
    with pytest.raises(SourceError, match=message) as caught:
        verify(parabola((old, new)), "a")
    assert "parabola.md" in str(caught.value)


def test_what_an_author_may_well_write_is_read(parabola):
    exercise = parabola(
        ("---\ntitle", "\ufeff---\ntitle"),
        ("[0.05, 0.2, 0.3]", "[5e-2, 2e-1]"),
        ("hidden: true", "hidden: true, rtol: 1e-4"),
        ("noise = ...", "## Your answer\nnoise = ..."),
        ("```python", "```python "),
        ("\n", "\r\n"),
    )
    verify(exercise, "a")
    assert (exercise.parameters[1].others, exercise.checks[2].rtol) == ((0.05, 0.2), 1e-4)


@pytest.mark.parametrize(
    ("old", "plain", "released"),
    [
        ("hidden: true", "hidden: true, rtol: 0.01", 'hidden: 1, rtol: "0.01"'),
        ("hidden: true", "hidden: true, atol: 0.001", "hidden: 'true', atol: '1e-3', fixed: 0"),
        ("to: 1.5, step: 0.05", "to: 1.5, step: 0.05", 'to: "1.5", step: "0.05"'),
    ],
)
def test_the_spellings_that_the_release_took_mean_the_same(parabola, old, plain, released):
    assert parabola((old, released)) == parabola((old, plain))


def test_the_values_that_the_release_took_still_load(parabola):
    exercise = parabola(
        ("title: ", "title: 1984 # "),
        ("minutes: 10", "minutes: 1200"),
        ("step: 0.05}", "step: 0.0001}\n  v: {book: [1, 2], choices: [[3, 4], [5, 6]]}"),
        ("hidden: true", "hidden: true, rtol: 1.0e-20"),
    )
    verify(exercise, "a")
    c, v, _ = exercise.parameters
    assert (exercise.title, exercise.minutes, exercise.checks[2].rtol) == ("1984", 1200, 1e-20)
    assert (len(c.others), v.others) == (13_000, ([3, 4], [5, 6]))


def test_an_unknown_id_gets_a_suggestion(parabola):
    with pytest.raises(SourceError, match="did you mean parabola"):
        load("parabloa", parabola().path.parent)


def test_the_solution_shows_computed_numbers_and_printed_output(parabola):
    solution = Variant(parabola(), {"c": 1.0, "rho": 0.25}).worked.solution
    assert "3c^2 = 3.2500$" in solution
    assert "```text\n3.2500\n```" in solution


def test_verify_leaves_no_trace_in_the_solution(parabola):
    noisy = parabola(("assert np", "print('checked')\nnoise = library = 7\nassert np"))
    worked = Variant.of_book(noisy).worked
    assert worked == Variant.of_book(parabola()).worked
    assert "assert" not in worked.solution


def test_an_assertion_in_the_solution_itself_is_shown_and_still_counts(parabola):
    released = ("```\n\n## Verify\n\n```python\n", "")
    verify(exercise := parabola(released), "a")
    assert "assert np.isclose(noise, library)" in Variant.of_book(exercise).worked.solution
    with pytest.raises(SourceError, match="raised AssertionError"):
        verify(parabola(released, ("(noise, library)", "(noise, 0)")), "a")


def test_a_statement_can_quote_the_setup_but_not_the_solution(parabola):
    setup = ("## Stub", "## Setup\n\n```python\ntwice = 2 * c\n```\n\n## Stub")
    exercise = parabola(setup, ("A teacher has", "Given <<twice:.2f>>, a teacher has"))
    assert Variant(exercise, {"c": 0.7, "rho": 0.2}).statement.startswith("Given 1.40,")
    with pytest.raises(SourceError, match="<<noise>> cannot be filled in"):
        verify(parabola(setup, ("A teacher has", "<<noise>>")), "a")


def test_the_books_solution_follows_an_edit_of_its_file(parabola):
    assert "0.8500" in Variant.of_book(parabola()).worked.solution
    assert "0.9500" in Variant.of_book(parabola(("book: 0.1,", "book: 0.2,"))).worked.solution


def test_seeds_give_repeatable_and_varied_values_that_are_never_the_books(parabola):
    exercise = parabola()
    draws = [draw(exercise, str(seed)).values for seed in range(30)]
    assert draws[1] == {"c": 1.5, "rho": 0.3}  # a course must get the same in every release
    assert len({tuple(values.values()) for values in draws}) > 15
    assert all(values["c"] != 0.5 and values["rho"] != 0.1 for values in draws)


def test_trying_every_draw_finds_a_fault_that_few_courses_would_meet(parabola):
    verify_every_draw(parabola())
    with pytest.raises(SourceError, match="combinations"):
        verify_every_draw(
            parabola(("step: 0.05}", "step: 0.001}\n  b: {book: 0, from: 1, to: 99, step: 1}"))
        )
    rare = parabola(("isclose(noise, library)", "isclose(noise, library) and c + rho < 1.79"))
    verify(rare, "0")
    with pytest.raises(SourceError, match=r"'c': 1\.5, 'rho': 0\.3"):
        verify_every_draw(rare)


def test_a_draw_that_the_published_answer_fits_is_passed_over(parabola):
    exercise = parabola(
        ("from: 0.2, to: 1.5, step: 0.05", "choices: [-0.5, 0.7, 0.8, 0.9]"),
        ("[0.05, 0.2, 0.3]", "[0.10001]"),
    )
    assert {draw(exercise, str(seed)).values["c"] for seed in range(30)} == {0.7, 0.8, 0.9}
