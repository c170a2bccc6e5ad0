import re

from fixers.analysis.values import Container
from fixers.context import Context
from fixers.edits.model import Edit
from fixers.findings import fixed
from fixers.queries.devices.copies import would_share
from fixers.queries.devices.guards import AVAILABLE, changes_defaults, gpu_test, is_gpu_only, is_legacy
from fixers.queries.devices.places import is_changed, is_made_here, makes_tensors
from fixers.queries.uses import call_of, call_taking
from fixers.rewrites.device_variable import Device, any_gpu, device_for
from fixers.rule import Outcome, Rule
from fixers.rules.devices.new_tensor import are_sizes, filled
from fixers.syntax import nodes as n
from fixers.syntax.base import Node
from fixers.syntax.targets import is_stored

# ByteTensor has no dtype here because it usually stands for a mask, and `byte-mask` decides its dtype.
_DTYPES = {"Float": "float", "Double": "double", "Half": "half", "Long": "long", "Int": "int", "Short": "short"}


class CudaTensorType(Rule):
    """Replace `torch.cuda.FloatTensor` and its aliases by `dtype=` and `device=`.

    These constructors are deprecated, and need a GPU. An alias such as `Tensor = torch.cuda.FloatTensor if cuda else
    torch.FloatTensor` goes once each of its uses is understood. Where that cannot be done, the type gains
    its CPU twin.
    """

    name = "cuda-tensor-type"
    references = tuple(f"torch.cuda.{kind}Tensor" for kind in (*_DTYPES, "Byte", "Bool", "Char"))
    run_order = 7
    before = "ids = torch.cuda.LongTensor([4, 0, 2])"
    after = (
        "device = torch.device('cuda' if torch.cuda.is_available() else 'cpu')\n"
        "ids = torch.tensor([4, 0, 2], dtype=torch.long, device=device)"
    )

    def transform(self, node: Node, context: Context) -> Outcome:
        if not isinstance(node, n.Attribute) or context.name(node.value) != "torch.cuda":
            return None
        dtype, parent = _DTYPES.get(node.label.removesuffix("Tensor")), node.parent
        if not is_legacy(context):
            return None
        if dtype is None or changes_defaults(context):
            return _either(node, context) if is_gpu_only(node, context) else None
        if isinstance(parent, n.IfExp) and node is parent.body and isinstance(parent.parent, n.Assign):
            twins = {f"torch.{node.label}", "torch.Tensor" if dtype == "float" else ""}
            device = device_for(parent.test, parent, context) if context.name(parent.orelse) in twins else None
            return device and _dissolve(parent.parent, dtype, device, context, cpu_ran=True)
        if not is_gpu_only(node, context):
            return None
        device = any_gpu(node, context)
        if isinstance(parent, n.Assign):
            return _dissolve(parent, dtype, device, context, cpu_ran=False) or _either(node, context)
        if edits := _converted(node, dtype, device.code, context, cpu_ran=False):
            return fixed("Name the dtype and the device.", edits, device.edits)
        return _either(node, context)


def _either(node: n.Attribute, context: Context) -> Outcome:
    """The CPU's type where there is no GPU."""
    if not makes_tensors(node, context):
        return None
    cast = call_taking(node)
    if cast and cast.method == "type" and would_share(cast, context):
        return None
    test = AVAILABLE if cast and cast.method == "type" or call_of(node) else gpu_test(node, context)
    return fixed("Use the GPU if there is one.", context.edit.wrap(node, f"$it if {test} else torch.{node.label}"))


def _dissolve(alias: n.Assign, dtype: str, device: Device, context: Context, cpu_ran: bool) -> Outcome:
    """Convert every use of an alias and remove it, or do nothing."""
    target, file, spelling = alias.targets[0], alias.file, context.edit.spelling(alias)
    if len(alias.targets) > 1 or not isinstance(target, n.Name) or (file.number, target.label) in context.facts.exports:
        return None
    if spelling.visible(target.label, target) != [target] or not re.fullmatch(r"\w+", device.code):
        return None
    names = (node for node in file.nodes if type(node) is n.Name and node.label == target.label and node is not target)
    uses = [name for name in names if is_stored(name) or spelling.visible(target.label, name) == [target]]
    shadowed = any(spelling.visible(device.code, use) != spelling.visible(device.code, alias) for use in uses)
    edits = [_converted(use, dtype, device.code, context, cpu_ran) for use in uses]
    if not uses or shadowed or not all(edits) or isinstance(alias.parent and alias.parent.parent, n.ClassDef):
        return None
    return fixed("Name the dtype and the device at each use.", context.edit.delete(alias), *edits, device.edits)


def _converted(use: Node, dtype: str, device: str, context: Context, cpu_ran: bool) -> list[Edit]:
    """With `cpu_ran`, the code had a CPU path already, on which nothing was copied either."""
    edit, call = context.edit, use.parent
    if (cast := call_taking(use)) and cast.method == "type" and len(cast.arguments) == 1 and cast.args:
        subject = cast.func.children[0]
        shares = not cpu_ran and is_changed(cast, context) and not is_made_here(subject, context)
        if shares or not context.tensor_call(cast) or context.facts.defines(subject, "to"):
            return []
        if not context.value(subject).is_tensor and not isinstance(subject, n.Call):
            return []  # a module's `type` casts its integer buffers too, and its `to` does not
        place = [edit.splice(cast, use.start, use.start, part) for part in (edit.code(use, device), ", ")]
        return [edit.rename(cast.func, "to"), *place, edit.replace(use, f"torch.{dtype}")]
    if not isinstance(call, n.Call) or not call.args or len(call.args) < len(call.arguments):
        return []
    options, data = [f"dtype=torch.{dtype}", f"device={device}"], context.value(call.args[0])
    if are_sizes(call, context):
        whole, fill = filled(call)
        options = options[dtype == "float" :]
        return [edit.replace(whole, f"torch.{fill}($sizes, $options)", sizes=call.args, options=options)]
    if data.is_array:
        factory = "torch.as_tensor" if cpu_ran else "torch.tensor"
    elif data.every(lambda atom: type(atom) is Container and atom.kind == "list"):
        factory = "torch.tensor"
    else:
        return []
    return [edit.replace(use, factory), *(edit.add_argument(call, option) for option in options)]
