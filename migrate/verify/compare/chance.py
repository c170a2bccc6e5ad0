"""Tell which words of a text vary between two runs of the original, and hold the port to all the others."""

import re
from collections.abc import Sequence
from difflib import SequenceMatcher

from migrate.verify.compare.tokens import flat, same_text, same_tokens, shape, strayed, tokenize, without_reprs

SLACK = 2
"""How many words more than either run printed may stand in a stretch that varies, as in `1 m 5 s` for `59 s`."""
MOST_WORDS = 400

_UUID = re.compile(r"[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}")
_BETWEEN_WORDS = re.compile(r"""[\s,;:=|/_()\[\]{}'"]+|(?<=\w)(?<!\de)-|(?<!\d)\.|\.(?!\d)""")


def same_but_for_chance(original: str, twin: str, port: str) -> bool:
    """A number that varies may stray as the twin's did. A word that changes its form, such as a name made up at
    random or a time with another unit, may be anything."""
    ours, twins, theirs = map(_words, (original, twin, port))
    if original == twin or len(ours) > MOST_WORDS or port.count("tensor(") > original.count("tensor("):
        return False
    rounded = [word if word in ours else next((own for own in ours if same_text(own, word)), word) for word in twins]
    reached = {0}
    for _, start, end, twin_start, twin_end in SequenceMatcher(None, ours, rounded, autojunk=False).get_opcodes():
        pairs = list(zip(ours[start:end], twins[twin_start:twin_end]))
        if end - start != twin_end - twin_start:
            reached = _skip(reached, max(end - start, twin_end - twin_start))
            continue
        for own, other in pairs:
            if shape(flat(own)) == shape(flat(other)):
                reached = {at + 1 for at in reached if at < len(theirs) and _within_noise(own, other, theirs[at])}
            else:
                reached = _skip(reached, 1)
    return len(theirs) in reached


def _words(text: str) -> list[str]:
    text = _UUID.sub(lambda found: found[0].replace("-", ""), text)
    return [word for word in _BETWEEN_WORDS.split(without_reprs(text)) if word]


def _skip(reached: set[int], words: int) -> set[int]:
    return {at + skipped for at in reached for skipped in range(words + SLACK + 1)}


def _within_noise(own: str, twin: str, port: str) -> bool:
    noise: Sequence[float] = [strayed(*pair) for pair in zip(flat(own), flat(twin))]
    return same_tokens(tokenize(own), tokenize(port), noise)
