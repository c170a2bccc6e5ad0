"""Which file an import means, and the usual spelling of names that have several."""

import posixpath
import re
import sys
from collections import defaultdict
from functools import cache

from fixers.linking.summary import Project

LIBRARIES = frozenset(
    {"torch", "torchvision", "numpy", "scipy", "PIL", "yaml", "sklearn", "pandas", "matplotlib", "six", "tqdm", "cv2"}
    | sys.stdlib_module_names
)

_ALIASES = [
    (start, re.compile(re.escape(start) + rest), replacement)
    for start, rest, replacement in [
        ("torch.autograd.", r"(?:variable|function)\.(Variable|Function)\b", r"torch.autograd.\1"),
        ("torch.nn.", r"(?:modules(?:\.[a-z]+)?|parameter|parallel(?:\.data_parallel)?)\.([A-Z]\w+)", r"torch.nn.\1"),
        ("torch.nn.utils.clip_grad.", "", "torch.nn.utils."),
        ("torch.optim.", r"(?!lr_scheduler|swa)[a-z_]+\.([A-Z]\w+)", r"torch.optim.\1"),
        ("torch.utils.data.", r"(?:dataloader|dataset|sampler)\.([A-Z]\w+)", r"torch.utils.data.\1"),
        ("torch.distributions.", r"[a-z_]+\.([A-Z]\w+)", r"torch.distributions.\1"),
        ("torch.cuda.amp.", r"(?:autocast_mode|grad_scaler)\.", "torch.cuda.amp."),
        ("torch.serialization.", r"(load|save)\b", r"torch.\1"),
        ("torch.functional.", r"(\w+)", r"torch.\1"),
        ("torchvision.transforms.transforms.", r"([A-Z]\w+)", r"torchvision.transforms.\1"),
        ("torchvision.datasets.", r"[a-z_\d]+\.([A-Z]\w+)", r"torchvision.datasets.\1"),
        ("__builtin__.", "", "builtins."),
        ("six.moves.builtins.", "", "builtins."),
    ]
]


@cache
def canonical(name: str) -> str:
    for start, pattern, replacement in _ALIASES:
        if name.startswith(start) and pattern.match(name):
            return pattern.sub(replacement, name, 1)
    return name


class Modules:
    """Modules are named by their path from the project's top, without a suffix; a package, by its folder."""

    def __init__(self, project: Project) -> None:
        self._package, _, self._root = project.place.partition("/")
        self.files: dict[str, int] = {}
        self._folders = {""}
        self._by_name: dict[str, list[str]] = defaultdict(list)
        for path, number in project.numbers.items():
            folder, name = posixpath.split(path := self.from_top(path))
            if name.endswith(".py"):
                self.files[folder if name == "__init__.py" else path[:-3]] = number
                while folder not in self._folders:
                    self._folders.add(folder)
                    folder = posixpath.dirname(folder)
        for module in sorted(self._folders | self.files.keys()):
            self._by_name[posixpath.basename(module)].append(module)

    def from_top(self, path: str) -> str:
        return posixpath.normpath(f"{self._root}/{path}") if self._root else path

    def child(self, module: str, name: str) -> str | None:
        path = posixpath.join(module, name)
        return path if path in self.files or path in self._folders else None

    def folder_of(self, module: str) -> str:
        return module if module in self._folders else posixpath.dirname(module)

    def folders_in(self, module: str) -> list[str]:
        return [folder for folder in self._folders if not module or folder.startswith(f"{module}/")]

    def route(self, importer: str, dotted: str, python2: bool) -> list[str | None]:
        """The module that each step of an import reaches, or None once it leaves the project."""
        names, importer = dotted.lstrip(".").split("."), self.from_top(importer)
        if level := len(dotted) - len(dotted.lstrip(".")):
            found: list[str | None] = ["/".join(importer.split("/")[:-level])]
        else:
            found = [self._top_level(importer, names.pop(0), python2)]
        for name in filter(None, names):
            found.append(None if found[-1] is None else self.child(found[-1], name))
        return found

    def _top_level(self, importer: str, name: str, python2: bool) -> str | None:
        """The project's module that `import name` finds in the file `importer`, if any."""
        folder = posixpath.dirname(importer)
        library = name in LIBRARIES
        while True:
            found = self.child(folder, name)
            # A script's own folder comes first on the path. A package's does only in Python 2.
            shadows = found in self.files and (python2 or folder not in self.files)
            if name == "torch" and found in self._folders:  # a copy of torch's own source: the models know more
                return None
            if found and found + ".py" != importer and (shadows or not library):
                return found
            if not folder:
                break
            folder, python2 = posixpath.dirname(folder), False
        if name == self._package and "" in self.files:
            return ""
        candidates = [module for module in self._by_name.get(name, ()) if module + ".py" != importer]
        return candidates[0] if len(candidates) == 1 and not library else None  # reached through sys.path
