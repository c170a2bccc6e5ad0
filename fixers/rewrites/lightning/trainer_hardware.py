"""The Trainer's old ways to name devices and strategies, as today's `accelerator`, `devices` and `strategy`."""

from collections.abc import Iterator, Sequence

from fixers.context import Context
from fixers.findings import Proposal, fixed, todo
from fixers.queries.origins import calls_behind
from fixers.queries.purity import Cost, can_repeat
from fixers.rewrites.rows import Advice, Becomes, Form, written_out
from fixers.syntax import nodes as n
from fixers.syntax.base import Node

_SEARCHING: dict[str, Form] = {f"'{it}'": f"strategy='{it}_find_unused_parameters_true'" for it in ("ddp", "ddp_spawn")}
"""These looked for parameters that a step left unused, where they now fail."""
_STRATEGIES: dict[str, Form] = {
    **_SEARCHING,
    "None": "",
    **{f"'{it}'": Advice("Use strategy='ddp', where each GPU gets a whole batch.") for it in ("dp", "ddp2", "horovod")},
    "'ddp_sharded'": Advice("Use strategy='fsdp'."),
    "'ddp_cpu'": Advice("Use strategy='ddp_spawn' with accelerator='cpu'."),
}
_DEVICES = ("'cpu'", "'gpu'", "'cuda'", "'auto'", "'tpu'", "'mps'")


def hardware(call: n.Call, context: Context) -> Iterator[Proposal]:
    """`gpus` and `accelerator` together, since the one becomes the other."""
    edit, gpus, accelerator = context.edit, call.argument(None, "gpus"), call.argument(None, "accelerator")
    if not gpus:
        return
    kind = written_out(accelerator.value, context) if accelerator else "None"
    form = _devices(gpus.value, context)
    if isinstance(form, Advice) or call.argument(None, "devices") or call.argument(None, "num_processes"):
        advice = form.text if isinstance(form, Advice) else "Give `accelerator` and `devices` alone."
        yield todo(f"gpus= is no longer taken. {advice}", at=gpus)
    elif kind in _DEVICES:
        yield fixed("gpus= is now devices=.", edit.rename(gpus, "devices"))
    elif accelerator and (call.argument(None, "strategy") or kind not in (*_SEARCHING, "None")):
        yield todo("gpus= is no longer taken. Give `accelerator` and `devices`, and `strategy` for the rest.", at=gpus)
    else:
        value = gpus.value
        parts = {"test": value.test, "body": value.body} if isinstance(value, n.IfExp) else {}
        edits = [edit.replace(gpus, form, it=value, **parts)]
        if accelerator and kind in _SEARCHING and not _has_strategy_plugin(call, context):
            edits.append(edit.replace(accelerator, str(_SEARCHING[kind])))
        elif accelerator:
            edits += edit.remove_items(call, [accelerator])
        yield fixed("gpus= is now accelerator= and devices=.", edits)


def is_ambiguous(call: n.Call, context: Context) -> bool:
    """Whether `accelerator`, beside `gpus`, may be a strategy or a kind of device."""
    accelerator = call.arg(None, "accelerator")
    return bool(accelerator and call.argument(None, "gpus") and not written_out(accelerator, context))


def _has_strategy_plugin(call: n.Call, context: Context) -> bool:
    plugins = call.arg(None, "plugins")
    return bool(plugins and any(_is_strategy(it, context) for it in _listed(plugins)))


def _listed(node: Node) -> Sequence[Node]:
    return node.children if isinstance(node, n.List) else [node]


def _devices(gpus: Node, context: Context) -> str | Advice:
    constant = written_out(gpus, context) or ""
    if constant in ("0", "None", "[]", "False"):
        return "accelerator='cpu'"
    if constant.strip("'").isdigit() and constant.startswith("'"):
        return Advice("Such a string was first an index and later a count. Give devices=[index] or devices=count.")
    if constant:
        return "accelerator='auto', devices=1" if constant == "1" else "accelerator='gpu', devices=$it"
    if isinstance(gpus, n.IfExp) and gpus.body.text == "1" and gpus.orelse.text in ("0", "None"):
        return "accelerator='gpu' if $test else 'cpu', devices=$body"
    if isinstance(gpus, n.List) and gpus.children:
        return "accelerator='gpu', devices=$it"
    if can_repeat(gpus, context, Cost.COMPUTATION) or all(call.method == "get" for call in gpus.find(n.Call)):
        return "accelerator='gpu' if $it else 'cpu', devices=$it or 1"
    return Advice("Give accelerator='gpu' and devices=, or accelerator='cpu' where this is 0 or None.")


def _is_strategy(node: Node, context: Context) -> bool:
    names = [name for name, _ in calls_behind(node, context)]
    return bool(names) and all(name.endswith(("DDPPlugin", "DeepSpeedPlugin", "Strategy")) for name in names)


def strategy_rows(call: n.Call, old: bool, context: Context) -> dict[str, Becomes]:
    """`old` says that the call is known to be written for Lightning 1."""
    rows = {"distributed_backend": Becomes("strategy=$it or 'auto'", _STRATEGIES)}
    if old:
        given = call.arg(None, "strategy")
        unsure = given and not written_out(given, context) and not _is_strategy(given, context)
        rows["strategy"] = Becomes("strategy=$it or 'auto'" if unsure else None, _STRATEGIES)
        rows["devices"] = Becomes(None, {"None": ""})
    if not call.argument(None, "gpus"):
        rows["accelerator"] = Becomes(None, _STRATEGIES)
    if _has_strategy_plugin(call, context):
        rows |= {name: Becomes(None, dict.fromkeys(_SEARCHING, "")) for name in rows if name != "strategy"}
    return rows


def plugin_rows(call: n.Call, context: Context) -> dict[str, Becomes]:
    plugins = call.arg(None, "plugins")
    if not plugins or not _has_strategy_plugin(call, context):
        return {}
    several = Advice("Give the plugin that spreads the training as `strategy`.")
    alone = "strategy=$it[0]" if isinstance(plugins, n.List) else "strategy=$it"
    return {"plugins": Becomes(alone if len(_listed(plugins)) == 1 else several)}
