"""Write the probes: calls from torch's own tables of operations and layers, and the families in `families.txt`."""

import inspect
import re
from collections.abc import Iterator
from itertools import islice, product
from pathlib import Path
from typing import Any

import torch

Line = tuple[str, str]
"""What is probed, and the source."""

LARGEST = 700
_RANDOM_OR_PRIVATE = re.compile(
    r"^(_|masked\.|special\.|signal\.|sparse\.|torch\.|jiterator|native_|grid_sampler|m?[HT]$)|_copy$(?<!index_copy)"
    r"|empty|rand|dropout|bernoulli|cauchy|exponential|geometric|normal$|multinomial|uniform|rrelu|fractional|lowrank"
    r"|resize_|backward|as_strided|multi_head|Lazy|Fractional"
)


def _source(value: Any) -> str:
    """Raises ValueError for what cannot be written for every release."""
    if isinstance(value, torch.Tensor):
        if value.numel() > LARGEST or value.layout != torch.strided or value.is_complex():
            raise ValueError(value)
        shape = ", ".join(map(str, value.shape))
        if value.dtype is torch.bool:
            return f"(R({shape}) > 0)"
        if not value.is_floating_point():
            return f"torch.tensor({value.tolist()}, dtype={value.dtype})"
        if value.numel() > 1 and (value.abs() == 1).all():
            return f"R({shape}).sign()"
        positive = value.numel() > 2 and bool((value >= 0).all())
        return f"{'U' if positive and (value <= 1).all() else 'P' if positive else 'X'}({shape})"
    if isinstance(value, list):
        return f"[{', '.join(map(_source, value))}]"
    if isinstance(value, tuple):
        return f"({', '.join(map(_source, value))}{',' * (len(value) == 1)})"
    if isinstance(value, float):
        return repr(float(f"{value:.3g}")) if abs(value) < 1e300 else f"float('{value}')"
    if value is None or isinstance(value, int | str | torch.dtype):
        return repr(value)
    raise ValueError(value)


def _arguments(function: Any, args: Any, kwargs: dict[str, Any]) -> list[str]:
    """The arguments in full, then without each keyword in turn: an old release may lack it, or default otherwise."""
    try:
        defaults = {name: each.default for name, each in inspect.signature(function).parameters.items()}
    except (TypeError, ValueError):
        defaults = {}
    named = [
        f"{name}={_source(value)}"
        for name, value in kwargs.items()
        if name not in ("device", "requires_grad") and value is not None and repr(value) != repr(defaults.get(name))
        if (name, repr(value)) != ("dtype", "torch.float32")
    ]
    optional = [each for each in named if defaults.get(each.partition("=")[0]) is not inspect.Parameter.empty]
    choices = [named, *([other for other in named if other != dropped] for dropped in optional)]
    return [", ".join([*map(_source, args), *chosen]) for chosen in choices]


def _varied(sources: list[str], count: int) -> list[str]:
    """Each next one has the most words, and pairs of options, that those before it lack."""

    def features(source: str) -> set[Any]:
        shapes = re.sub(r"[XPUR]\(([\d, ]*)\)", lambda shape: f"rank{len(shape[1].split())}", source)
        words = re.findall(r"\w+=[\w'.-]+|[\w'.-]+", re.sub(r"tensor\(.*?dtype", "", shapes))
        options = [word for word in words if re.search("'|True|False", word)]
        return {*words, *product(options, options), len(words)}

    left = {source: features(source) for source in sorted(set(sources), key=lambda each: (len(each), each))}
    full = [source for source in left if not re.search(r"[XPU]\((\)|0|[\d, ]*, 0)", source)]
    chosen, seen = full[:1], set(left.pop(full[0])) if full else set()
    while left and len(chosen) < count:
        best = max(left, key=lambda source: len(left[source] - seen) / (1 if source in full else 3))
        if not left[best] - seen:
            break
        chosen.append(best)
        seen |= left.pop(best)
    return chosen


def operations() -> Iterator[Line]:
    from torch.testing._internal.common_methods_invocations import op_db

    calls: dict[str, list[str]] = {}
    for op in op_db:
        if _RANDOM_OR_PRIVATE.search(op.name):
            continue
        supported = op.supported_dtypes("cpu")
        dtype = next((each for each in (torch.float32, torch.int64) if each in supported), None)
        name, function = op.name.replace("nn.functional.", "F."), torch
        for word in op.name.split("."):
            function = getattr(function, word, None)  # type: ignore[assignment]
        for sample in islice(op.sample_inputs("cpu", dtype), 150) if dtype else ():
            try:
                if callable(function):
                    spelt = name if name.startswith("F.") else f"torch.{name}"
                    given = _arguments(function, (sample.input, *sample.args), sample.kwargs)
                    calls.setdefault(spelt, []).extend(f"{spelt}({each})" for each in given)
                for method in [name] * (not callable(function)) + [f"{name}_"]:
                    if hasattr(torch.Tensor, method) and isinstance(sample.input, torch.Tensor):
                        subject = _source(sample.input) + ".clone()" * method.endswith("_")
                        given = _arguments(None, sample.args, sample.kwargs)
                        calls.setdefault(f"Tensor.{method}", []).extend(f"{subject}.{method}({each})" for each in given)
            except ValueError:
                continue
    for name, sources in calls.items():
        count = 12 if name.startswith("F.") else 1 if name.endswith("_") else 2 if name.count(".") > 1 else 4
        yield from ((name, source) for source in _varied(sources, count))


def layers() -> Iterator[Line]:
    from torch.testing._internal.common_modules import module_db

    for info in module_db:
        name, sources = info.name, {}
        if _RANDOM_OR_PRIVATE.search(name):
            continue
        for sample in info.module_inputs_func(
            info, device="cpu", dtype=torch.float32, requires_grad=False, training=True
        ):
            made, called = sample.constructor_input, sample.forward_input
            try:
                inputs = _arguments(None, called.args, called.kwargs)[0]
                layer = info.module_cls(*made.args, **made.kwargs)
                for each in _arguments(info.module_cls, made.args, made.kwargs):
                    sources[f"m = fill({name}({each})) ; m({inputs})"] = layer
            except ValueError:
                continue
        for place, source in enumerate(_varied([*sources], 5)):
            yield name, source
            making, call = source.split(" ; ")
            layer = sources[source]
            if list(layer.buffers()) or "Transformer" in name or "Attention" in name:
                yield name, f"{making} ; {call} ; m.eval() ; {call}, dict(m.named_buffers())"
            if place == 0:
                yield name, f"{making} ; settings(m), ' '.join(m.state_dict())"
            elif list(layer.parameters()):
                yield name, f"{making} ; ' '.join(m.state_dict())"
            for flag in [flag for flag, held in vars(layer).items() if type(held) is bool and place < 2]:
                if flag != "training" and not flag.startswith("_"):
                    flipped = f"{making} ; {call} ; m.{flag} = not m.{flag}"
                    yield f"{name}.{flag}", f"{flipped} ; {call}, m.eval(){call[1:]}, dict(m.named_buffers())"


def families() -> Iterator[Line]:
    for line in Path(__file__).with_name("families.txt").read_text().splitlines():
        if line and not line.startswith("#"):
            pieces = re.split(r"<<(.*?)>>(?!>)", line)
            for chosen in product(*(piece.split(" | ") for piece in pieces[1::2])):
                pieces[1::2] = chosen
                subject, source = "".join(pieces).split("\t")
                name = subject if subject.endswith("()") else re.sub(r"(?<=\w)\(.*", "", subject)
                yield name.removesuffix("()"), source.replace("$", subject).replace("@@", "".join(chosen[:1]))


def lines() -> list[Line]:
    torch.manual_seed(0)
    found = {source: (subject, source) for subject, source in (*operations(), *layers(), *families())}
    return [line for source, line in found.items() if "dropout_p=0.5" not in source]
