from fixers.bases.table import Move, TableRule


class ClipGradNorm(TableRule):
    """Add the underscore that `clip_grad_norm` gained.

    It always worked in place. The old name warns.
    """

    name = "clip-grad-norm"
    before = "nn.utils.clip_grad_norm(model.parameters(), 5)"
    after = "nn.utils.clip_grad_norm_(model.parameters(), 5)"
    rows = {"torch.nn.utils.clip_grad_norm": Move("torch.nn.utils.clip_grad_norm_")}
