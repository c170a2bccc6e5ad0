from fixers.analysis.values import Container
from fixers.bases.speed import SpeedRule
from fixers.context import Context
from fixers.findings import fixed
from fixers.rule import Outcome
from fixers.syntax import nodes as n


class ArrayListTensor(SpeedRule):
    """Join a list of arrays with NumPy before making a tensor of it.

    Torch reads such a list one number at a time, and warns that this is extremely slow. One array is copied whole.
    """

    name = "array-list-tensor"
    calls = ("torch.tensor", "torch.as_tensor", "torch.Tensor", "torch.FloatTensor", "torch.LongTensor")
    run_order = 2  # it wraps the argument, inside whatever other rules do to the call
    before = "batch = torch.tensor([np.zeros(3), np.ones(3)])"
    after = "batch = torch.tensor(np.array([np.zeros(3), np.ones(3)]))"

    def transform(self, call: n.Call, context: Context) -> Outcome:
        data = call.arg(0, "data")
        if data is None or not context.value(data).every(lambda atom: type(atom) is Container and atom.kind == "list"):
            return None
        elements = context.facts.elements(context.value(data))
        if not elements.is_array or elements.rank == 0:
            return None
        return fixed("Join the arrays first.", context.edit.wrap(data, "numpy.array($it)"))
