"""Untrusted Markdown as HTML that runs no script and fetches nothing. Maths becomes MathML."""

import contextlib
import html
import re
import unicodedata
from collections.abc import Mapping
from typing import Any
from urllib.parse import unquote
from xml.etree.ElementTree import tostring

from latex2mathml.converter import convert_to_element
from markdown_it import MarkdownIt
from markupsafe import Markup

from booktools.course.assignments.cells import mapping_of, text_of

_PICTURES = ("image/png", "image/jpeg", "image/gif", "image/webp", "image/svg+xml", "image/bmp")
# As Jupyter does, find the maths first, so that Markdown never sees its * and _ and line breaks.
_PIECES = re.compile(
    r"""(?P<code>(?P<ticks>`+).*?(?P=ticks) | \\\$)
    | \$\$(?P<dollars>.+?)\$\$
    | \\\\?\[(?P<brackets>.+?)\\\\?\]
    | (?P<environment>\\begin\{(?P<name>[a-z]+\*?)\}.*?\\end\{(?P=name)\})
    | \$(?P<dollar>(?:\\.|[^$\\\n]|\n(?![ \t]*\n))+)\$
    | \\\\?\((?P<parentheses>.+?)\\\\?\)""",
    re.VERBOSE | re.DOTALL,
)
_MACRO = re.compile(r"\\(?:newcommand|def|DeclareMathOperator)\b[^$\n]*\}")
_PLACE = re.compile("\ue000(\\d+)\ue001")
_IMAGE_TAG = re.compile(r"""<img\b[^<>]*?\bsrc *= *["']([^"'<>]+)["'][^<>]*>""", re.IGNORECASE)
_UNSAFE_ATTRIBUTES = ("href", "style", "class")


def _styled(letter: str, variant: str) -> str:
    """Chromium ignores `mathvariant`, so use the character that Unicode has for the style."""
    case = "CAPITAL" if letter.isupper() else "SMALL"
    for prefix in ("MATHEMATICAL ", ""):
        with contextlib.suppress(KeyError):
            return unicodedata.lookup(f"{prefix}{variant} {case} {letter}".upper())
    return letter


def _maths(tex: str, display: str) -> str:
    try:
        # Of the aligned environments, the converter sets only align* well.
        known = re.sub(r"\{(align(ed)?|eqnarray\*?|gather\*?)\}", "{align*}", tex)
        known = re.sub(r"\\(label\{[^}]*\}|nonumber|notag)", "", known)
        known = re.sub(r"\\[Bb]igg?[lrm]?\s*(?=\\)", "", known)  # it cannot enlarge \langle
        root = convert_to_element(known, display=display)
    except Exception:  # it has no common base class, and the TeX may be anything
        return f"<code>{html.escape(tex)}</code>"
    for element in root.iter():
        element.text = html.unescape(element.text or "")
        if len(element.text) == 1 and (variant := element.get("mathvariant")):
            element.text = _styled(element.text, variant)
        for name in _UNSAFE_ATTRIBUTES:
            element.attrib.pop(name, None)
    return tostring(root, encoding="unicode", method="html")


def _image(_: Any, tokens: Any, at: int, options: Any, env: Any) -> str:
    address = unquote(str(tokens[at].attrs["src"]))
    forms = env["attachments"].get(address.removeprefix("attachment:").removeprefix("./"))
    if pasted := re.fullmatch(r"data:(.+?);base64,(.+)", address, re.DOTALL):
        forms = {pasted[1]: pasted[2]}
    for kind in (kind for kind in _PICTURES if kind in mapping_of(forms)):
        source = html.escape(f"data:{kind};base64,{text_of(forms[kind])}")
        description = html.escape(tokens[at].content or "A picture in the answer")
        return f'<img src="{source}" alt="{description}">'
    return f"<em>[a picture that is not in the notebook: {html.escape(address[:200])}]</em>"


def _text(_: Any, tokens: Any, at: int, options: Any, env: Any) -> str:
    return _PLACE.sub(lambda place: env["typeset"][int(place[1])], html.escape(tokens[at].content))


_PARSER = MarkdownIt("commonmark", {"html": False}).enable("table").disable(["link", "autolink"])
_PARSER.validateLink = lambda url: True  # type: ignore[method-assign]  # `_image` decides
_PARSER.add_render_rule("image", _image)
_PARSER.add_render_rule("text", _text)
_PARSER.add_render_rule("heading_open", lambda *_: "<p><strong>")
_PARSER.add_render_rule("heading_close", lambda *_: "</strong></p>")


def render(text: str, attachments: Mapping[str, Any] | None = None) -> Markup:
    """HTML for `text`. Only pictures that are in the text or among `attachments` are shown."""
    typed, typeset, macros = [], [], list[str]()

    def set_aside(piece: re.Match[str]) -> str:
        if piece["code"]:
            return piece[0]
        display = "inline" if piece.lastgroup in ("dollar", "parentheses") else "block"
        typed.append(html.escape(piece[0]))
        typeset.append(_maths("".join(macros) + piece[piece.lastgroup or 0], display))
        macros.extend(_MACRO.findall(piece[0]))
        return f"\ue000{len(typed) - 1}\ue001"

    text = _IMAGE_TAG.sub(lambda tag: f"![](<{tag[1]}>)", text.replace("\ue000", ""))
    env = {"attachments": attachments or {}, "typeset": typeset}
    page = _PARSER.render(_PIECES.sub(set_aside, text), env)
    return Markup(_PLACE.sub(lambda place: typed[int(place[1])], page))  # code keeps its TeX
