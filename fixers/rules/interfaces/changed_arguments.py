from collections.abc import Iterator
from typing import NamedTuple

from fixers.context import Context
from fixers.edits.model import Change
from fixers.findings import Proposal, fixed, todo
from fixers.queries.library import is_guarded
from fixers.queries.library_calls import literal, recorded_callees, written_for
from fixers.releases.interfaces import Timeline
from fixers.releases.interfaces.signatures import NOT_LITERAL, SENTINELS, Signature
from fixers.rule import Outcome, Rule
from fixers.syntax import nodes as n

_REMOVED = "was removed"
_TOLD = {
    "keyword": "pass {} by keyword",
    "position": "pass {} by position",
    "drop": "drop {}, for which this was the default",
    "add": "state the old default of {}",
}


class Adjustment(NamedTuple):
    """What one argument needs: to be given a `keyword`, to lose its keyword, to be dropped or added, or a `person`."""

    action: str
    name: str
    argument: n.Argument | None = None
    text: str = ""


class ChangedArguments(Rule):
    """Pass arguments as today's release of a library takes them, or report those that it has lost.

    It goes by recordings of each library's releases, which docs/interfaces.md describes. An argument is given its
    keyword where it changed place or must now have one, renamed where its parameter was, and dropped where it only
    repeats the default of a parameter that is gone.
    """

    name = "changed-arguments"
    changed_in = "any recorded release"
    before = "import librosa\nbank = librosa.filters.mel(16000, 512, 40)"
    after = "import librosa\nbank = librosa.filters.mel(sr=16000, n_fft=512, n_mels=40)"
    general = True
    kinds = (n.Call,)

    def transform(self, call: n.Call, context: Context) -> Outcome:
        callees = recorded_callees(call, context)
        if not callees or not all(
            len(entry.signatures) > 1 and (entry.present or entry.moved) for _, entry, _ in callees
        ):
            return None
        first, *others = (DatedCall(call, *callee, context) for callee in callees)
        if not all(each.ways for each in (first, *others)) or is_guarded(call, context, frozenset({"TypeError"})):
            return None
        return list(first.proposals(agreed=all(each.ways[0][1] == first.ways[0][1] for each in others)))


class DatedCall:
    """A call, read against each of the old signatures that it may have been written for."""

    def __init__(self, call: n.Call, name: str, entry: Timeline, skip: int, context: Context) -> None:
        self.call, self.name, self.entry, self.context = call, name, entry, context
        labels = [argument.label for argument in call.arguments]
        self.placed = [it for it in call.arguments[skip : labels.index("*") if "*" in labels else None] if not it.label]
        self.named = {it.label: it for it in call.arguments if it.label.isidentifier()}
        *self.olds, (_, self.today) = entry.signatures.items()
        self._span = written_for(entry.package, context)
        self.fails = not self._runs_today()
        ways = [(index, self._steps(signature)) for index, signature in self._fitting()]
        self.ways = [way for way in ways if way[1]]
        """What each of those signatures would need. Where the call runs today, that is only for a silent change."""
        maybe_today = self.entry.around(*self._span)[1] >= max(entry.signatures) > self.entry.index_of(self._span[1])
        self.sure = all(steps == ways[0][1] for _, steps in ways) and (self.fails or not maybe_today)

    def _is_taken(self, keyword: str) -> bool:
        """A parameter that gave way to `**kwargs` is not, unless the recording saw it honoured."""
        if keyword in self.today.keywords:
            return True
        if keyword in self.entry.row.get("takes", ()):
            return not (self._is_placeholder(keyword) or self._was_renamed(keyword))
        return self.today.more_keywords and not any(keyword in old.keywords for _, old in self.olds)

    def _is_placeholder(self, name: str) -> bool:
        """Whether the call passes the None that was the default. Among `**kwargs`, that is no longer as if left out."""
        then = self.entry.signature_at(self._span[1])
        given = dict(zip(then.positional, self.placed)) | self.named
        return then.defaults.get(name) == "None" and name in given and self.context.value(given[name].value).is_none

    def _was_renamed(self, name: str) -> bool:
        """To a parameter that is required, and that the call does not name."""
        sure = name in self.entry.heirs and not self.entry.is_guessed(name)
        return sure and self.entry.heirs[name] in {*self.today.required} - {*self.named}

    def _runs_today(self) -> bool:
        tolerated = [name for name in self.named if name not in self.today.keywords and self._is_taken(name)]
        rest = [name for name in self.named if name not in tolerated]
        fits = self.today.accepts(len(self.placed), rest, self.call.starred or bool(tolerated))
        return fits and all(map(self._is_taken, rest))

    def _fitting(self) -> list[tuple[int, Signature]]:
        """Those of the code's time that accept the call. For a call that fails, else the nearest that does."""
        first, last = self.entry.around(*self._span)
        ends = dict(zip(self.entry.signatures, list(self.entry.signatures)[1:]))
        fitting = [it for it in self.olds if it[1].accepts(len(self.placed), self.named, self.call.starred)]
        naming = [it for it in fitting if all(name in it[1].keywords or self._is_taken(name) for name in self.named)]
        fitting = naming or fitting
        timely = [it for it in fitting if (it[0] <= last or it[0] == self.olds[0][0]) and ends[it[0]] > first]
        if timely or not self.fails:
            return timely
        return [it for it in fitting if it[0] <= first][-1:] or fitting[:1]

    def _steps(self, old: Signature) -> list[Adjustment]:
        steps = list(self._by_position(old))
        if not self.fails:
            return steps
        in_place = next((self.placed.index(step.argument) for step in steps if step.argument), len(self.placed))
        steps += self._by_keyword(old, in_order=not steps)
        given = [*old.positional[: len(self.placed)], *self.named]
        given += [self._new_name(name) for name in given] + list(self.today.positional[:in_place])
        for name in (name for name in self.today.required if name not in given and not self.call.starred):
            default = old.defaults.get(name)
            known = default and default not in SENTINELS and name in self.today.keywords
            steps.append(
                Adjustment("add", name, None, default or "")
                if known
                else Adjustment("person", name, None, "is required")
            )
        return steps

    def _by_position(self, old: Signature) -> Iterator[Adjustment]:
        in_place, today = True, self.today
        for index, argument in enumerate(self.placed):
            if index >= len(old.positional):
                if not (in_place and (today.more_positional or index < len(today.positional))):
                    yield Adjustment("person", "", argument, "no longer has a place")
                continue
            name = old.positional[index]
            new = name if self._new_name(name) in old.defaults else self._new_name(name)
            there = today.positional[index] if index < len(today.positional) else None
            swapped_in = new not in today.defaults and there is not None and there not in old.defaults
            if in_place and (
                there == new or swapped_in or there is None and today.more_positional and new not in today.defaults
            ):
                continue
            if in_place and there is None and today.more_positional and not self.fails:
                continue  # a decorator that takes it by position all the same
            in_place = False
            if any(each.label == "*" for each in self.call.arguments):
                yield Adjustment("person", name, argument, "changed place")
            elif (new in today.keywords or self._is_taken(new)) and not self._is_idle(name, argument, old):
                yield Adjustment("keyword", name, argument, new)
            else:
                yield self._lost(name, argument, old)

    def _by_keyword(self, old: Signature, in_order: bool) -> Iterator[Adjustment]:
        filled = self.today.positional[: len(self.placed)] if in_order else ()
        for name, argument in self.named.items():
            new, index = self._new_name(name), list(self.call.arguments).index(argument)
            if name in filled and name in self.today.keywords:
                yield Adjustment("person", name, argument, "changed place")
            elif self._is_taken(name):
                continue
            elif new in self.today.keywords.difference(self.named, filled) and not self._is_idle(name, argument, old):
                yield Adjustment("keyword", name, argument, new)
            elif in_order and index == len(filled) and self.today.positional[index : index + 1] == (new,):
                filled = (*filled, new)
                yield Adjustment("position", name, argument)
            else:
                yield self._lost(name, argument, old)

    def _is_idle(self, name: str, argument: n.Argument, old: Signature) -> bool:
        """An argument at its default is better dropped than given a likely name, or one with another default."""
        new, passed = self._new_name(name), literal(argument.value, self.context)
        if new == name:
            return passed == old.defaults.get(name) == "None" and self.today.defaults.get(name) == NOT_LITERAL
        unlike = self.entry.is_guessed(name) or passed == "None" != self.today.defaults.get(new)
        return unlike and self._lost(name, argument, old).action == "drop"

    def _new_name(self, name: str) -> str:
        return name if name in self.today.defaults else self.entry.heirs.get(name, name)

    def _lost(self, name: str, argument: n.Argument, old: Signature) -> Adjustment:
        """Today's release does what the last real default did, so only that may be dropped."""
        if name in self.today.defaults and name not in self.today.keywords:
            return Adjustment("person", name, argument, "must now be given by position")
        defaults = [each.defaults[name] for _, each in self.olds if name in each.defaults]
        real = [each for each in defaults if each not in SENTINELS] or [it for it in defaults if it == "None"]
        unsaid = [it for it in (*defaults[-1:], old.defaults.get(name)) if it in SENTINELS]
        if literal(argument.value, self.context) in {*real[-1:], *unsaid} - {None, NOT_LITERAL}:
            return Adjustment("drop", name, argument)
        return Adjustment("person", name, argument, _REMOVED)

    def proposals(self, agreed: bool) -> Iterator[Proposal]:
        start, steps = self.ways[0]
        if not self.fails and not self.context.before(
            self.entry.release(self._change(steps[0], start)), self.entry.package
        ):
            return
        alone = [it for it in steps if it.action in ("keyword", "person") and it.argument and it.argument.label]
        together = [step for step in steps if step not in alone]
        for group in filter(None, [together, *([step] for step in alone)]):
            hard = [step for step in group if step.action == "person"]
            when = self.entry.when(self._change((hard or group)[0], start))
            places = [step.argument for step in group if step.argument]
            about = (self.call.func, *places, *[self.call] * (len(places) < len(group)))
            if hard:
                faults = "; ".join(map(self._complaint, hard))
                yield todo(f"The parameters of {self.name} changed {when}: {faults}.", at=hard[0].argument).of(*about)
                continue
            message = f"The parameters of {self.name} changed {when}: {'; '.join(_told(group))}."
            if any(self.entry.is_guessed(step.name) and step.action != "drop" for step in group):
                yield todo(f"{message} Check that it means the same.", self._edits(group)).of(*about)
            elif self.sure and agreed:
                yield fixed(message, self._edits(group), certain=self.fails).of(*about)
            else:
                doubt = f" Old releases differ here; pin {self.entry.package} to say which this was for."
                yield todo(message + doubt, self._edits(group)).of(*about)

    def _change(self, step: Adjustment, start: int) -> int:
        """The release since which this argument has needed its step."""

        def fits(signature: Signature) -> bool:
            if step.argument is None:
                return step.name not in signature.required
            if step.argument.label:
                return step.name in signature.keywords or signature.more_keywords and not self.today.more_keywords
            index = self.placed.index(step.argument)
            return signature.positional[index : index + 1] == (step.name,)

        releases = list(self.entry.signatures)
        last = max((index for index, signature in self.olds if index >= start and fits(signature)), default=start)
        return releases[releases.index(last) + 1]

    def _complaint(self, step: Adjustment) -> str:
        complaint = f"`{step.name}` {step.text}" if step.name else f"an argument {step.text}"
        if step.text == _REMOVED and (had := [list(it.defaults) for _, it in self.olds if step.name in it.defaults]):
            follows = dict(zip(["", *self.today.defaults], self.today.defaults))
            previous, _, following = ["", *had[0], None][had[0].index(step.name) :][:3]
            successor = follows.get(previous or "")
            successor = successor if successor and follows.get(successor) == following else None
            return (
                f"{complaint}, and `{successor}` stands in its place"
                if successor and successor not in had[0]
                else complaint
            )
        return complaint

    def _edits(self, steps: list[Adjustment]) -> Iterator[Change]:
        edit = self.context.edit
        yield from edit.remove_items(
            self.call, [step.argument for step in steps if step.action == "drop" and step.argument]
        )
        for action, name, argument, text in steps:
            if argument is None:
                yield edit.add_argument(self.call, f"{name}={text}")
            elif action == "keyword":
                yield edit.rename(argument, text)
            elif action == "position":
                yield edit.splice(argument, argument.start, argument.value.outer_start, "")


def _told(steps: list[Adjustment]) -> Iterator[str]:
    renamed = [step for step in steps if step.action == "keyword" and step.text != step.name]
    yield from (f"`{step.name}` is now `{step.text}`" for step in renamed)
    for action, words in _TOLD.items():
        if names := [f"`{step.name}`" for step in steps if step.action == action and step not in renamed]:
            yield words.format(", ".join(names))
