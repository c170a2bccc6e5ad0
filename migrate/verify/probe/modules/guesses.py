"""Candidate values for a parameter, likeliest first, from its name and from how the class uses it."""

from __future__ import absolute_import

import re

from .specs import BATCH, CONFIG, LENGTH, SIDE, WIDTH, code, frozen

MYPY = False
if MYPY:
    from typing import Any

    from .specs import Spec

SHAPES = [
    (BATCH, WIDTH),
    (BATCH, LENGTH, WIDTH),
    (BATCH, 3, SIDE, SIDE),
    (WIDTH, WIDTH),
    (WIDTH, WIDTH, WIDTH),
    (BATCH, WIDTH, WIDTH, WIDTH),
    (BATCH,),
    (1, BATCH, WIDTH),
    (1, 1, WIDTH),
]
INDEX_SHAPES = [(BATCH, LENGTH), (BATCH,), (LENGTH, BATCH), (WIDTH, WIDTH), (WIDTH,), (1,)]
MASK_SHAPES = [(BATCH, LENGTH), (BATCH, LENGTH, LENGTH), (BATCH, LENGTH, 1), (BATCH, WIDTH), (WIDTH, WIDTH)]

RATE = code(0.25)
FLOATS = [("floats", shape) for shape in SHAPES]  # type: list[Spec]
INTEGERS = [("integers", shape, 4) for shape in INDEX_SHAPES]  # type: list[Spec]
MASKS = [("mask", shape, False) for shape in MASK_SHAPES]  # type: list[Spec]
WEIGHTS = [("weights", shape) for shape in MASK_SHAPES]  # type: list[Spec]
LAYERS = [("code", "torch.nn.Linear({0}, {0})".format(WIDTH)), ("code", "torch.nn.ReLU()")]  # type: list[Spec]
LENGTHS = [("code", form.format(lengths)) for lengths in ([3, 3, 2], [3, 3, 2, 2, 1]) for form in ("{}", "longs({})")]


def _codes(*values):
    # type: (*object) -> list[Spec]
    return [code(value) for value in values]


_SIZES = _codes(WIDTH, 2, 1, SIDE)
_LISTS = _codes([WIDTH, WIDTH], [1, 1, 1, 1], (3, SIDE, SIDE), [2, 4])
SETTINGS = [
    (r"^(args|opts?|options|config|conf|hparams|hps?|flags)$", [CONFIG]),
    (r"drop|^p$|momentum|ratio|^rate$|smooth|^lr$", _codes(0.25, 2)),
    (r"^eps", _codes(1e-5)),
    (r"^(alpha|beta|gamma|sigma|temperature|tau|margin|lam\w*)$|slope", _codes(0.5, 2, 1.5)),
    (r"cuda|gpu", _codes(False, 1)),
    (r"^(use|is|has|with|no)_|^(bias|affine|inplace|verbose|training|batch_first|bidirectional)$", _codes(True, False)),
    (r"device", _codes("cpu")),
    (r"(rnn|cell)_?(type)?$", _codes("LSTM", "GRU", "lstm")),
    (r"name$", _codes("name")),
    (r"kernel|ksize|^k_?size|filter_size$", _codes(3, (3, 3), 1, [2, 3])),
    (r"stride|pad|dilat|groups", _codes(1, 2, 0)),
    (r"shape$", _codes((3, SIDE, SIDE), (WIDTH,), (SIDE, SIDE))),
    (r"(^|_)(im|img|image)_?size", _codes(SIDE, 64)),
    (r"layers?$|blocks?$|heads?$|depth|factor|scale|expansion|^n$", _codes(2, 1, [1, 1, 1, 1], WIDTH)),
    (r"(sizes|dims|splits|list)$", _LISTS),
    (r"mask", WEIGHTS[::-1]),
    (r"block|layer|module|model|net$|func|^fn$|activation", LAYERS),
    (r"^(adj|sparse)", [("sparse", (BATCH, BATCH))]),
    (r"^(weights?|embeddings?|[A-Z])$", [("floats", (WIDTH, WIDTH))] + _SIZES),
]  # type: list[tuple[str, list[Spec]]]
MASK = r"mask(?!ed)"
INPUTS = [
    (MASK, MASKS + WEIGHTS),
    (r"lengths?$|lens$", LENGTHS),
    (r"^adj|^sparse|laplacian", [(maker, (size, size)) for size in (BATCH, WIDTH) for maker in ("weights", "sparse")]),
    (r"target|label|^tags?$|ids?$|indices|index|token|word|caption|_seq$|_pos$|^seg|^y$", INTEGERS),
    (r"^t$|^time$", [("positive", (1,))]),
    (r"img|image", FLOATS[2:3]),
    (r"^(alpha|beta|gamma|lam\w*|scale|p|eps\w*)$", _codes(1.5, 0.5)),
    (r"^(dim|axis)$", _codes(1)),
    (r"size$|^n_|^num_|^k$", _SIZES),
    (r"^(use|is|return)_|^train", _codes(False, True)),
]  # type: list[tuple[str, list[Spec]]]
_RATES = re.compile(r"drop|prob|^p$|noise|smooth")
_LEFT_ALONE = re.compile(r"cuda|gpu|device|pretrain|download|verbose|debug|inplace|train")


def _by_name(table, name):
    # type: (list[tuple[str, list[Spec]]], str) -> list[Spec]
    return next((specs for pattern, specs in table if re.search(pattern, name)), [])


def for_setting(name, use):
    # type: (str, dict[str, Any]) -> list[Spec]
    """For an argument of the constructor, an attribute of an options object, or a global that could not be set."""
    named = _by_name(SETTINGS, name)
    found = [frozen(spec) for spec in use.get("words", []) + use.get("objects", [])]
    if use.get("called") and not named:
        found += LAYERS
    if "unpacked" in use:
        found += _codes((WIDTH,) * use["unpacked"], (3,) + (SIDE,) * (use["unpacked"] - 1))
    if use.get("indexed") and "shape" not in name:
        found += _LISTS
    others = _SIZES + _LISTS[:1] + _codes((3, 3), None, 0.5) + LAYERS[:1] + FLOATS[3:4]
    if use.get("attributes") and not named:
        found += [CONFIG] + LAYERS[:1] + FLOATS[3:4]
    return found + named + others


def livelier(name, spec):
    # type: (str, Spec) -> Spec | None
    """A value that may switch on what this one leaves off."""
    if spec[0] != "code" or _LEFT_ALONE.search(name):
        return None
    if spec[1] == "0.0" or (spec[1] in ("0", "None") and _RATES.search(name)):
        return RATE
    other = {"0": 1, "1": 2, "False": True, "True": False}.get(spec[1])
    return None if other is None else code(other)


def for_state(name, methods):
    # type: (str, list[str]) -> list[Spec]
    """Recurrent models usually make their own first state."""
    makers = [method for method in methods if re.match(r"(?i)init_?(hidden|state)s?$", method)]
    if not makers or not re.search(r"^(last_)?hidden$|^h$|^hx$|state$", name):
        return []
    return [("code", "module.{}({})".format(makers[0], batch)) for batch in (LENGTH, BATCH, "", 1)]


def for_input(name, use):
    # type: (str, dict[str, Any]) -> list[Spec]
    found = [tuple(word) for word in use.get("words", [])]
    if "unpacked" in use:
        found += [("tuple", use["unpacked"], spec) for spec in FLOATS[:3]]
    if use.get("called"):
        found += LAYERS
    others = [("tuple", 2, FLOATS[0]), ("tuple", 2, FLOATS[7]), ("tuple", 4, FLOATS[2])] + _codes(None, 2, 0.5, True)
    return found + _by_name(INPUTS, name) + FLOATS + INTEGERS + others
