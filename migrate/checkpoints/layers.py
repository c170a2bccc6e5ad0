"""What a project's code says about the layers that its checkpoints are for."""

import re
from collections.abc import Collection, Iterator
from functools import cached_property

from fixers.linking.summary import Project
from fixers.queries.saved_files.layer_names import layer_names
from fixers.syntax import nodes as n

_INSTANCE_NORMS = ("InstanceNorm1d", "InstanceNorm2d", "InstanceNorm3d")
_BATCH_NORMS = ("BatchNorm1d", "BatchNorm2d", "BatchNorm3d", "SyncBatchNorm")


class Layers:
    """Each answer is found when a checkpoint first raises the question."""

    def __init__(self, project: Project, renamed: Collection[str] = ()) -> None:
        """`renamed` are the dotted names that a migration has taken out of the code."""
        self._project, self._renamed = project, renamed

    def _modules(self, *words: str) -> Iterator[n.Module]:
        for number, summary in enumerate(self._project.summaries):
            if any(word in summary.text for word in words):
                yield self._project.module(number)

    @cached_property
    def dotted(self) -> list[str]:
        """The names that lose their dots, with `*` for a part that is computed."""
        modules = self._modules("add_module", "register_buffer", "register_parameter", "OrderedDict")
        return sorted({*self._renamed, *(name for each in modules for name in layer_names(each) if "." in name)})

    @cached_property
    def encoding(self) -> str:
        """That of Python 2's strings, as the project's loads give it."""
        calls = (call for module in self._modules("encoding") for call in module.find(n.Call))
        given = (call.arg(None, "encoding") for call in calls if call.func.text == "torch.load")
        latin = any(each and re.search("latin|8859", each.text, re.IGNORECASE) for each in given)
        return "latin-1" if latin else "utf-8"

    def has_attribute(self, name: str) -> bool:
        return name in self._project.members

    def torch_base(self, name: str) -> str:
        """The class of torch.nn from which the project's class of this name derives; empty if that is not sure."""
        seen = set()
        while name not in seen and len(bases := self._bases.get(name, set())) == 1:
            seen.add(name)
            [(name, from_torch)] = bases
            if from_torch:
                return name
        return ""

    @cached_property
    def _bases(self) -> dict[str, set[tuple[str, bool]]]:
        found: dict[str, set[tuple[str, bool]]] = {}
        for module in self._modules("class "):
            imports = (each for each in module.find(n.ImportFrom) if each.label.startswith("torch.nn"))
            imported = {alias.bound for each in imports for alias in each.aliases}
            for definition in module.find(n.ClassDef):
                for base in definition.bases.children[:1]:
                    from_torch = base.text.startswith(("nn.", "torch.nn.")) or base.text in imported
                    found.setdefault(definition.label, set()).add((base.text.rpartition(".")[2], from_torch))
        return found

    def _options(self, kinds: tuple[str, ...], keyword: str, position: int) -> set[str]:
        """How each mention of these classes sets an option: as `True`, `False`, `default`, or `?` for anything else."""
        found = set()
        for module in self._modules(*kinds):
            for node in module.walk():
                if node.label in kinds and type(node) in (n.Name, n.Attribute) and type(node.parent) is not n.Alias:
                    call = node.enclosing(n.Call)
                    direct = call and call.func is node
                    if call and (direct or call.func.label == "partial"):
                        given = call.arg(position if direct else None, keyword)
                        found.add("default" if not given else given.text if given.text in ("True", "False") else "?")
                    elif not (call and call.func.label == "isinstance"):
                        found.update(("default", "?"))
        return found

    def is_instance_norm(self, affine: bool) -> bool | None:
        """Whether a layer with running statistics, and with a weight or none, is an instance norm that keeps none."""
        if not self._instance_norms & {"?", *(["True"] if affine else ["False", "default"])}:
            return False
        if self._tracking & {"True"}:
            return None if self._tracking - {"True"} else False
        if not affine:
            return None if "False" in self._batch_norms else True
        others = self._batch_norms or any(
            each.uses("torchvision") and "models" in each.mentioned for each in self._project.summaries
        )
        return True if not others else None if "True" in self._instance_norms else False

    @cached_property
    def _instance_norms(self) -> set[str]:
        return self._options(_INSTANCE_NORMS, "affine", 3)

    @cached_property
    def _tracking(self) -> set[str]:
        return self._options(_INSTANCE_NORMS, "track_running_stats", 4)

    @cached_property
    def _batch_norms(self) -> set[str]:
        return self._options(_BATCH_NORMS, "affine", 3)

    def is_parametrized(self, norm: str) -> bool:
        """Whether `weight_norm` or `spectral_norm` is always the parametrization, under its own keys."""
        kinds = set()
        for module in self._modules(norm):
            uses = [node.value.text for node in module.find(n.Attribute) if node.label == norm]
            uses += [each.label for each in module.find(n.ImportFrom) if any(it.label == norm for it in each.aliases)]
            kinds |= {
                use.endswith("parametrizations") and "parametrizations.%s.original" not in module.text for use in uses
            }
        return kinds == {True}
