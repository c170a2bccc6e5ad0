from collections.abc import Iterator

from fixers.context import Context
from fixers.edits.model import Change
from fixers.findings import fixed, note, todo
from fixers.queries.saved_files.parametrizing import objections
from fixers.queries.uses import call_of, mentioning
from fixers.rewrites.definitions import below_imports, free_name
from fixers.rule import Outcome, Rule
from fixers.syntax import nodes as n
from fixers.syntax.base import Node
from fixers.syntax.targets import is_stored

_OLD = ("torch.nn.utils.weight_norm", "torch.nn.utils.weight_norm.weight_norm")
_REMOVERS = ("torch.nn.utils.remove_weight_norm", "torch.nn.utils.weight_norm.remove_weight_norm")
_NEW = "torch.nn.utils.parametrizations.weight_norm"
_HELPER = f'''
def NAME(module, name='weight', dim=0):
    """Torch's parametrization, under the keys that checkpoints have: weight_g and weight_v."""

    def keep_keys(module, state, prefix, metadata):
        for number, ending in enumerate(('_g', '_v')):
            key = prefix + 'parametrizations.%s.original%d' % (name, number)
            if key in state:
                state[prefix + name + ending] = state.pop(key)

    module.REGISTER(keep_keys)
    return {_NEW}(module, name, dim)
'''


class WeightNormParametrization(Rule):
    """Move `weight_norm`, with its remover, to the parametrization that succeeds it.

    The old function warns. Its successor saves other keys, so a project that saves or loads gets a short wrapper that
    keeps the old ones. Where other code would notice the change, a to-do says which.
    """

    name = "weight-norm"
    references = _OLD
    before = "layer = nn.utils.weight_norm(nn.Linear(2, 2))"
    after = "layer = nn.utils.parametrizations.weight_norm(nn.Linear(2, 2))"

    def transform(self, node: Node, context: Context) -> Outcome:
        sites = context.once(self.name, lambda: [it.site for it in _places(_OLD, context)])
        places = [context.facts.project.node(site) for site in sites]
        uses = [it for it in places if not isinstance(it, n.Alias)]
        if uses[:1] != [node] or not context.target_has("weight-norm-deprecated"):
            return None
        if (
            not context.predates("weight-norm-deprecated").maybe
            or "parametrizations" in context.facts.project.mentioned
        ):
            return note("This warns. parametrizations.weight_norm is its successor, but saves other keys.")
        removers = [it for it in _places(_REMOVERS, context) if not isinstance(it, n.Alias)]
        passed = (it for it in removers if not (call := call_of(it)) or call.starred)
        reasons = [f"{it.file.path}:{it.line} passes the remover on" for it in passed]
        if why := next(iter(reasons or objections(context, bool(removers))), None):
            return todo(f"This warns, but still works. It was not moved to parametrizations.weight_norm, as {why}.")
        edits = [*_new_norm(places, context), *(edit for it in removers for edit in _new_remover(it, context))]
        for number, part in enumerate(("weight_g", "weight_v")):
            found = (it for it in mentioning(part, context) if isinstance(it, n.Attribute))
            edits += [context.edit.rename(it, f"parametrizations.weight.original{number}") for it in found]
        return fixed("The old weight_norm is deprecated.", edits, certain=True)


def _places(names: tuple[str, ...], context: Context) -> Iterator[Node]:
    project = context.facts.project
    for number in range(len(project.summaries)):
        nodes = (it for it in project.file(number).nodes if type(it) in (n.Name, n.Attribute, n.Alias))
        whole = (it for it in nodes if type(it.parent) not in (n.Attribute, n.Alias) and not is_stored(it))
        yield from (it for it in whole if context.name(it) in names and _is_spelt_out(it, context))


def _is_spelt_out(node: Node, context: Context) -> bool:
    """A variable that only holds the function needs no edit."""
    if not isinstance(node, n.Name):
        return isinstance(node, n.Alias) or node.label.endswith("weight_norm") and bool(context.name(node.children[0]))
    return all(isinstance(it, n.Alias) for it in context.edit.spelling(node).visible(node.label, node))


def _new_norm(places: list[Node], context: Context) -> Iterator[Change]:
    keeps_keys = context.facts.project.mentioned & {"state_dict", "load_state_dict", "load_from_checkpoint"}
    public = context.interfaces.exists("torch.nn.Module.register_state_dict_post_hook") is not False
    helper = _HELPER.replace("REGISTER", "register_state_dict_post_hook" if public else "_register_state_dict_hook")
    for place in places:
        if isinstance(place, n.Alias):
            yield context.edit.drop_import(place, always=True)
        elif keeps_keys:
            name = free_name("weight_norm", place, context, replaces=context.name(place) or "")
            yield from below_imports(helper.replace("NAME", name), place, context)
            yield context.edit.splice(place, place.start, place.end, name)
        else:
            yield context.edit.replace(place, _NEW)


def _new_remover(remover: Node, context: Context) -> Iterator[Change]:
    call = call_of(remover)
    assert call
    yield context.edit.retarget(remover, "torch.nn.utils.parametrize.remove_parametrizations")
    if not (name := call.argument(1, "name")):
        yield context.edit.add_argument(call, "tensor_name='weight'" if call.arguments[0].label else "'weight'")
    elif name.label:
        yield context.edit.rename(name, "tensor_name")
