"""Where an exercise is answered on its page: fields for numbers and choices, and a code box."""

import re
from html import escape

from docutils import nodes

from booktools.exercises.variant import Variant
from booktools.runtime.directives import as_script, code_box, html
from booktools.site.folds import fold
from icl_lib.feedback import sealed

_WORD = re.compile(r'`"([^"`]+)"`')  # how a statement offers a choice


def _typed_probes(variant: Variant) -> dict[str, sealed.Probe]:
    """The answers that are one number or word, and are checked as they stand."""
    every = variant.probes
    others = {p["answer"] for p in every if p["value"] != p["answer"] or p["right"]["shape"]}
    probes = {probe["answer"]: probe for probe in every if probe["answer"] not in others}
    return {name: probes[name] for name in variant.exercise.answers if name in probes}


def _field(variant: Variant, name: str, probe: sealed.Probe) -> str:
    words = list(dict.fromkeys(_WORD.findall(variant.statement)))
    if probe["right"]["text"] and any(sealed.matches(probe, w, probe["right"]) for w in words):
        options = "".join(f'<option value="{w}">{w}</option>' for w in map(escape, words))
        control = f'<select name="{name}"><option value="">Choose</option>{options}</select>'
    else:
        # A phone's keypad for decimals has no minus sign, so the keyboard is the ordinary one.
        plain = 'autocomplete="off" autocapitalize="off" spellcheck="false" maxlength="60"'
        control = f'<input type="text" name="{name}" {plain}>'
    label = f'<label><code translate="no">{name}</code>{control}</label>'
    return f'{label}<div class="outcome" role="status"></div>'


def _form(variant: Variant, probes: dict[str, sealed.Probe]) -> nodes.Element:
    exercise = variant.exercise
    controls = "".join(_field(variant, name, probe) for name, probe in probes.items())
    if probes:
        controls += '<button class="main">Check</button>'
    elif not exercise.checks:
        controls = '<label class="tick"><input type="checkbox"> I have done this one</label>'
    about = as_script({"id": exercise.id, "answers": exercise.answers, "probes": probes})
    return html(f'<form class="answers needs-script">{controls}{about}</form>')


def answer_form(variant: Variant) -> list[nodes.Element]:
    exercise, probes = variant.exercise, _typed_probes(variant)
    form = _form(variant, probes)
    if not exercise.stub:
        return [form]
    given = [nodes.literal_block(text, text, language="python") for text in [variant.given] if text]
    token = variant.study_token if exercise.checks else None
    code = code_box(variant.stub, exercise.id, setup=variant.setup, token=token)
    if not probes or len(probes) < len(exercise.answers):
        return [*given, code, form]
    # The statement has the parameters. Data that only the Setup has must stay in view.
    shown, folded = (given, []) if exercise.setup else ([], given)
    python = fold("Work it out in Python", *folded, code, ids=[f"python-{exercise.id}"])
    return [*shown, form, python]
