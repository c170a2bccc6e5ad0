"""Write a requirement as its file would: with a new spec or name, beside another, or not at all."""

import re

from fixers.findings import Splice
from fixers.requirements.pins import Pin
from fixers.syntax.base import File

_EXACT = ("", "=", "==", "===")


def in_style(pin: Pin, series: str) -> str:
    """A spec for a series of releases such as `2.14`. An exact pin stays exact, and a range stays a range."""
    operator, space = re.findall(r"^([^\d\s]*)(\s*)", pin.spec)[0]
    if re.search(r"[,|]|\d\s+\S", pin.spec) or operator not in (*_EXACT, "^", "~"):
        return f">={space}{series}"
    if operator not in _EXACT or (pin.package == "python" and not (operator or pin.conda or pin.supported)):
        return f"{operator}{series}"
    if pin.conda and operator:
        return f"={space}{series}"
    # A shell would take `*` for a pattern.
    return f"~={series}.0" if pin.layout == "word" else f"{operator and '=='}{space}{series}.*"


def respecified(pin: Pin, text: str, spec: str, name: str | None = None) -> list[Splice]:
    splices = [Splice(pin.start, pin.end, spec or "*" * (pin.layout == "key"))]
    start, end = pin.entry
    if name:
        at = text.rindex(pin.name, start, pin.start)
        splices.insert(0, Splice(at, at + len(pin.name), name))
    if pin.layout == "word" and text[start] not in "'\"" and re.search("[<>]", spec):
        return [Splice(start, start, "'"), *splices, Splice(end, end, "'")]
    return splices


def added(beside: Pin, text: str, name: str, spec: str) -> Splice | None:
    """None where the layout leaves no place for it."""
    file, (start, end) = File("", text), beside.entry
    lead, newline = text[file.line_start(start) : start], file.newline_at(start)
    quote = text[start] if text[start] in "'\"" else ""
    if beside.layout == "item":
        return Splice(start, start, f"{quote}{name}{spec}{quote}," + (" " if lead.strip() else newline + lead))
    if beside.layout == "word":
        return Splice(end, end, f" {quote}{name}{spec}{quote}")
    if beside.layout == "value":
        return None
    stated = f'{name} = "{spec or "*"}"' if beside.layout == "key" else name + spec
    return Splice(file.line_end(end), file.line_end(end), newline + ("    " if "=" in lead else lead) + stated)


def dropped(pin: Pin, text: str) -> Splice | None:
    """None where more than the requirement would have to go."""
    if pin.layout in ("word", "value"):
        return None
    file, (start, end) = File("", text), pin.entry
    before = text[file.line_start(start) : start]
    if pin.layout == "item":
        comma = re.compile(r"\s*,[ \t]*").match(text, end)
        end = comma.end() if comma else end
        if before.strip() or text[end : file.line_end(end)].strip()[:1] not in ("", "#"):
            last = not comma and text[end : end + 1] == "]" and re.search(r",\s*$", before)
            return Splice(start - len(last[0]) if last else start, end, "")
    elif before.strip(" \t-"):
        return Splice(start, end, "")
    return Splice(file.line_start(start), file.next_line_start(end), "")
