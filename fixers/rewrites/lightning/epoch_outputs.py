"""`training_epoch_end(outputs)` and its like, for which Lightning no longer keeps the outputs."""

from collections.abc import Iterator

from fixers.edits.model import CannotEdit
from fixers.findings import Proposal, todo
from fixers.queries.classes import ancestors, descendants, family, methods_named, returned
from fixers.queries.lightning import hooks_named, reads_parameter
from fixers.rewrites.lightning.hook_plan import HookPlan
from fixers.rewrites.lightning.returned_logs import logged
from fixers.rewrites.methods import mentions, open_with, rename_method, unused_member
from fixers.syntax import nodes as n

STAGES = {"training": "train", "validation": "validation", "test": "test"}
"""As the steps are named, and as the hooks are."""
EARLIER = {"validation": "validation_end", "test": "test_end"}
"""The first names of two such methods."""


def port(plan: HookPlan, stage: str) -> Iterator[Proposal]:
    """The method keeps its body under a new name, and hooks collect the outputs and call it."""
    cls, context, old, hook = plan.cls, plan.context, f"{stage}_epoch_end", f"on_{STAGES[stage]}_epoch_end"
    old = EARLIER[stage] if old not in cls.methods and EARLIER.get(stage) in cls.methods else old
    if old not in cls.methods or methods_named(old, ancestors(cls, context)):
        return
    method, relatives = cls.methods[old], family(cls, context)
    methods = methods_named(old, [cls, *descendants(cls, context)])
    calls = [it for it in mentions(old, context) if it.enclosing(n.ClassDef) in relatives]
    plain = len(method.parameters.items) == 2 and not reads_parameter(method, 0)
    shared = methods != [method] or calls or methods_named("on_epoch_end", relatives)
    if plain and not shared and plan.is_free(hook):
        plan.edits += [rename_method(method, hook, context)]
        plan.edits += context.edit.remove_items(method.parameters, method.parameters.items[1:])
        plan.messages.append(f"{old} is now {hook}.")
    else:
        name = unused_member(f"finish_{stage}_epoch", context)
        _collect(plan, stage, method, name)
        plan.edits += [rename_method(each, name, context) for each in methods]
        plan.edits += [context.edit.rename(each, name) for each in calls]
        plan.messages.append(f"{old} is gone, so hooks collect the outputs and pass them to {name}.")
    if context.predates("lightning-returned-logs").maybe:
        values = [value for each in methods for value in returned(each) if not any(map(value.contains, calls))]
        yield from logged(values, context)
    for other in hooks_named(hook, context, "callback"):
        if any(it.label in ("callback_metrics", "logged_metrics") for it in other.find(n.Attribute)):
            later = "on_validation_end" if stage != "test" else "on_test_end"
            yield todo(f"This now runs before the module's {hook} has logged. Read in {later}.", at=other.name)


def _collect(plan: HookPlan, stage: str, method: n.FunctionDef, name: str) -> None:
    cls, context, relatives = plan.cls, plan.context, family(plan.cls, plan.context)
    if methods_named(f"{stage}_step_end", relatives):
        raise CannotEdit(f"its outputs came from {stage}_step_end, which is gone too")
    steps = methods_named(f"{stage}_step", relatives)
    several = any(len(step.parameters.items) > 3 for step in steps)
    if several and stage == "training":
        raise CannotEdit("its outputs were grouped by optimizer or by split of the batch")
    kept, each_batch = f"self.{unused_member(f'{stage}_outputs', context)}", f"on_{STAGES[stage]}_batch_end"
    output, *others = plan.parameters(each_batch)
    if several and len(others) < 3:
        raise CannotEdit(f"{each_batch} is not told the loader")
    empty = f"{kept} = {'{}' if several else '[]'}"
    if "__init__" in cls.methods and cls.methods["__init__"].body.label != "inline":
        plan.edits.append(open_with(cls.methods["__init__"], [empty], context))
    else:
        plan.run_in(f"on_{'train' if stage == 'training' else stage}_start", [empty], method)
    target = f"{kept}.setdefault({others[2]}, [])" if several else kept
    test = output if stage == "training" else f"{output} is not None"
    plan.run_in(each_batch, [f"if {test}:", f"    {target}.append({output})"], method)
    grouped = [f"by_loader = list({kept}.values())"] * several
    outputs = "by_loader[0] if len(by_loader) == 1 else by_loader" if several else kept
    plan.run_in(f"on_{STAGES[stage]}_epoch_end", [*grouped, f"self.{name}({outputs})", empty], method)
