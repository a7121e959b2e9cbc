"""MyST in, plain Markdown out."""

import pytest
import yaml

from booktools.fields import SourceError
from booktools.myst.syntax import Place
from booktools.notebooks.book import Book
from booktools.notebooks.markdown import Converter

FIRST = """(ch-first)=
# The first

$$ a $$ (eq-first-a)

````{admonition} Aside
$$
b
$$ (eq-first-b)
````

(sec-first-part)=
## A part

```{code-cell} ipython3
---
mystnb:
  figure: {name: fig-first-line, caption: A line.}
---
pass
```
"""


@pytest.fixture(scope="module")
def book(tiny_book):
    second = "(ch-second)=\n# The second\n\n$$ c $$ (eq-second-c)\n"
    return Book(tiny_book(index="# Home\n\n$$ z $$ (eq-home)\n", first=FIRST, second=second).root)


@pytest.fixture
def converter(book):
    return Converter(book, book.pages["book/second"])


@pytest.mark.parametrize(
    ("myst", "plain"),
    [
        ("{eq}`eq-home`, {eq}`eq-first-b`, {eq}`eq-second-c`", "(1), (1.2), (2.1)"),
        ("$$\nc\n$$ (eq-second-c)", r"$$c \tag{2.1}$$"),
        ("{numref}`fig-first-line`", "Figure 1.1"),
        ("{numref}`Chapter %s <ch-first>`", "Chapter 1"),
        ("{numref}`{number}, {name} <ch-first>`", "1, The first"),
        ("{ref}`ch-first`", "Chapter 1: *The first*"),
        ("{ref}`ch-second`", "*The second*"),
        ("{ref}`sec-first-part`", "*A part* in Chapter 1"),
        ("{ref}`earlier <ch-first>`", "earlier"),
        ("{doc}`index` and {doc}`/book/first`", "*Home* and Chapter 1: *The first*"),
        ("[before](first.md) and [](#sec-first-part)", "before and *A part* in Chapter 1"),
        ("[NumPy](https://numpy.org)", "[NumPy](<https://numpy.org>)"),
        ("{cite:t}`lu2025asymptotic`", "Lu et al. (2025)"),
        (
            "{cite:p}`lu2025asymptotic, letey2026nonlinear`",
            "(Lu et al., 2025; Letey et al., 2026a)",
        ),
        ("(label)=\n% a comment\n## Title", "## Title"),
        ("one\nline with $a +\nb$", "one line with $a + b$"),
        ("$$\na % why\n+ 5\\%\n$$", r"$$a + 5\%$$"),
        (r"\$5", "<span>&#36;</span>5"),
        (
            "```{admonition} Why $x$?\n:class: tip\nSee {eq}`eq-first-a`.\n\n$$\nx\n> 0\n$$\n```",
            "> **Why $x$?**\n>\n> See (1.1).\n>\n> $$x > 0$$",
        ),
        (
            "```{admonition} The *proof* of $a_1$\n:class: note dropdown\nEasy.\n```",
            "<details>\n<summary><b>The <em>proof</em> of $a_1$</b></summary>\n\n"
            "> Easy.\n\n</details>",
        ),
        (
            "| a | b |\n|---|--:|\n| $\\|x\\|$ | `p\\|q` |",
            "| a | b |\n| :-- | --: |\n| $\\vert{}x\\vert{}$ | `p\\|q` |",
        ),
    ],
)
def test_conversion(converter, myst, plain):
    assert converter.convert(myst) == plain


@pytest.mark.parametrize(
    "text",
    [
        r"*a* **b** `c` \* &amp; $x^{eq}$",
        "`` {eq}`not-a-role` ``",
        "```python\nprint('{eq}`not-a-role` $')\n```",
        "- one\n  - nested\n- two",
        "3. one\n\n   $$x$$\n\n4. two",
        "> quoted\n>\n> twice",
    ],
)
def test_plain_markdown_is_unchanged(converter, text):
    assert converter.convert(text) == text


@pytest.mark.parametrize(
    ("myst", "message"),
    [
        ("```{figure} a.png\n```", r"directive \{figure\}"),
        (":::{margin}\ntext\n:::", r"directive \{margin\}"),
        ("{term}`link`", r"role \{term\}.*use one of \{eq\}"),
        ("{eq}`eq-absent`", "undefined label: 'eq-absent'"),
        ("{eq}`fig-first-line`", "no number"),
        ("{numref}`sec-first-part`", "no number"),
        ("{ref}`eq-first-a`", "no title"),
        ("{cite:p}`nobody`", "'nobody'"),
        ("[data](data.csv)", "'data.csv' is not a page"),
        ("![a plot](plot.png)", "image"),
        ("<div>raw</div>", "html block"),
        ("a {{ value }}", "substitution"),
        ("costs $5", "not closed"),
        ("so\n$$\nc\n$$ (eq-second-c)", "blank line"),
        ("```{admonition}\ntext\n```", "needs a title"),
        ("- ```{code-cell}\n  pass\n  ```", "top level"),
    ],
)
def test_unknown_syntax_is_an_error_that_says_where(converter, myst, message):
    with pytest.raises(SourceError, match=rf"^page\.md:12: .*{message}"):
        converter.convert(f"Fine.\n\n{myst}", Place("page.md", 10))


def test_an_error_inside_an_admonition_has_its_own_line(converter):
    with pytest.raises(SourceError, match=r"^page\.md:6: "):
        converter.convert(
            "```{admonition} Title\n:class: tip\n\nFine.\n\n{term}`x`\n```", Place("page.md")
        )


def test_the_reference_list_holds_what_was_cited(converter):
    assert converter.citations.reference_list() == ""
    converter.convert("{cite:t}`lu2025asymptotic` and again {cite:p}`lu2025asymptotic`")
    heading, _, entry = converter.citations.reference_list().splitlines()
    assert heading == "## References"
    assert "Asymptotic theory of in-context learning by linear attention" in entry
    assert "(https://doi.org/10.1073/pnas.2502599122)" in entry


def test_an_appendix_has_a_letter(tiny_book):
    root = tiny_book(index="# Home\n", first=FIRST, second="# The second\n").root
    contents = yaml.safe_load((root / "_toc.yml").read_text("utf-8"))
    contents["parts"][0]["style"] = "alphaupper"
    (root / "_toc.yml").write_text(yaml.safe_dump(contents), "utf-8")
    book = Book(root)
    second = book.pages["book/second"]
    text = Converter(book, second).convert_inline("{eq}`eq-first-b` {ref}`ch-first`", second.place)
    assert (text, second.chapter) == ("(A.2) Appendix A: *The first*", "1")
