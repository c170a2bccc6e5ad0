from fixers.bases.table import Move, TableRule

_NAMES = (
    "uniform normal constant eye dirac xavier_uniform xavier_normal kaiming_uniform kaiming_normal orthogonal sparse"
)


class InitialiserNames(TableRule):
    """Add the underscore that the initialisers gained.

    They always worked in place. The old names warn.
    """

    name = "initialiser-names"
    before = "nn.init.xavier_normal(layer.weight)"
    after = "nn.init.xavier_normal_(layer.weight)"
    rows = {f"torch.nn.init.{name}": Move(f"torch.nn.init.{name}_") for name in _NAMES.split()}
