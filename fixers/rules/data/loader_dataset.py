from fixers.context import Context
from fixers.findings import fixed, todo
from fixers.rule import Outcome, Rule
from fixers.syntax import nodes as n
from fixers.syntax.targets import is_stored

_LOADER = "torch.utils.data.DataLoader"


class LoaderDataset(Rule):
    """Keep replacing the dataset or the batch sampler of a `DataLoader` that is already built.

    The assignment now raises, because the loader's sampler goes on counting the first dataset. It did that before
    too, so the port sets the attribute past the check.
    """

    name = "loader-dataset"
    labels = ((n.Attribute, "dataset"), (n.Attribute, "batch_sampler"))
    before = "loader = DataLoader(plain, 8)\nloader.dataset = augmented"
    after = "loader = DataLoader(plain, 8)\nobject.__setattr__(loader, 'dataset', augmented)"

    def transform(self, target: n.Attribute, context: Context) -> Outcome:
        if (
            not is_stored(target)
            or not context.facts.is_a(target.value, _LOADER)
            or _precedes_building(target, context)
        ):
            return None
        if context.facts.defines(target.value, "__setattr__") or "_DataLoader__initialized" in target.file.text:
            return None
        message = f"A DataLoader that is built now refuses a new {target.label}."
        if not isinstance(statement := target.parent, n.Assign) or len(statement.targets) > 1:
            return todo(f"{message} Build another loader.")
        template = f"object.__setattr__($loader, '{target.label}', $new)"
        return fixed(message, context.edit.replace(statement, template, loader=target.value, new=statement.value))


def _precedes_building(target: n.Attribute, context: Context) -> bool:
    """A subclass may set it before it runs the loader's own constructor, or never run that."""
    owner, method = target.enclosing(n.ClassDef), target.enclosing(n.FunctionDef)
    if target.value.label != "self" or not owner or not (constructor := owner.methods.get("__init__")):
        return False
    built = [call.end for call in constructor.find(n.Call) if call.method == "__init__"]
    return not built or method is constructor and target.start < built[0]
