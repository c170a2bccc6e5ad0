from fixers.analysis.values import Value, agreed
from fixers.context import Context
from fixers.findings import fixed, todo
from fixers.queries.uses import mentioning
from fixers.rule import Outcome, Rule
from fixers.syntax import nodes as n

_F = "torch.nn.functional."
_DROPOUTS = {2: "", 3: "1d", 4: "2d", 5: "3d"}
_NORMS = {2: "1d", 3: "1d", 4: "2d", 5: "3d"}


class LayerRank(Rule):
    """Use the dropout, batch norm or convolution that fits its input's rank.

    The `1d`, `2d` and `3d` variants took inputs of any rank, as a batch. They now warn, raise, or take the input for a
    single sample. The weights and their names stay the same.
    """

    name = "layer-rank"
    calls = (
        *(f"{prefix}{rank}d" for prefix in ("torch.nn.Dropout", f"{_F}dropout") for rank in (2, 3)),
        *(f"torch.nn.BatchNorm{rank}d" for rank in (1, 2, 3)),
        "torch.nn.Conv1d",
        "torch.nn.Conv2d",
    )
    before = "head = nn.Conv1d(3, 8, (1, 5))"
    after = "head = nn.Conv2d(3, 8, (1, 5))"

    def transform(self, call: n.Call, context: Context) -> Outcome:
        name = context.name(call.func) or ""
        given = context.value(call.arg(0, "input") or call) if name.startswith(_F) else context.facts.inputs(call)
        if "Conv" in name:
            kernel = call.arg(2, "kernel_size")
            sizes = context.facts.items(context.value(kernel)) if kernel else None
            suffix = f"{len(sizes)}d" if sizes and int(name[-2]) < len(sizes) <= 3 else None
        else:
            suffix = _suffix(given, _NORMS if "Norm" in name else _DROPOUTS)
        if suffix is None or name.endswith(suffix or "?"):
            return None
        if not context.predates("batch-norm-rank" if "Norm" in name else "unbatched-input").maybe:
            return None
        if name.endswith("ropout3d") and suffix in ("1d", "2d") and not context.before("unbatched-input"):
            return None  # today it takes such an input for one sample, without a word
        edit, short = context.edit.retarget(call.func, name[:-2] + suffix), name.rpartition(".")[2]
        message = f"This input needs {short[:-2]}{suffix}."
        if "ropout" not in name and _told_apart(short, short[:-2] + suffix, context):
            return todo(f"{message} The project also picks layers by class, so check what that then finds.", edit)
        return fixed(message, edit)


def _suffix(given: Value, by_rank: dict[int, str]) -> str | None:
    return agreed(by_rank.get(tensor.rank or 0) for tensor in given.tensors) if given.is_tensor else None


def _told_apart(old: str, new: str, context: Context) -> bool:
    """Whether the project picks layers by one of these classes, or by a part of its name that the other lacks."""

    def words() -> set[str]:
        project = context.facts.project
        strings = (it for number in range(len(project.summaries)) for it in project.file(number).of(n.String))
        return {text for it in strings if 3 < len(it.text) < 20 and isinstance(text := it.value, str)}

    by_name = any((word in old) != (word in new) for word in context.once(_told_apart, words))
    mentions = (it for layer in (old, new) for it in mentioning(layer, context))
    return by_name or any(type(it.parent) in (n.Argument, n.Tuple, n.Compare) for it in mentions)
