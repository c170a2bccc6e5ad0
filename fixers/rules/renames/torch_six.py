from fixers.bases.table import Advice, Expression, Move, Row, TableRule

_MEMBERS: dict[str, Row] = {
    "string_classes": Expression("(str, bytes)"),
    "int_classes": Move("builtins.int"),
    "container_abcs": Move("collections.abc"),
    "inf": Move("math.inf"),
    "nan": Move("math.nan"),
    "PY2": Expression("False"),
    "PY3": Expression("True"),
    "PY37": Expression("True"),
    "imap": Move("builtins.map"),
    "queue": Move("queue"),
    "builtins": Move("builtins"),
    "StringIO": Move("io.StringIO"),
    "FileNotFoundError": Move("builtins.FileNotFoundError"),
    "with_metaclass": Advice("Write class C(Base, metaclass=M)."),
}
_COPIES = ("torch.utils.data.dataloader", "torch.utils.data._utils.collate")


class TorchSix(TableRule):
    """Replace the names of `torch._six` by their Python 3 meaning.

    The module bridged Python 2 and 3. It is gone, and so are the copies of its names in the data loader.
    """

    name = "torch-six"
    before = """
        from torch._six import string_classes
        named = isinstance(key, string_classes)
    """
    after = "named = isinstance(key, (str, bytes))"
    rows = {
        "torch._six": Advice("Use the Python 3 form of what it provided."),
        **{f"torch._six.{name}": row for name, row in _MEMBERS.items()},
        **{
            f"{module}.{name}": _MEMBERS[name]
            for module in _COPIES
            for name in ("string_classes", "int_classes", "container_abcs")
        },
        "torch.utils.data.sampler._int_classes": _MEMBERS["int_classes"],
    }
