from fixers.context import Context
from fixers.findings import fixed, todo
from fixers.rule import Outcome, Rule
from fixers.syntax import nodes as n
from fixers.syntax.targets import is_stored

_NEW = {"train_data": "data", "test_data": "data", "train_labels": "targets", "test_labels": "targets"}
_DIGITS = ("MNIST", "FashionMNIST", "EMNIST", "KMNIST", "QMNIST")
_SETS = (*_DIGITS, "CIFAR10", "CIFAR100")
_CLASSES = tuple(f"torchvision.datasets.{name}" for name in _SETS)


class DatasetAttributes(Rule):
    """Replace `train_data`, `test_labels` and their kin by `data` and `targets`.

    On MNIST the old names warn and cannot be assigned. On CIFAR they are gone, and assigning them does nothing.
    """

    name = "dataset-attributes"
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
        edit, value = context.edit.rename(node, new), context.value(owner)
        if not facts.is_a(owner, *_CLASSES):
            some = any(name.startswith(_CLASSES) for atom in value.atoms for name in facts.classes(atom))
            likely = some or value.unknown and facts.project.mentioned.intersection(_SETS)
            if not likely or facts.defines(owner, node.label) and not some:
                return None
            return todo(f"If this is one of torchvision's data sets, the attribute is now `{new}`.", edit)
        if facts.defines(owner, node.label) and not context.predates("dataset-attributes").maybe:
            return None
        if facts.defines(owner, new) and facts.defines(owner, node.label):
            return todo(f"It is now `{new}`, which the class already uses for something else. Rename that first.")
        if is_stored(node) and _collides(node):
            return todo(f"Both splits would become `{new}`. Keep the one that `self.train` selects.")
        return fixed(f"It is now `{new}`.", edit)


def _collides(node: n.Attribute) -> bool:
    block = node.enclosing(n.Block)
    return block is not None and any(
        each.label != node.label and _NEW.get(each.label) == _NEW[node.label] and each.value.text == node.value.text
        for each in block.find(n.Attribute)
        if is_stored(each) and each.enclosing(n.Block) is block
    )
