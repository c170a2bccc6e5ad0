"""Follow gym's environments through the project."""

from collections.abc import Iterator
from typing import NamedTuple

from fixers.analysis.values import Class
from fixers.context import Context
from fixers.queries.classes import all_classes
from fixers.queries.library import is_set_by_project
from fixers.queries.uses import call_of, call_taking, mentioning
from fixers.syntax import nodes as n
from fixers.syntax.base import Node

MAKERS = ("gym.make", "gym.envs.make", "gymnasium.make")
_SAME_WRAPPERS = ("TimeLimit", "ClipAction", "RescaleAction", "FlattenObservation", "RecordEpisodeStatistics")
_HARMLESS = ("builtins.", "copy.")
_OWN_INTERFACE = {"step", "reset", "seed", "render", "_step", "_reset", "_observation", "_action", "_reward"}
_OF_WRAPPERS = "env unwrapped close spec action_space observation_space metadata np_random return_queue length_queue"
_BUILT_ON_GYM = ("gym_", "baselines", "stable_baselines", "pybullet_envs", "roboschool", "d4rl", "procgen", "tianshou")


class Environments(NamedTuple):
    made: list[n.Call]
    calls: list[n.Call]
    """Of their methods."""
    passed_on: list[n.Attribute]
    """The attributes that gym's wrappers looked up in the environment inside."""
    doubts: list[str]
    """Why these may not be all the places that meet gym's interface."""


def environments(context: Context) -> Environments:
    made = [call for it in mentioning("make", context) if (call := call_of(it)) and context.name(it) in MAKERS]
    waiting: list[Node] = [*made]
    calls, passed_on, doubts = [], [], list(_own_classes(context))
    for source in waiting:
        for use in context.facts.uses(source):
            parent, taker = use.parent, call_taking(use)
            if isinstance(parent, n.Attribute):
                calls += [call] if (call := call_of(parent)) and not context.facts.callees(call) else []
                waiting += [parent] if parent.label in ("unwrapped", "env") and parent not in waiting else []
                passed_on += [parent] if _is_passed_on(parent, context) else []
            elif taker and _wraps(taker, context):
                waiting += [taker] if taker not in waiting else []
            elif taker and taker.method != "append" and not (context.name(taker.func) or "").startswith(_HARMLESS):
                doubts.append(f"{_place(taker)} hands an environment to {taker.func.text}")
    for method in ("step", "reset"):
        for call in filter(None, map(call_of, mentioning(method, context))):
            receiver = call.receiver and context.value(call.receiver)
            lost = (
                call not in calls and not context.facts.callees(call) and not isinstance(call.parent, n.ExprStatement)
            )
            if lost and receiver and receiver.unknown or call in calls and _also_others(call, waiting, context):
                doubts.append(f"it is not known what {_place(call)} calls")
    imports = {name for summary in context.facts.project.summaries for name in summary.imports}
    doubts += [f"{name} is built on gym" for name in sorted(imports) if name.startswith(_BUILT_ON_GYM)]
    return Environments(made, list(dict.fromkeys(calls)), list(dict.fromkeys(passed_on)), doubts)


def _is_passed_on(attribute: n.Attribute, context: Context) -> bool:
    name, project = attribute.label, context.facts.project
    inside = all(it.label == "unwrapped" for it in context.facts.origins(attribute.value) or [attribute.value])
    own = name in project.members and context.facts.defines(attribute.value, name) or is_set_by_project(name, context)
    return not (inside or own or name.startswith("_") or name in _OWN_INTERFACE or name in _OF_WRAPPERS.split())


def _place(node: Node) -> str:
    return f"{node.file.path}:{node.line}"


def _wraps(call: n.Call, context: Context) -> bool:
    name = context.name(call.func) or ""
    own = (base for atom in context.value(call.func).of(Class) for base in context.facts.classes(atom))
    return name.startswith("gym") and name.endswith(_SAME_WRAPPERS) or any(base.startswith("gym") for base in own)


def _also_others(call: n.Call, sources: list[Node], context: Context) -> bool:
    """Whether the receiver may be something other than these environments."""
    origins = context.facts.origins(call.receiver or call)
    calls = (it for it in origins if isinstance(it, n.Call) and not context.facts.callees(it))
    return any(it not in sources for it in calls)


def _own_classes(context: Context) -> Iterator[str]:
    for cls in all_classes(context):
        if any(base.startswith("gym") for base in context.facts.bases(cls)) and _OWN_INTERFACE & cls.methods.keys():
            yield f"{cls.label} at {_place(cls)} has the old interface too"
