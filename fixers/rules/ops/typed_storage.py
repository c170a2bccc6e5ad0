from fixers.context import Context
from fixers.findings import fixed, note
from fixers.queries.purity import Cost, can_repeat
from fixers.rule import Outcome, Rule
from fixers.syntax import nodes as n


class TypedStorage(Rule):
    """Replace `storage()` by `untyped_storage()` where the result is the same.

    Typed storages are deprecated. An untyped one counts bytes, not elements.
    """

    name = "typed-storage"
    methods = ("storage",)
    before = "address = torch.ones(2).storage().data_ptr()"
    after = "address = torch.ones(2).untyped_storage().data_ptr()"

    def transform(self, call: n.Call, context: Context) -> Outcome:
        subject, edit = call.receiver, context.edit
        outer = call.parent.parent if call.parent else None
        if not subject or call.arguments or not context.tensor_call(call):
            return None
        asked = outer.func.label if isinstance(outer, n.Call) else ""
        if asked in ("data_ptr", "is_shared", "is_pinned", "nbytes"):
            return fixed("Use the untyped storage.", edit.rename(call.func, "untyped_storage"))
        if asked == "_new_shared":
            return fixed("Allocate as torch's own collate function does.", edit.rename(call.func, "_typed_storage"))
        if not context.value(subject).is_tensor:
            return None
        if outer and asked in ("size", "len") and can_repeat(subject, context, Cost.COMPUTATION):
            counted = edit.replace(outer, "$x.untyped_storage().size() // $x.element_size()", x=subject)
            return fixed("Count the elements from the bytes.", counted)
        return note("storage() is deprecated. untyped_storage() is measured and indexed in bytes.")
