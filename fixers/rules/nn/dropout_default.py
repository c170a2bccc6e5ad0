from fixers.bases.defaults import Default, DefaultRule

_ADVICE = "This dropout never dropped anything. training=self.training was probably meant."


class DropoutDefault(DefaultRule):
    """Keep a functional dropout that was never switched on switched off.

    `training` defaulted to False, so the call did nothing. It now defaults to True, and drops in evaluation too.
    """

    name = "dropout-default"
    before = "x = F.dropout(x, 0.3)"
    after = "x = F.dropout(x, 0.3, training=False)"
    defaults = {
        f"torch.nn.functional.dropout{rank}": Default(2, "training", "False", "dropout-training-default", _ADVICE)
        for rank in ("", "2d", "3d")
    }
