from collections.abc import Iterator

from fixers.context import Context
from fixers.edits.model import CannotEdit, Change
from fixers.findings import Proposal, fixed, note, todo
from fixers.queries.environments import environments
from fixers.queries.library import is_outside
from fixers.queries.origins import is_unread, readers
from fixers.rule import Rule
from fixers.syntax import nodes as n
from fixers.syntax.base import Node

_RENUMBERED = {"Pendulum-v0": "Pendulum-v1", "FrozenLake-v0": "FrozenLake-v1", "FrozenLake8x8-v0": "FrozenLake8x8-v1"}
_KEPT = "CartPole-v0 CartPole-v1 MountainCar-v0 MountainCarContinuous-v0 Acrobot-v1 BipedalWalker-v3 Blackjack-v1"
_HOW = "In gymnasium, reset returns (observation, info) and takes the seed, and step returns five values."


class GymInterface(Rule):
    """Move from gym to gymnasium, whose `reset` and `step` return more.

    The old `done` is `terminated or truncated`. All uses of the environments are ported together, or none: a project
    whose environments cannot all be followed, or that has its own with the old interface, gets one to-do.
    """

    name = "gym-interface"
    references = ("gym", "gym.*", "gymnasium", "gymnasium.*")
    example_era = ((1, 4), (3, 7))
    before = """
        import gym
        env = gym.make('CartPole-v1')
        state = env.reset()
        state, reward, _, info = env.step(0)
    """
    after = """
        import gymnasium as gym
        env = gym.make('CartPole-v1')
        state, _ = env.reset()
        state, reward, _, _, info = env.step(0)
    """

    def transform(self, node: Node, context: Context) -> Iterator[Proposal]:
        if not isinstance(node, n.Alias) or not is_outside("gym", context) or not is_outside("gymnasium", context):
            return
        imports = context.once(GymInterface, lambda: [it.site for it in _imports(context)])
        if not imports or node.site != imports[0]:
            return
        made, calls, passed_on, doubts = environments(context)
        aliases = [it for it in map(context.facts.project.node, imports) if _module(it).partition(".")[0] == "gym"]
        counts = {len(targets.children) for call in calls if call.method == "step" and (targets := _targets(call))}
        if 5 in counts or not (4 in counts or aliases and context.predates("gym-step-results").surely):
            return
        try:
            edits = [edit for call in calls for edit in _ported(call, context)]
        except CannotEdit as refusal:
            doubts.append(str(refusal))
        if doubts or not made:
            reason = doubts[0] if doubts else "no call of gym.make was found"
            yield todo(f"gym's old interface is gone. {_HOW} No edit was made: {reason}.")
            return
        names = [(name, name.value) for call in made if isinstance(name := call.arg(0, "id"), n.String)]
        edits += [context.edit.replace(name, repr(_RENUMBERED[it])) for name, it in names if it in _RENUMBERED]
        edits += [context.edit.wrap(it.value, "$it.unwrapped") for it in passed_on]
        yield fixed(_HOW, edits, (edit for alias in aliases for edit in _from_gymnasium(alias, context)))
        yield note("gymnasium draws other numbers from the same seed, so episodes start from other states.")
        for name, it in names:
            if it not in (*_KEPT.split(), *_RENUMBERED, *_RENUMBERED.values()):
                yield todo(f"See which version of {it!r} gymnasium has, and which extra package it needs.", at=name)
        for call in (call for call in calls if call.method == "render"):
            yield todo("render now takes no arguments. Give render_mode='human' or 'rgb_array' to make.", at=call)


def _module(alias: Node) -> str:
    return alias.parent.label if isinstance(alias.parent, n.ImportFrom) else alias.label


def _imports(context: Context) -> Iterator[Node]:
    project = context.facts.project
    for number in (number for number, summary in enumerate(project.summaries) if "gym" in summary.text):
        yield from (
            it for it in project.file(number).of(n.Alias) if _module(it).partition(".")[0] in ("gym", "gymnasium")
        )


def _from_gymnasium(alias: Node, context: Context) -> Iterator[Change]:
    statement, edit = alias.parent, context.edit
    if isinstance(statement, n.ImportFrom):
        start = statement.start + statement.text.index("gym")
        yield edit.splice(statement, start, start + len("gym"), "gymnasium")
    elif isinstance(alias, n.Alias) and alias.asname:
        yield edit.splice(alias, alias.start, alias.start + len("gym"), "gymnasium")
    else:
        yield edit.splice(alias, alias.start, alias.end, "gymnasium as gym")


def _targets(call: n.Call) -> Node | None:
    match call.parent:
        case n.Assign(targets=[n.Tuple() | n.List() as targets]):
            return targets
    return None


def _ported(call: n.Call, context: Context) -> Iterator[Change]:
    edit, parent, targets = context.edit, call.parent, _targets(call)
    if call.method == "seed":
        if not isinstance(parent, n.ExprStatement) or len(call.arguments) > 1 or call.starred:
            raise CannotEdit(f"line {call.line} of {call.file.path} reads what seed returns")
        yield edit.rename(call.func, "reset")
        yield from (edit.rename(argument, "seed") for argument in call.arguments)
    elif isinstance(parent, n.ExprStatement):
        return
    elif call.method == "reset":
        target = parent.targets[0] if isinstance(parent, n.Assign) and len(parent.targets) == 1 else None
        reads_underscore = any(it.label == "_" and readers(it) for it in call.file.of(n.Name))
        if isinstance(target, n.Name | n.Attribute) and not reads_underscore:
            yield edit.splice(target, target.end, target.end, ", _")
        else:
            yield edit.wrap(call, "$it[0]")
    elif call.method == "step" and not (isinstance(parent, n.Subscript) and parent.index.text in ("0", "1", ":2")):
        if not parent or not targets or len(targets.children) != 4 or "TimeLimit.truncated" in call.file.text:
            raise CannotEdit(f"line {call.line} of {call.file.path} takes the result of step in an unusual way")
        done = targets.children[2]
        if is_unread(done):
            yield edit.splice(done, done.end, done.end, ", _")
            return
        ended, cut = (edit.spelling(call).unused_name(name) for name in ("terminated", "truncated"))
        yield edit.splice(done, done.start, done.end, f"{ended}, {cut}")
        yield edit.insert_after(parent, f"{done.text} = {ended} or {cut}")
