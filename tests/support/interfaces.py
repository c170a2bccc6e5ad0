"""Record what the installed libraries offer: `python -m tests.support.interfaces` writes the table anew."""

import importlib
import inspect
import pkgutil
import warnings

from fixers.analysis.interfaces import TABLE

_OWNERS = """
    torch torch.Tensor torch.amp torch.autograd torch.autograd.gradcheck torch.backends torch.backends.cudnn
    torch.compiler torch.cpu.amp torch.cuda torch.cuda.amp torch.distributed torch.distributions torch.fft torch.hub
    torch.jit torch.linalg torch.nn torch.nn.functional torch.nn.init torch.nn.modules.conv torch.nn.modules.linear
    torch.nn.parallel torch.nn.utils torch.nn.utils.parametrizations torch.nn.utils.rnn torch.onnx torch.optim
    torch.optim.lr_scheduler torch.serialization torch.sparse torch.special torch.testing torch._utils torch.utils
    torch.utils.checkpoint torch.utils.data torch.utils.data.dataloader torch.utils.model_zoo torchvision
    torchvision.models torchvision.models.resnet torchvision.ops torchvision.ops.misc torchvision.transforms
    torchvision.transforms.functional torchvision.utils numpy numpy.random PIL PIL.Image PIL.ImageFont scipy
    scipy.misc scipy.ndimage scipy.special sklearn sklearn.externals pandas yaml builtins collections collections.abc
    fractions functools inspect itertools math os string sys time urllib
"""
OWNERS = _OWNERS.split()
WITH_PARAMETERS = ("torch", "torchvision.transforms", "torchvision.utils")


def found(owner):
    return importlib.import_module("torch").Tensor if owner == "torch.Tensor" else importlib.import_module(owner)


def parameters(thing):
    try:
        given = inspect.signature(thing).parameters.values()
    except (TypeError, ValueError):
        return ""
    return f"({','.join('**' if it.kind is it.VAR_KEYWORD else it.name for it in given)})"


def row(owner):
    thing = found(owner)
    modules = {module.name for module in pkgutil.iter_modules(getattr(thing, "__path__", []))}
    names = sorted(name for name in modules.union(dir(thing)) if not name.endswith("__"))
    typed = set(names) - modules if owner.startswith(WITH_PARAMETERS) else ()
    members = (
        name + (parameters(getattr(thing, name, None)) if name in typed and name[0] != "_" else "") for name in names
    )
    version = "" if "." in owner else str(getattr(thing, "__version__", "")).partition("+")[0]
    return f"{owner}\t{version}\t{' '.join(members)}\n"


if __name__ == "__main__":
    warnings.simplefilter("ignore")
    TABLE.write_text("".join(map(row, OWNERS)), encoding="utf-8")
