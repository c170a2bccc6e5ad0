import re

from fixers.context import Context
from fixers.findings import fixed
from fixers.queries.origins import history
from fixers.queries.uses import call_of
from fixers.rule import Outcome, Rule
from fixers.syntax import nodes as n
from fixers.syntax.base import Node

_MAKERS = tuple(f"omegaconf.OmegaConf.{name}" for name in ("load", "create", "merge", "from_dotlist", "from_cli"))


class OmegaconfKeys(Rule):
    """Ask an OmegaConf configuration with `get` for a key that it may lack, and print it with `to_yaml`.

    A missing key gave None, so `config.logger or default` was the way to give a default. It now raises. A missing key
    that is read in any other way is not found.
    """

    name = "omegaconf-keys"
    labels = ((n.BoolOp, "or"),)
    methods = ("pretty",)
    example_era = ((1, 7), (3, 8))
    before = "from omegaconf import OmegaConf\nconfig = OmegaConf.load(path)\nsteps = config.steps or 1"
    after = before.replace("config.steps", "config.get('steps')")

    def transform(self, node: n.BoolOp | n.Call, context: Context) -> Outcome:
        summaries, edit = context.facts.project.summaries, context.edit
        used = context.once(OmegaconfKeys, lambda: any(it.uses("omegaconf") or it.uses("hydra") for it in summaries))
        if not used or not context.predates("torch-2").maybe:
            return None
        if isinstance(node, n.BoolOp):
            keys = [it for it in node.children[:-1] if isinstance(it, n.Attribute) and _is_config(it.value, context)]
            edits = [edit.replace(it, f"$config.get({it.label!r})", config=it.value) for it in keys]
            return fixed("A missing key now raises.", edits) if edits else None
        owner = node.receiver
        if not owner or node.args or "pretty" in context.facts.project.members:
            return None
        if not _is_config(owner, context) and not re.search("conf|cfg", owner.label):
            return None
        shown = edit.replace(node, "omegaconf.OmegaConf.to_yaml($config, $rest)", config=owner, rest=node.arguments)
        return fixed("pretty is now OmegaConf.to_yaml.", shown)


def _is_config(node: Node, context: Context) -> bool:
    """Whether it is one that OmegaConf made, or a part of one."""

    def is_part(step: Node) -> bool:
        call = step if isinstance(step, n.Call) else call_of(step)
        return call.method in ("get", "pop") if call else isinstance(step, n.Attribute)

    steps = [it for it in history(node, context, is_part) if not is_part(it) and not isinstance(it, n.String)]
    return bool(steps) and all(isinstance(it, n.Call) and context.name(it.func) in _MAKERS for it in steps)
