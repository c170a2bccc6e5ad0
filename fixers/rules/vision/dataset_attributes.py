from fixers.context import Context
from fixers.findings import fixed, todo
from fixers.rule import Outcome, Rule
from fixers.syntax import nodes as n
from fixers.syntax.targets import is_stored

_NEW = {"train_data": "data", "test_data": "data", "train_labels": "targets", "test_labels": "targets"}
_DIGITS = ("MNIST", "FashionMNIST", "EMNIST", "KMNIST", "QMNIST")
_SETS = (*_DIGITS, "CIFAR10", "CIFAR100")


class DatasetAttributes(Rule):
    """Replace `train_data`, `test_labels` and their kin by `data` and `targets`.

    On MNIST the old names warn and cannot be assigned. On CIFAR they are gone, and assigning them does nothing.
    """

    name = "dataset-attributes"
    changed_in = "torchvision 0.2.2"
    labels = tuple((n.Attribute, name) for name in _NEW)
    before = """
        from torchvision import datasets
        labels = datasets.MNIST('data').train_labels
    """
    after = """
        from torchvision import datasets
        labels = datasets.MNIST('data').targets
    """

    def transform(self, node: n.Attribute, context: Context) -> Outcome:
        facts, owner, new = context.facts, node.value, _NEW[node.label]
        if not facts.is_a(owner, *(f"torchvision.datasets.{name}" for name in _SETS)):
            likely = context.value(owner).unknown and facts.project.mentioned.intersection(_SETS)
            if not likely or facts.defines(owner, node.label) or _assigned_on_unknown(node, context):
                return None
        elif facts.defines(owner, node.label) and context.dating.releases("torchvision")[0] >= (0, 2, 2):
            return None
        if is_stored(node) and _collides(node):
            return todo(f"Both splits would become `{new}`. Keep the one that `self.train` selects.")
        return fixed(f"It is now `{new}`.", context.edit.rename(node, new))


def _assigned_on_unknown(node: n.Attribute, context: Context) -> bool:
    """Whether the file may keep an attribute of its own under this name, on something that is no data set."""
    same = (each for each in node.file.nodes if isinstance(each, n.Attribute) and each.label == node.label)
    return any(is_stored(each) and context.value(each.value).unknown and "set" not in each.value.text for each in same)


def _collides(node: n.Attribute) -> bool:
    block = node.enclosing(n.Block)
    return block is not None and any(
        each.label != node.label and _NEW.get(each.label) == _NEW[node.label] and each.value.text == node.value.text
        for each in block.find(n.Attribute)
        if is_stored(each) and each.enclosing(n.Block) is block
    )
