"""Build HTML so that a plain string is always text."""

from collections.abc import Iterable
from html import escape

from migrate.words import printable


class Markup(str):
    """HTML that is ready to use."""


Content = str | Iterable["Content"] | None


def joined(content: Content) -> Markup:
    if content is None or isinstance(content, Markup):
        return content or Markup()
    return Markup(escape(printable(content)) if isinstance(content, str) else "".join(map(joined, content)))


def tag(name: str, /, *content: Content, **attributes: object) -> Markup:
    """`td.old.code` has two classes. In an attribute's name `_` stands for `-`; one that is None is left out."""
    name, *classes = filter(None, name.split("."))
    named = {"class": " ".join(classes) or None} | attributes
    given = (f' {key.replace("_", "-")}="{joined(str(value))}"' for key, value in named.items() if value is not None)
    return Markup(f"<{name}{''.join(given)}>{joined(content)}</{name}>")


def prose(text: str) -> Markup:
    """Words in backticks are code."""
    parts = text.replace("\n", " ").split("`")
    if len(parts) % 2 == 0:
        return joined("`".join(parts))
    return joined(tag("code", part) if index % 2 else part for index, part in enumerate(parts))


def badge(word: str, state: str = "") -> Markup:
    return tag("span.badge", word, data_state=state or word)


def table(heads: Iterable[str], rows: Iterable[Iterable[Content]]) -> Markup:
    body = (tag("tr", (tag("td", cell) for cell in row)) for row in rows)
    return tag("table.plain", tag("tr", (tag("th", head) for head in heads)), body)


def facts(rows: Iterable[tuple[str, Content]]) -> Markup:
    return tag("dl", ((tag("dt", label), tag("dd", value)) for label, value in rows))
