"""Compare printed lines."""

from collections.abc import Sequence

from migrate.verify.compare.findings import OrderedDifference, Tally, difference_at
from migrate.verify.compare.tokens import PrintedNumber, PrintedTensor, Token, tokenize
from migrate.verify.compare.tolerance import NOISE_FACTOR, NOISE_WINDOW
from migrate.verify.running.trace import Event

RELATIVE, SMALLEST = 1e-4, 1e-7
MOST_REWRAPPED = 2000
VARYING_NOTE = "Some printed values vary between two runs of the original (times, or rounding), and were allowed for."


def same_text(original: str, port: str) -> bool:
    return original == port or _same_tokens(tokenize(original), tokenize(port))


def compare_lines(
    tally: Tally, lines: Sequence[Sequence[Event]], complete: bool, where: str = "prints", kind: str = "text"
) -> None:
    """`lines` has the original's, the port's and the twin's, each an event with a `text`."""
    original, port, twin = ([line for line in side if line["text"].strip()] for side in lines)
    for index in range(max(len(original), len(port))):
        ours, theirs = (side[index]["text"] if index < len(side) else "" for side in (original, port))
        if not (ours and theirs or complete):
            return
        if same_text(ours, theirs):
            tally.agreed += _has_steady_number(ours, twin[index]["text"] if index < len(twin) else ours)
        elif ours and theirs and _within_noise(original, twin, index, theirs):
            tally.notes.append(VARYING_NOTE)
            tally.agreed += _has_steady_number(ours, twin[index]["text"])
        elif _same_but_for_line_breaks(original[index:], port[index:]):
            tally.agreed += 1
            return
        else:
            message = f"the port {where} {_quote(theirs)} where the original {where} {_quote(ours)}"
            place: Event = port[index] if theirs else {"order": 1 << 61, "site": port[-1].get("site") if port else None}
            varies = bool(twin) and len(twin) != len(original)
            tally.findings.append(OrderedDifference(difference_at(place, kind, message), place["order"], 1.0, varies))
            return


def _has_steady_number(original: str, twin: str) -> bool:
    """Only such a line is evidence."""
    if original == twin:
        return any(map(str.isdigit, original))
    return any(
        isinstance(ours, PrintedNumber) and _same_token(ours, other, 0)
        for ours, other in zip(_flat(original), _flat(twin))
    )


def _quote(text: str) -> str:
    text = " ".join(text.split())
    return repr(text if len(text) <= 200 else text[:200] + "...") if text else "nothing"


def _same_but_for_line_breaks(original: Sequence[Event], port: Sequence[Event]) -> bool:
    if len(original) == len(port) or max(len(original), len(port)) > MOST_REWRAPPED:
        return False
    return same_text(*("\n".join(line["text"] for line in side) for side in (original, port)))


def _same_tokens(original: Sequence[Token], port: Sequence[Token], noise: Sequence[float] = ()) -> bool:
    """A tensor may have become plain numbers, but not the reverse: that is a missing `.item()`."""
    ours, theirs = list(reversed(original)), list(reversed(port))
    slack = iter(noise)
    while ours and theirs:
        first, second = ours.pop(), theirs.pop()
        if isinstance(first, PrintedTensor):
            if first.values is not None:
                ours += reversed(first.values)
                theirs += reversed(second.values or ()) if isinstance(second, PrintedTensor) else [second]
        elif not _same_token(first, second, next(slack, 0.0)):
            return False
    return not ours and not theirs


def _same_token(first: Token, second: Token, noise: float) -> bool:
    if not isinstance(first, PrintedNumber) or not isinstance(second, PrintedNumber):
        return first == second
    apart = abs(first.value - second.value)
    if first.value == second.value or apart <= NOISE_FACTOR * noise:
        return True
    if first.whole and second.whole:
        return False
    step = max(first.step, second.step) if first.step and second.step else 0.0
    return apart <= max(RELATIVE * abs(first.value), 1.01 * step, SMALLEST)


def _flat(text: str) -> list[Token]:
    return [
        part
        for token in tokenize(text)
        for part in (token.values or () if isinstance(token, PrintedTensor) else [token])
    ]


def _shape(tokens: Sequence[Token]) -> list[Token | None]:
    return [None if isinstance(token, PrintedNumber) else token for token in tokens]


def _within_noise(original: Sequence[Event], twin: Sequence[Event], index: int, port: str) -> bool:
    """Each number may stray as the twin's did, in this line and in nearby lines with the same words."""
    if index >= len(twin) or len(twin) != len(original):
        return False
    ours = _flat(original[index]["text"])
    if _shape(ours) != _shape(_flat(twin[index]["text"])):
        return True
    noise = [0.0] * len(ours)
    window = slice(max(0, index - NOISE_WINDOW), index + NOISE_WINDOW)
    for first, second in zip(original[window], twin[window]):
        if first["text"] != second["text"]:
            pair = _flat(first["text"]), _flat(second["text"])
            if _shape(pair[0]) == _shape(pair[1]) == _shape(ours):
                noise = [max(most, _strayed(*tokens)) for most, *tokens in zip(noise, *pair)]
    return any(noise) and _same_tokens(tokenize(original[index]["text"]), tokenize(port), noise)


def _strayed(first: Token, second: Token) -> float:
    return (
        abs(first.value - second.value)
        if isinstance(first, PrintedNumber) and isinstance(second, PrintedNumber)
        else 0.0
    )
