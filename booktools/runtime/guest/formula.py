"""Read a link from a typed formula, and say in TeX how it was read. It is never run as Python."""

import difflib
import math
import re
import unicodedata
from collections.abc import Callable
from functools import partial
from typing import Any, NamedTuple

import numpy as np

import icl_lib

LONGEST = 300  # characters
KNOTS = np.arange(-3.0, 4.0)


def _curve(g: Any, *heights: float) -> Any:
    """The broken line through the heights at `KNOTS`, continued straight beyond both ends."""
    piece = np.clip(np.floor(g - KNOTS[0]), 0, len(KNOTS) - 2).astype(int)
    return np.array(heights)[piece] + np.diff(heights)[piece] * (g - KNOTS[piece])


_erf = np.vectorize(math.erf, otypes=[float])
_ONE_ARGUMENT = ("sin", "cos", "tan", "arctan", "sinh", "cosh", "tanh", "exp", "log", "sqrt")
FUNCTIONS: dict[str, Callable[..., Any]] = {
    **{name: getattr(np, name) for name in (*_ONE_ARGUMENT, "abs", "sign", "floor", "round")},
    **{f"h{m}": partial(lambda m, g: icl_lib.hermite_polynomials(g, m)[m], m) for m in range(9)},
    "relu": lambda g: np.maximum(g, 0),
    "sigmoid": lambda g: (1 + np.tanh(g / 2)) / 2,
    "silu": lambda g: g * (1 + np.tanh(g / 2)) / 2,
    "gelu": lambda g: g * (1 + _erf(g / math.sqrt(2))) / 2,
    "elu": lambda g: np.maximum(g, 0) + np.expm1(np.minimum(g, 0)),
    "softplus": lambda g: np.logaddexp(0, g),
    "step": lambda g: g > 0,
    "erf": _erf,
    "max": np.maximum,
    "min": np.minimum,
    "clip": np.clip,
    "where": np.where,
    "curve": _curve,
}
_ARGUMENTS = {"max": 2, "min": 2, "clip": 3, "where": 3, "curve": len(KNOTS)}
_OTHER_NAMES = {"maximum": "max", "minimum": "min", "atan": "arctan", "ln": "log", "sgn": "sign"}
_OTHER_NAMES |= {"swish": "silu", "heaviside": "step", "x": "g", "cdot": "*", "times": "*"}
_OPERATORS: dict[str, tuple[Callable[..., Any], str]] = {
    "+": (np.add, "+"),
    "-": (np.subtract, "-"),
    "*": (np.multiply, r"\cdot "),
    "%": (np.mod, r"\bmod "),
    "<": (np.less, "<"),
    ">": (np.greater, ">"),
    "≤": (np.less_equal, r"\le "),
    "≥": (np.greater_equal, r"\ge "),
}
_CLOSING = {"(": ")", "[": "]", "{": "}", "|": "|"}
_SIGNS = {"**": "^", "<=": "≤", ">=": "≥", "−": "-", "–": "-", "×": "*", "·": "*", "⋅": "*"}
_SIGNS |= {"⁄": "/", "÷": "/", "π": " pi ", "√": " sqrt ", "\\": " ", "$": "", "h_": "h"}
_IGNORED = (
    r"^\s*(lambda [gx] ?:|(f ?\( ?[gx] ?\)|[fy]) ?=)|\b(np|numpy|math)\."
    r"|[\u200b-\u200f\u202a-\u202e]|\\(left|right|[,;!])"
)
_WORDS = [*FUNCTIONS, *_OTHER_NAMES, "g", "pi", "e", "frac", "if", "else"]
_WORD = "|".join(sorted(_WORDS, key=len, reverse=True))
_NUMBER = r"(?:[0-9]+\.?[0-9]*|\.[0-9]+)(?:e[-+]?[0-9]+)?"


class _Term(NamedTuple):
    value: Callable[[Any], Any]
    tex: str
    brackets: str = "{}"  # a format for its brackets, which fractions and exponents omit

    def __str__(self) -> str:
        return self.brackets.format(self.tex)


_ATOMS = {
    "g": _Term(lambda g: g, "g"),
    "pi": _Term(lambda g: math.pi, r"\pi "),
    "e": _Term(lambda g: math.e, "e"),
}


def _apply(function: Callable[..., Any], tex: str, *terms: _Term) -> _Term:
    return _Term(lambda g: np.asarray(function(*(t.value(g) for t in terms)), dtype=float), tex)


def _tokens(formula: str) -> list[str]:
    if len(formula) > LONGEST:
        raise ValueError(f"The formula has {len(formula)} characters; keep to {LONGEST}.")
    text = re.sub("⁻?[⁰¹²³⁴-⁹]+", r"^\g<0> ", formula.lower())
    text = re.sub(_IGNORED, "", unicodedata.normalize("NFKC", re.sub("[¼-¾]", r"(\g<0>)", text)))
    text = re.sub(r"\\(?:operatorname|mathrm)\{(\w+)\}", r" \1 ", text)
    for sign, plain in _SIGNS.items():
        text = text.replace(sign, plain)
    # A run of letters may be several words, as in "gsin(g)".
    found = re.findall(rf"{_NUMBER}|(?:{_WORD})(?=(?:{_WORD})*(?![a-z_]))|[a-z_]+|\S", text)
    if not found:
        raise ValueError("The formula is empty. Type one in g, such as tanh(2*g).")
    return [_OTHER_NAMES.get(token, token) for token in found]


class _Reader:
    """Each method reads one level of precedence, from the loosest to the tightest."""

    def __init__(self, formula: str) -> None:
        self.tokens, self.open = [*_tokens(formula), ""], [""]

    def take(self, *wanted: str) -> str:
        return self.tokens.pop(0) if self.tokens[0] in wanted else ""

    def refusal(self) -> ValueError:
        token = self.tokens[0]
        if token == ",":
            cause = "A comma is out of place. A decimal is written with a point: 0.5."
        elif token.isidentifier() and token not in _WORDS:
            close = " or ".join(f"{f}(…)" for f in difflib.get_close_matches(token, FUNCTIONS, 2))
            kind = "function" if self.tokens[1] == "(" else "variable"
            advice = f"Did you mean {close}?" if close else "The variable is g; see the list below."
            cause = f"“{token}” is not a {kind} known here. {advice}"
        elif token:
            cause = f"“{token}” has no place where it stands. Write as in tanh(2g) + 0.3g^2."
        elif self.open[-1]:
            cause = f"“{self.open[-1]}” was never closed."
        else:
            cause = "At the end of the formula, something is missing."
        return ValueError(cause)

    def whole(self) -> _Term:
        try:
            term = self.choice()
        except RecursionError:
            raise ValueError("The formula is nested too deeply; use fewer brackets.") from None
        if self.tokens[0]:
            raise self.refusal()
        return term

    def choice(self) -> _Term:
        term = self.comparison()
        if not self.take("if"):
            return term
        test = self.comparison()
        if not self.take("else"):
            raise self.refusal()
        other = self.choice()
        tex = rf"\begin{{cases}}{term}&\text{{if }}{test}\\{other}&\text{{otherwise}}\end{{cases}}"
        return _apply(np.where, tex, test, term, other)

    def comparison(self) -> _Term:
        term = left = self.sum()
        while sign := self.take("<", ">", "≤", "≥"):  # as in -1 < g < 1
            right, (compare, tex) = self.sum(), _OPERATORS[sign]
            holds = _apply(compare, f"{term}{tex}{right}", left, right)
            term = holds if term is left else _apply(np.multiply, holds.tex, term, holds)
            left = right
        return term

    def sum(self) -> _Term:
        term = self.product()
        while sign := self.take("+", "-"):
            other = self.product()
            term = _apply(_OPERATORS[sign][0], f"{term}{sign}{other}", term, other)
        return term

    def factor_follows(self) -> bool:
        token = self.tokens[0]
        if token == "|":
            return self.open[-1] != "|"
        return token in _CLOSING or (token.isidentifier() and token not in ("if", "else"))

    def product(self) -> _Term:
        term = self.signed()
        while (sign := self.take("*", "/", "%")) or self.factor_follows():
            other = self.signed()
            if sign == "/":
                term = _apply(np.divide, rf"\dfrac{{{term.tex}}}{{{other.tex}}}", term, other)
            else:
                function, tex = _OPERATORS.get(sign, (np.multiply, r"\,"))
                term = _apply(function, f"{term}{tex}{other}", term, other)
        return term

    def signed(self) -> _Term:
        if sign := self.take("+", "-"):
            term = self.signed()
            return term if sign == "+" else _apply(np.negative, f"-{term}", term)
        term = self.atom()
        return self.raised(term, self.signed()) if self.take("^") else term

    def raised(self, base: _Term, power: _Term) -> _Term:
        return _apply(np.power, f"{{{base}}}^{{{power.tex}}}", base, power)

    def bracketed(self, *, several: bool = False) -> list[_Term]:
        self.open.append(self.tokens.pop(0))
        terms = [self.choice()]
        while several and self.take(","):
            terms.append(self.choice())
        if not self.take(_CLOSING[self.open[-1]]):
            raise self.refusal()
        self.open.pop()
        return terms

    def atom(self) -> _Term:
        if (token := self.tokens[0]) in _CLOSING:
            (term,) = self.bracketed()
            if token == "|":
                return _apply(np.abs, rf"\left|{term}\right|", term)
            return term._replace(brackets=r"\left({}\right)")
        if self.take(*_ATOMS):
            return _ATOMS[token]
        if self.take("frac"):
            top, bottom = self.atom(), self.atom()
            return _apply(np.divide, rf"\dfrac{{{top.tex}}}{{{bottom.tex}}}", top, bottom)
        if self.take(*FUNCTIONS):
            if not self.take("^"):
                return self.call(token)
            if self.tokens[0] == "-" or (power := self.atom()).tex.startswith("-"):
                raise ValueError(f"{token}^-1 has two meanings. Write 1/{token}(g), or arctan(g).")
            return self.raised(self.call(token), power)
        if not re.fullmatch(_NUMBER, token):
            raise self.refusal()
        self.take(token)
        return _Term(lambda g: float(token), rf"\text{{{token}}}")

    def call(self, name: str) -> _Term:
        if self.tokens[0] in ("(", "[", "{"):
            terms = self.bracketed(several=True)
        else:  # as in "tanh 2g", "sin g cos g" and "√2 g"
            term = self.signed()
            while name != "sqrt" and self.tokens[0] in _ATOMS:
                other = self.signed()
                term = _apply(np.multiply, rf"{term}\,{other}", term, other)
            terms = [term]
        if len(terms) != (count := _ARGUMENTS.get(name, 1)):
            raise ValueError(
                f"{name} takes {count} argument{'s' * (count > 1)}, and has {len(terms)}. "
                "A decimal is written with a point, as in 0.5."
            )
        inside = ",".join(term.tex for term in terms)
        head = rf"\operatorname{{{name}}}" if name.isalpha() else f"h_{name[1]}"
        tex = rf"\sqrt{{{inside}}}" if name == "sqrt" else rf"{head}\left({inside}\right)"
        if name == "curve":
            if any(np.ndim(term.value(KNOTS)) for term in terms):
                raise ValueError("curve takes 7 numbers: its heights at g = −3, −2, …, 3.")
            terms.insert(0, _ATOMS["g"])
        return _apply(FUNCTIONS[name], tex, *terms)


def as_tex(formula: str) -> str:
    return f"f(g)={_Reader(formula).whole().tex}"


def read_link(formula: str) -> icl_lib.Link:
    """Raises ValueError, with the cause, unless the formula is a link."""
    term = _Reader(formula).whole()
    try:
        return icl_lib.as_link(lambda g: term.value(g) + np.zeros_like(g), "f")
    except ValueError as error:
        # Reword the library's message, which is written for someone who calls it from Python.
        message = (
            str(error).replace("link='f'", "This link").replace("; pass a ", ". It must be a ")
        )
        raise ValueError(message) from None


def curve_heights(formula: str) -> list[float] | None:
    """The heights, if the formula is one ``curve(...)``."""
    reader = _Reader(formula)
    if reader.tokens[0] != "curve":
        return None
    curve = reader.atom()
    return None if reader.tokens[0] else curve.value(KNOTS).round(12).tolist()
