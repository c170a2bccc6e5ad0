"""Import every module of a package whose files are known, without searching for each."""

import os
import sys
from collections.abc import Iterator
from importlib import import_module
from importlib.util import module_from_spec, spec_from_file_location
from types import ModuleType


def modules_in(package: str) -> Iterator[ModuleType]:
    """Its public modules, by name. Over the rules, `import_module` takes a quarter longer."""
    parent = import_module(package)
    folder = parent.__path__[0]
    for file in sorted(os.listdir(folder)):
        stem, _, suffix = file.partition(".")
        if suffix != "py" or not stem or stem.startswith("_"):
            continue
        name = f"{package}.{stem}"
        if name not in sys.modules:
            spec = spec_from_file_location(name, os.path.join(folder, file))
            assert spec and spec.loader
            module = sys.modules[name] = module_from_spec(spec)
            try:
                spec.loader.exec_module(module)
            except BaseException:
                del sys.modules[name]
                raise
            setattr(parent, stem, module)
        yield sys.modules[name]
