"""A `training_step` that does by hand what Lightning 1 did for several optimizers."""

from fixers.context import Context
from fixers.queries.classes import methods_named, returned
from fixers.rewrites.methods import define
from fixers.syntax import nodes as n
from fixers.syntax.base import Node

_COUNTING_ONCE = """\
if optimizer is optimizers[-1]:
    optimizer.step()
else:  # so that global_step counts batches, as it did
    self.trainer.strategy.optimizer_step(optimizer.optimizer, lambda: None)"""
_SCHEDULERS = """\
ends_epoch = self.trainer.is_last_batch or batch_idx + 1 == self.trainer.num_training_batches
for config in self.trainer.lr_scheduler_configs:
    if config.interval == 'step' or ends_epoch:
        config.scheduler.step()"""


def manual_step(
    name: str, steps: list[n.FunctionDef], relatives: list[n.ClassDef], made: list[Node], context: Context
) -> str:
    """`name` is the method that gives the loss, and `made` what `configure_optimizers` may return."""
    outputs = [value for step in steps for value in returned(step)]
    tensors = all(context.value(value).is_tensor for value in outputs)
    loss = "output" if tensors else "output['loss'] if isinstance(output, dict) else output"
    zeroed = "set_to_none=False" if context.predates("zero-grad-none").maybe else ""
    counted_once = context.predates("lightning-global-step").surely
    turn = [
        "self.toggle_optimizer(optimizer)",
        f"output = self.{name}(batch, batch_idx, optimizer_idx)",
        f"optimizer.zero_grad({zeroed})",
        "if output is not None:",
        f"    self.manual_backward({loss})",
        *(_COUNTING_ONCE if counted_once else "optimizer.step()").split("\n"),
        "self.untoggle_optimizer(optimizer)",
    ]
    body = ["optimizers = self.optimizers()"]
    if not made or not all(map(_is_several, made)):
        body += ["optimizers = optimizers if isinstance(optimizers, list) else [optimizers]"]
    body += ["for optimizer_idx, optimizer in enumerate(optimizers):", *(f"    {line}" for line in turn)]
    if not methods_named("configure_optimizers", relatives) or not all(_lacks_schedulers(it, context) for it in made):
        body.append(_SCHEDULERS)
    return define("training_step(self, batch, batch_idx)", body)


def _optimizers(made: Node) -> Node:
    return (
        made.children[0] if isinstance(made, n.Tuple) and isinstance(next(iter(made.children), None), n.List) else made
    )


def _is_several(made: Node) -> bool:
    listed = _optimizers(made)
    plain = isinstance(listed, n.List) and not any(isinstance(it, n.Starred) for it in listed.children)
    return plain and len(listed.children) > 1


def _lacks_schedulers(made: Node, context: Context) -> bool:
    if _optimizers(made) is not made:
        return made.children[-1].text == "[]"
    return isinstance(made, n.List | n.Tuple) and all(context.facts.is_a(it, "torch.optim.") for it in made.children)
