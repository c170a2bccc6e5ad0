"""Changes to a recipe that may cure what stopped an attempt, each with a cost: the lower, the likelier."""

import posixpath
import re
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import replace

from migrate.verify.found_run import arguments
from migrate.verify.found_run.attempt import Attempt
from migrate.verify.found_run.datasets import first_item
from migrate.verify.found_run.recipe import Recipe
from migrate.verify.modules.project import ModuleIndex
from migrate.verify.probe.device.needs import lacks_gpu
from migrate.verify.probe.stand_ins.contents import kinds_for

Repairs = Iterator[tuple[float, Recipe]]

ESSENTIAL = ("torch", "torchvision", "numpy", "PIL", "cv2", "scipy", "yaml", "pandas", "h5py")
"""A recorder cannot do their work."""
_NO_MODULE = re.compile(r"No module named '?([\w.]+)")
_WANTS_ARGUMENTS = re.compile(r"argv|[uU]sage|with status|without training")
_SHAPES = re.compile(
    r"(?i)^(?!.*out of bounds for axis).*(size|shape|dimension|randrange|low >= high|broadcast|not a number)"
)
_TOO_SMALL = re.compile(r"(?i)too small|larger th[ae]n|greater than|randrange|low >= high|more than 1|not a number")


def repairs(attempt: Attempt, index: ModuleIndex) -> Repairs:
    """A cause that is certain gets its cure alone."""
    recipe, problem = attempt.recipe, attempt.problem or ""
    if attempt.slow and not recipe.program.is_test:
        smaller = recipe.having(loops=1, batch=min(2, recipe.setting("batch")))
        yield 0.5, smaller.given(arguments.halved_batch(recipe.arguments))
    elif lacks_gpu(attempt.output) and not recipe.needs_gpu:
        yield 0, replace(recipe, needs_gpu=True)
    elif missing := _NO_MODULE.findall(attempt.output if recipe.program.is_test else problem):
        yield from _for_module(recipe, missing[-1], index)
    elif not recipe.program.is_test:
        yield from _for_paths(attempt)
        yield from _for_contents(attempt, problem)
        yield from _for_datasets(attempt, index)
        yield from _for_arguments(attempt, problem)
        yield from _less_small(attempt)


def _for_module(recipe: Recipe, name: str, index: ModuleIndex) -> Repairs:
    top = name.partition(".")[0]
    homes = {found[1] for path in index.modules if (found := re.match(rf"(.*?)(?:^|/){top}(?:\.py$|/)", path))}
    for home in sorted(homes, key=len)[:2]:
        yield 0, recipe.adding("path", {posixpath.relpath(home or ".", recipe.folder or "."): ""})
    if name == top and top not in ESSENTIAL and not homes:
        yield 0, recipe.adding("absent", {top: ""})


def _group(path: str) -> str:
    """A pattern for the file and its like."""
    folder, name = posixpath.split(path)
    stem, extension = posixpath.splitext(name)
    like = f"*{extension}" if stem[-1:].isdigit() else name
    pattern = posixpath.join(re.sub(r"(?<=/)[ab](?=/|$)", "?", folder), like)
    return re.sub(r"(?i)(?<![a-z])(train(ing)?|test|val(id(ation)?)?|dev)(?![a-z])", "*", pattern)


def _for_paths(attempt: Attempt) -> Repairs:
    """Paths that the program looked for just before it failed."""
    recipe = attempt.recipe
    missed = list(dict.fromkeys(event["path"] for event in reversed(attempt.trace.others["missed"])))
    for rank, path in enumerate(missed[:3]):
        cost = 0.1 if posixpath.basename(path) in (attempt.problem or "") else 0.7 + 0.5 * rank
        extension = posixpath.splitext(path)[1]
        if not re.fullmatch(r"\.\w*[a-zA-Z]\w*", extension):
            yield cost, recipe.adding("file", {path: "folder"})
        kind = next((kind for kind in kinds_for(path) if kind != "absent"), None)
        if kind and extension:
            like = posixpath.join(posixpath.dirname(path), f"*{extension}") if "/" in path else path
            yield cost, recipe.adding("file", {path if kind == "weights" else like: kind})
        elif kind:
            yield cost + 0.6, recipe.adding("file", {path: kind})
    if posixpath.dirname(recipe.program.path):
        other = "" if recipe.folder else posixpath.dirname(recipe.program.path)
        paths = (posixpath.join(recipe.folder, path) for path in recipe.settings.get("path", ()))
        moved = recipe.having(path={posixpath.relpath(path, other or "."): "" for path in paths}, file={})
        if missed or attempt.stood_in("file"):
            yield 1.5, replace(moved, folder=other)


def _for_contents(attempt: Attempt, problem: str) -> Repairs:
    recipe, groups = attempt.recipe, defaultdict(list)
    for event in attempt.stood_in("file"):
        groups[_group(event["what"])].append(event)
    kinds = {events[0]["made"] for events in groups.values()}
    if unread := re.search(r"cannot identify image file '(.*)'", problem):
        lists = [pattern for pattern, events in groups.items() if events[0]["made"] in ("sentences", "names")]
        yield from ((0.2, recipe.adding("file", {pattern: "labelled-images"})) for pattern in lists[:1])
        yield 0.4, recipe.adding("file", {_group(unread[1]): "image"})
    if groups and "NotADirectory" in problem:
        yield 0.1, recipe.having(listing=f"*/{recipe.setting('listing')}")
    if kinds & {"image", "grey", "images"} and _SHAPES.search(problem):
        sides = (256, 640) if _TOO_SMALL.search(problem) else (32, 224, 28, 256)
        yield from ((0.3 + 0.5 * rank, recipe.having(image_size=side)) for rank, side in enumerate(sides))
    if "audio" in kinds:
        rates = set(re.findall(r"\b(8000|16000|22050|24000|32000|44100|48000)\b", problem))
        yield from ((0.1, recipe.having(sample_rate=int(rate))) for rate in sorted(rates))
    for age, (pattern, events) in enumerate(list(groups.items())[::-1][:3]):
        in_its_reader = events[0]["site"] and f" at {events[0]['site'][0]}:" in problem
        others = [kind for kind in kinds_for(events[0]["what"]) if kind != events[0]["made"]]
        for rank, kind in enumerate(others[:5]):
            cost = (0.8 if in_its_reader else 1.8) + 0.3 * rank + 0.5 * age + ("image" in events[0]["made"])
            yield cost, recipe.adding("file", {pattern: kind})


def _for_datasets(attempt: Attempt, index: ModuleIndex) -> Repairs:
    recipe, others = attempt.recipe, attempt.trace.others
    side, replaced = recipe.setting("image_size"), recipe.settings.get("dataset", {})
    running = [name for event in others["cause"] for name in event["classes"]]
    loaded = [event["name"] for event in others["dataset"]]
    for cost, names in ((1.5, running), (2.0, loaded)):
        for name in dict.fromkeys(names):
            if name not in replaced and (item := first_item(index, recipe.program.files, name, side)):
                yield cost, recipe.adding("dataset", {name: item})
    for cost, name, item in (offer for event in others["cause"] for offer in event["items"]):
        yield cost + 0.2, recipe.adding("dataset", {name: item})
    if replaced and _TOO_SMALL.search(attempt.problem or ""):
        larger = {name: re.sub(rf"\b{side}\b", str(2 * side), item) for name, item in replaced.items()}
        yield 0.2, recipe.having(image_size=2 * side).adding("dataset", larger)


def _for_arguments(attempt: Attempt, problem: str) -> Repairs:
    recipe, evidence = attempt.recipe, attempt.output.rpartition("Traceback")[2]
    for rank, words in enumerate(list(dict.fromkeys(recipe.program.documented))[:2]):
        if recipe.options is None and _WANTS_ARGUMENTS.search(evidence + problem):
            yield 0.8 + rank, replace(recipe, words=words)
        elif recipe.options:
            told = arguments.as_documented(recipe.options, words)
            yield 1.6 + rank, replace(recipe, arguments=told | recipe.arguments)
    for cost, change in arguments.alternatives(recipe.options or (), recipe.arguments, evidence):
        on_gpu = any(option.nargs == 0 for option in change)
        yield cost, replace(recipe.given(change), needs_gpu=recipe.needs_gpu or on_gpu)
    if not recipe.needs_gpu and re.search("(?i)cuda|gpu|UnboundLocal|NameError|with status", evidence + problem):
        yield 1.0, replace(recipe, needs_gpu=True)


def _less_small(attempt: Attempt) -> Repairs:
    """Making the run small may be what broke it."""
    recipe = attempt.recipe
    cost = 0.9 if _SHAPES.search(attempt.problem or "") else 2.4
    narrowed = arguments.narrow(recipe.options or ())
    kept = {option: words for option, words in recipe.arguments.items() if option not in narrowed}
    yield cost, replace(recipe, arguments=kept)
    # Loops are cut short anyway.
    endless = {option: words for option, words in recipe.arguments.items() if not arguments.counts_rounds(option)}
    endless |= {option: recipe.arguments[option] for option in kept if option.required}
    yield 0.3 if "without training" in (attempt.problem or "") else 1.4, replace(recipe, arguments=endless)
    if attempt.stood_in("batch"):
        yield cost - 0.2, recipe.having(batch=0)
    if attempt.stood_in("loop"):
        yield 1.2, recipe.having(loops=0)
    whole = {option: words for option, words in kept.items() if option.required or not arguments.is_shrunk(option)}
    yield cost + 0.6, replace(recipe, arguments=whole)
