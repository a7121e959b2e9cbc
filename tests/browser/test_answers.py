"""Exercises, answered on their pages."""

import math
from contextlib import ExitStack

import pytest
from playwright.sync_api import expect

from booktools.exercises.loader import load, placements
from booktools.exercises.variant import Variant
from icl_lib.feedback import sealed
from icl_lib.feedback.verdicts import judge

CHECKED = [(page, name) for page, ids in placements().items() for name in ids if load(name).checks]


@pytest.fixture(scope="module")
def chapter(with_python):
    """`chapter(name)` keeps its page open, until another is asked for."""
    pages = {}
    with ExitStack() as opened:

        def show(name):
            if name not in pages:
                pages.clear()
                opened.close()
                pages[name] = opened.enter_context(with_python(f"book/{name}.html"))
            return pages[name]

        yield show


def write(box, code):
    box.locator(".code-box").evaluate("box => box.closest('details')?.setAttribute('open', '')")
    if box.locator("[name=edit]").is_visible():
        box.locator("[name=edit]").click()
    box.locator(".cm-content").press("ControlOrMeta+a")
    # Pasted, since typing would indent each line again.
    box.locator(".cm-content").evaluate(
        """(editor, code) => {
            const clipboardData = new DataTransfer();
            clipboardData.setData("text/plain", code);
            editor.dispatchEvent(new ClipboardEvent("paste", {clipboardData, bubbles: true}));
        }""",
        code,
    )


def check(box, code, button="check"):
    write(box, code)
    box.locator(f"button[name={button}]").click()
    expect(box.locator("button[name=stop]")).to_be_hidden(timeout=300_000)
    return box.locator(".code-box .outcome > *").all_text_contents()


def in_words(faults):
    return [f"{'✗' if f else '✓'} {answer}: {f or 'correct.'}" for answer, f in faults.items()]


def type_in(box, names):
    """Fill in and check the fields, if there are any, and give their verdicts by name."""
    fields = box.locator("form.answers [name]").all()
    for field in fields:
        value = names[field.get_attribute("name")]
        if field.evaluate("field => field.tagName") == "SELECT":
            field.select_option(value)
        else:
            field.fill(value if isinstance(value, str) else repr(float(value)))
    if fields:
        box.locator("form.answers button").click()
    verdicts = box.locator("form.answers .outcome p")
    expect(verdicts).to_have_count(len(fields))
    return verdicts.all_text_contents()


@pytest.mark.parametrize(("page", "name"), CHECKED)
def test_the_solution_passes_and_each_mistake_gets_the_notebooks_advice(chapter, page, name):
    box, variant = chapter(page).locator(f"#ex-{name}"), Variant.of_book(load(name))
    token = variant.study_token
    trials = [(f"{variant.answer_code}\n{m.code}", names) for m, names in variant.mistaken.items()]
    failures = 0
    # The page runs the notebook's own checker, and tests/exercises tries that on every mistake.
    for code, names in [*trials[:1], (variant.answer_code, variant.solved)]:
        notebook = in_words(judge(names, token))
        assert check(box, code)[-len(notebook) :] == notebook
        assert set(type_in(box, names)) <= set(notebook)
        is_right = all(verdict.startswith("✓") for verdict in notebook)
        failures += not is_right
        box.page.wait_for_function("([id, done]) => book.isDone(id) === done", arg=[name, is_right])
    assert is_right
    assert failures
    for _, names in trials[1:]:  # Typed answers have a checker of their own, in JavaScript.
        assert set(type_in(box, names)) <= set(in_words(judge(names, token)))


@pytest.fixture
def typed(visit):
    """An exercise whose answers are all numbers: its box on a fresh page, and its variant."""
    page = visit("book/main-result.html", width=360, has_touch=True)
    box = page.locator(".book-exercise:has(> details .code-box):has(input):not(:has(select))").first
    return box, Variant.of_book(load(box.get_attribute("id").removeprefix("ex-")))


def test_numbers_are_checked_without_python_and_progress_is_kept(visit, typed):
    box, variant = typed
    verdicts = type_in(box, variant.solved)
    badge = box.page.locator("#contents a.current .progress")
    for _ in range(2):
        expect(box.locator("form .outcome p.right")).to_have_text(verdicts)
        expect(badge).to_have_text(f"1 of {len(placements()['main-result'])} done")
        box.page.reload()
    assert not [url for url in visit.tabs[0].requests if "worker" in url or "editor" in url]
    box.locator("form input").first.fill("12345")
    expect(badge).to_have_count(0)


def test_a_typed_number_near_the_answer_gets_the_notebooks_verdict(typed):
    box, variant = typed
    probe = variant.probes[0]
    for step in range(-24, 25):
        value = float(variant.expected[0]) * (1 + step * probe["rtol"] / 2)
        faults = judge(variant.solved | {probe["answer"]: value}, variant.token(hidden=False))
        fault = box.page.evaluate(
            "async ([p, text]) => (await book.judge(p, text)).fault", [probe, f"{value:.9f}"]
        )
        expected = faults[probe["answer"]]
        assert (fault or "").partition(" is ")[2] == (expected or "").partition(" is ")[2]


NUMBERS = {
    (3 / 8) ** 0.5: "sqrt(3/8)|√6/4|0,6124|０．６１２４|a1 = .6124.|61.24%|\\frac{\\sqrt{6}}{4}",
    2 / math.e**2: "2/e^2|2e⁻²|2*exp(-2)|2 np.exp(-2)|2.707E-1",
    210_000: "2.1×10^5|2.1 x 10⁵|210 000|210\u202f000|210,000|210.000,0|210,000.0|2,1e5",
    -0.5: "- 0.5|−1/2|-½|\u202d-0.5\u202c|-2^-1",
    1.234: "1,234|1.234",
    1 / (2 * math.pi): "1/2π|1/(2pi)",
    math.inf: "∞|inf",
}
REPLIES = {
    "0.15": "○ x: right so far",
    "0.14": "○ x: right so far",
    "1,5e-1": "○ x: right so far. Give more digits. Read as 0.15.",
    "0.16": "✗",
    "0.150": "✗",
    "1/7": "✗ x: x = 1/7 is not right. Try the hint. Read as 0.1428571.",
    "1,466": "✗ x: x = 1,466 is not right. Try the hint. Read as 1466 or 1.466.",
    "<b>1</b>": "○ x: “<b>1</b>” cannot be read",
    **dict.fromkeys(["1/0", "1 1/2", "0.1.466", "1,2,3", "(1", "2+", "sqrt(-1)", ""], "○"),
}


def test_numbers_as_people_type_them(typed):
    def reply(right, text):
        probe = {"value": "x", "rtol": 1e-3, "atol": 1e-6, "mistakes": []}
        probe["right"] = sealed.fingerprint(probe, right)
        script = "async (given) => book.verdict({answer: 'x', ...await book.judge(...given)})"
        return typed[0].page.evaluate_handle(script, [probe, text]).text_content()

    cases = [(right, text, "✓") for right, texts in NUMBERS.items() for text in texts.split("|")]
    cases += [(0.1466, text, start) for text, start in REPLIES.items()]
    cases += [(0.3, "0.2", "✗"), (13, "12", "✗")]
    replies = {(text, start): reply(right, text) for right, text, start in cases}
    assert {case: said for case, said in replies.items() if not said.startswith(case[1])} == {}


def test_code_can_be_stopped_run_again_and_found_after_a_reload(visit, typed, findings):
    box, _ = typed
    write(box, "while True:\n    pass")
    expect(box.locator(".python-status")).to_contain_text("The first run fetches Python, up to")
    assert not [url for url in visit.tabs[0].requests if "worker" in url]
    box.locator("button[name=run]").click()
    expect(box.locator("progress")).to_be_visible()
    expect(box.locator(".python-status")).to_have_text("Running.")
    box.locator("button[name=stop]").click()
    expect(box.locator(".python-status")).to_have_text("Stopped.")
    code = "print('<b>text</b>')\nicl.nonlinear_risk('sin', alpha=-1, kappa=1, tau=2, rho=0)"
    printed, error = check(box, code, "run")
    assert printed == "<b>text</b>\n"
    assert error.startswith("Your code stopped at line 2. ValueError: alpha")
    assert findings(box.page, f"#{box.get_attribute('id')}") == []
    assert box.page.evaluate("document.documentElement.scrollWidth") <= 360
    box.page.reload()
    expect(box.locator(".cm-line")).to_have_text(code.splitlines())


def test_the_keyboard_can_leave_the_editor(typed):
    box, _ = typed
    write(box, "x = 1")
    box.page.keyboard.press("Escape")
    box.page.keyboard.press("Tab")
    expect(box.locator("button[name=run]")).to_be_focused()


def test_a_download_that_fails_says_so_and_can_be_tried_again(visit, typed):
    box, _ = typed
    box.page.context.route("**/numpy.zip*", lambda route: route.fulfill(status=503), times=1)
    assert check(box, "1 + 1", "run") == []
    expect(box.locator(".python-status")).to_contain_text("Python did not start")
    assert check(box, "1 + 1", "run") == ["2\n"]
    visit.tabs[0].errors.clear()


def test_opened_as_a_file_numbers_are_checked_and_python_says_why_not(open_tab, site_dir, typed):
    served, variant = typed
    tab = open_tab((site_dir / "book/main-result.html").as_uri())
    box = tab.page.locator(f"#{served.get_attribute('id')}")
    assert all(verdict.startswith("✓") for verdict in type_in(box, variant.solved))
    assert check(box, "1 + 1", "run") == []
    expect(box.locator(".python-status")).to_contain_text("opened as a file. Run “make serve”")
    tab.close()


LIBRARY = """
ratios = dict(alpha=2, kappa=2, rho=0.1)
results = [
    icl.nonlinear_risk("relu", tau=3, **ratios),
    icl.finite_size_risk("cubic", d=32, tau=3, **ratios),
    *icl.sweep("sin", over={"tau": [0.5, 1, 1.2, 4]}, d=16, repeats=2, rng=0, **ratios).mean,
    icl.simulate("tanh", d=48, tau=3, ridge=0.1, repeats=1, rng=0, **ratios).mean,
    icl.simulate("sign", d=12, alpha=50, kappa=0.25, tau=2, rho=0, repeats=1, rng=0).mean,
]
print(*results)
"""


def test_the_library_gives_the_same_numbers_in_the_page_and_never_nan(chapter):
    page, name = CHECKED[-1]
    box, variant = chapter(page).locator(f"#ex-{name}"), Variant.of_book(load(name))
    (printed,) = check(box, LIBRARY, "run")
    native = variant.run(LIBRARY)["results"]
    assert list(map(float, printed.split())) == pytest.approx(native, rel=1e-5)
    extreme = "icl.nonlinear_risk('sin', alpha=1e-308, kappa=2, tau=3, rho=1e300)"
    assert check(box, extreme, "run")[0].startswith("Your code stopped")
