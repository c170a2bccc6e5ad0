from fixers.bases.table import Inline, Row, TableRule
from fixers.context import Context
from fixers.edits.model import Edit
from fixers.findings import fixed
from fixers.queries import bindings
from fixers.queries.arguments import bind
from fixers.queries.uses import call_of
from fixers.rewrites.arguments import name_arguments
from fixers.rewrites.definitions import below_imports, free_name
from fixers.rule import Outcome
from fixers.syntax import nodes as n
from fixers.syntax.base import Node

_ALLCLOSE = "torch.testing.assert_allclose"
_SOURCES = {
    **dict.fromkeys(
        (f"torch.utils.data.{home}" for home in ("T_co", "distributed.T_co")),
        "NAME = typing.TypeVar('NAME', covariant=True)",
    ),
    **{f"torch.utils.data.{home}.T": "NAME = typing.TypeVar('NAME')" for home in ("dataset", "dataloader")},
    "torch.autograd.gradcheck.zero_gradients": '''
        def NAME(tensors):
            """Zero the gradient of a tensor, or of each tensor in a nest of sequences."""
            if not torch.is_tensor(tensors):
                for each in tensors if isinstance(tensors, collections.abc.Iterable) else ():
                    NAME(each)
            elif tensors.grad is not None:
                tensors.grad.detach_().zero_()
    ''',
    _ALLCLOSE: '''
        def NAME(actual, expected, rtol=None, atol=None, equal_nan=True, msg=None):
            """Compare values of any dtypes, within looser tolerances than those of `assert_close`."""
            actual = torch.as_tensor(actual)
            expected = expected if torch.is_tensor(expected) else torch.as_tensor(expected, dtype=actual.dtype)
            if rtol is None and atol is None:
                usual = {torch.float16: (1e-3, 1e-3), torch.float32: (1e-4, 1e-5), torch.float64: (1e-5, 1e-8)}
                rtol, atol = max(usual.get(each.dtype, (0, 0)) for each in (actual, expected))
            options = dict(rtol=rtol, atol=atol, equal_nan=equal_nan, msg=msg or None)
            torch.testing.assert_close(actual, expected, check_dtype=False, **options)
    ''',
}


class RestatedHelpers(TableRule):
    """Define in the file what torch no longer offers: `T_co`, `zero_gradients` and `assert_allclose`.

    The last still exists, and warns. Its successor `assert_close` has tighter tolerances and compares dtypes, so it is
    called directly only for two tensors whose tolerances are given.
    """

    name = "restated-helpers"
    example_era = ((1, 8), (3, 7))
    before = "torch.testing.assert_allclose(torch.ones(2), torch.ones(2), rtol=0, atol=0.1)"
    after = before.replace("allclose", "close").replace("0.1", "0.1, equal_nan=True, check_dtype=False")
    rows = dict.fromkeys(_SOURCES, Inline("", ""))

    def transform(self, node: Node, context: Context) -> Outcome:
        name = context.name(node) or ""
        if name not in _SOURCES or name == _ALLCLOSE and not context.predates("torch-2").maybe:
            return None
        if not isinstance(node, n.Alias):
            return super().transform(node, context)
        if bindings.comes_from_project(node, context) or bindings.is_fallback(node):
            return None
        defined = _defined(name, node.bound, node, context) if bindings.is_exported(node, context) else []
        return fixed(f"Do without {name}.", context.edit.drop_import(node, always=True), defined)

    def use(self, node: Node, name: str, row: Row, context: Context) -> Outcome:
        if name == _ALLCLOSE and (call := call_of(node)) and (edits := _as_close(call, context)):
            return fixed("Use assert_close, with the same checks.", edits)
        imported = isinstance(node, n.Name)
        helper = node.label if imported else free_name(node.label, node, context, name)
        renamed = [] if imported else [context.edit.splice(node, node.start, node.end, helper)]
        return fixed(f"This file now defines {helper} itself.", renamed, _defined(name, helper, node, context))


def _defined(name: str, helper: str, at: Node, context: Context) -> list[Edit]:
    return below_imports(_SOURCES[name].replace("NAME", helper), at, context)


def _as_close(call: n.Call, context: Context) -> list[Edit]:
    edit, given = context.edit, bind(call, "actual expected rtol atol equal_nan") or {}
    values = {name: context.value(argument.value) for name, argument in given.items()}
    if not {"actual", "expected", "rtol", "atol"} <= given.keys():
        return []
    if not (values["actual"].is_tensor and values["expected"].is_tensor):
        return []
    if not all(values[name].is_scalar("int", "float") for name in ("rtol", "atol")):
        return []
    added = ["equal_nan=True"] * ("equal_nan" not in given) + ["check_dtype=False"]
    return [
        edit.retarget(call.func, "torch.testing.assert_close"),
        *name_arguments(context, (it for it in given.items() if it[0] not in ("actual", "expected"))),
        edit.add_argument(call, ", ".join(added)),
    ]
