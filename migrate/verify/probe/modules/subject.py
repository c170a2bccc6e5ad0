"""One class of the project, loaded and ready to be built and called by a recipe.

A recipe has `init` and `call`, lists of (parameter, code) in which a parameter `*` is a further positional argument,
and lists of the same form for `globals` that loading could not set and the constructor's unused `defaults`. `own` has
the name and path of each definition of the project's that the code names. Where the port has made a Function static,
`order` names the arguments as its `apply` takes them.
"""

from __future__ import absolute_import

import inspect
import itertools
import sys

import torch

from .. import changes, log, sites
from ..record import sketch
from ..record.forward import NAMES
from ..settings import SETTINGS
from . import limits
from .loader import Loader
from .specs import RecipeValues

MYPY = False
if MYPY:
    from typing import Any

    Arguments = list[tuple[str, str]]

STATEMENT_SECONDS = 3
HARNESS = "_torch_migrate_harness"


class Unusable(Exception):
    """The class cannot be tried at all; the message says why."""


def parameters(function, skip):
    # type: (Any, int) -> list[tuple[str, bool]]
    """Names, with whether each is required, after the first `skip`. `*` stands for `*args`."""
    while hasattr(function, "__wrapped__"):
        function = function.__wrapped__
    try:
        found = (getattr(inspect, "getfullargspec", None) or vars(inspect)["getargspec"])(function)
    except TypeError:
        return []
    required = len(found.args) - len(found.defaults or ())
    named = [(name, position < required) for position, name in enumerate(found.args)][skip:]
    keywords = [(name, name not in (found.kwonlydefaults or {})) for name in getattr(found, "kwonlyargs", [])]
    return named + [("*", False)] * bool(found.varargs) + keywords


def tensors_in(value):
    # type: (Any) -> list[Any]
    if any(base.__name__ == "Distribution" for base in type(value).__mro__):
        value = {name: part for name, part in vars(value).items() if not name.startswith("_")}
    if isinstance(value, dict):
        value = [value[key] for key in sorted(value, key=str)]
    if isinstance(value, (list, tuple)):
        return [tensor for item in value for tensor in tensors_in(item)]
    return [value] if torch.is_tensor(value) or isinstance(value, torch.autograd.Variable) else []


def is_real(tensor):
    # type: (Any) -> bool
    name = getattr(tensor, "data", tensor).type()
    return name.endswith(("FloatTensor", "DoubleTensor")) and "sparse" not in name


def failure_site():
    # type: () -> tuple[str, int] | None
    """The innermost line of the project in the exception being handled."""
    site, traceback = None, sys.exc_info()[2]
    while traceback:
        path = sites.user_path(traceback.tb_frame.f_code.co_filename)
        if path and not path.startswith(HARNESS):
            site = path, traceback.tb_lineno
        traceback = traceback.tb_next
    return site


class Subject(object):
    def __init__(self, job, plans, harness):
        # type: (dict[str, Any], dict[str, Any], Any) -> None
        # What loaded in time during the search must not fail to on one side of the comparison.
        self.job, self.loader = job, Loader(plans, STATEMENT_SECONDS * (3 if "recipe" in job else 1))
        self.on_gpu = torch.cuda.is_available()
        self.had_byte_masks = changes.before("bool-masks")
        self.mask_type = "uint8" if self.had_byte_masks and SETTINGS["legacy"] else "bool"
        # Calls go through a file of the scratch copy, so that the era layer sees them as it sees the program's.
        self.harness = harness

    def load(self):
        # type: () -> None
        with limits.no_training():
            self.names = vars(self.loader.load(self.job["path"]))
        self.kind = self.loader.class_at(self.job["line"], self.job["name"])
        if self.kind is None:
            raise Unusable("its definition did not run")
        self.is_function = issubclass(self.kind, torch.autograd.Function)
        if not self.is_function and not issubclass(self.kind, torch.nn.Module):
            raise Unusable("it is neither a module nor a Function")
        owner = next((base for base in self.kind.__mro__ if "forward" in vars(base)), None)
        if owner is None or owner in (torch.nn.Module, torch.autograd.Function) or "autograd" in owner.__module__:
            raise Unusable("it has no forward")
        self.forward = vars(owner)["forward"]
        self.is_static = self.is_function and isinstance(self.forward, (staticmethod, classmethod))
        self.own = {}  # type: dict[str, Any]
        self.names_for(self.job.get("recipe", {}))

    def names_for(self, recipe):
        # type: (dict[str, Any]) -> dict[str, Any]
        for name, path in recipe.get("own", []):
            if name not in self.own:
                with limits.no_training():
                    self.own[str(name)] = self.loader.definition(path, name)
        return dict(self.names, **self.own)

    def signature(self):
        # type: () -> dict[str, list[tuple[str, bool]]]
        skip = 1 + isinstance(self.forward, classmethod)
        if self.is_static and "setup_context" in vars(self.kind):
            skip -= 1
        constructor = self.kind.__init__
        inherited = self.is_static or not any("__init__" in vars(base) for base in self._own_classes())
        return {
            "init": [] if inherited else parameters(constructor, 1),
            "call": parameters(getattr(self.forward, "__func__", self.forward), skip),
        }

    def _own_classes(self):
        # type: () -> list[type]
        roots = torch.nn.Module.__mro__ + torch.autograd.Function.__mro__
        return [base for base in self.kind.__mro__ if base not in roots]

    def _place(self, value):
        # type: (Any) -> Any
        return value.cuda() if self.on_gpu else value

    def build(self, recipe):
        # type: (dict[str, Any]) -> Any
        """Returns what is to be called."""
        values = RecipeValues(self.names_for(recipe), 0, self.mask_type, self._place)
        self.names.update((str(name), values(text)) for name, text in recipe["globals"])
        if self.is_static:
            return self.kind
        built = self.harness.call(self.kind, *_arguments(recipe["init"], values, self.signature()["init"]))
        # Its own `cuda` may be a flag.
        return torch.nn.Module.cuda(built) if self.on_gpu and not self.is_function else built

    def call(self, built, recipe, seed):
        # type: (Any, dict[str, Any], int) -> Any
        numbers = itertools.count(1)

        def variable(tensor):
            # type: (Any) -> Any
            needs_gradient = recipe["input_gradients"] and is_real(tensor)
            leaf = self.harness.variable(self._place(tensor), needs_gradient)
            NAMES.set(leaf, "tensor input {}".format(next(numbers)))
            # A module may change its input in place, which a leaf does not allow.
            return self.harness.copy(leaf) if needs_gradient else leaf

        values = RecipeValues(dict(self.names_for(recipe), module=built), seed + 1, self.mask_type, variable)
        if "order" in recipe:
            settings = RecipeValues(self.names_for(recipe), 0, self.mask_type, self._place)
            given = {name: settings(text) for name, text in recipe["init"]}
            given.update((name, values(text)) for name, text in recipe["call"])
            return self.harness.apply(built, [given[name] for name in recipe["order"]], {})
        args, kwargs = _arguments(recipe["call"], values, self.signature()["call"])
        return (self.harness.apply if self.is_static else self.harness.call)(built, args, kwargs)

    def train(self, built, recipe, seed):
        # type: (Any, dict[str, Any], int) -> None
        result = self.call(built, recipe, seed)
        if self.is_function and SETTINGS["record"]:  # the recorder sees only the calls of modules
            name, leaves = self.job["name"], sketch.of_object(result)
            log.emit("call", key=(name, ""), name=name, site=None, details=None, leaves=leaves)
        if recipe["backward"]:
            self._backward(result, seed)

    def evaluate(self, module, recipe, seed):
        # type: (Any, dict[str, Any], int) -> None
        module.eval()
        self.call(module, recipe, seed)

    def _backward(self, result, seed):
        # type: (Any, int) -> None
        """With uneven gradients: the sum of a softmax has none, whatever its axis."""
        outputs = [tensor for tensor in tensors_in(result) if getattr(tensor, "requires_grad", False)]
        gradients = []
        for output in outputs:
            values = RecipeValues({}, seed + 1000, self.mask_type, lambda tensor: tensor)
            gradients.append(values.floats([output.numel()]).view(output.size()).type_as(output.data))
        if outputs:
            self.harness.backward(outputs, gradients)


def _arguments(arguments, values, signature):
    # type: (Arguments, RecipeValues, list[tuple[str, bool]]) -> tuple[list[Any], dict[str, Any]]
    """By position up to the first parameter that is left out, as Functions take no keywords."""
    args, kwargs = [], {}  # type: list[Any], dict[str, Any]
    names = [name for name, _ in signature]
    for name, text in arguments:
        if name == "*" or (not kwargs and names[len(args) : len(args) + 1] == [name]):
            args.append(values(text))
        else:
            kwargs[str(name)] = values(text)
    return args, kwargs
