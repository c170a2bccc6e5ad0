"""Take a snapshot by importing. This file runs by itself, in any Python from 2.7: `python live.py REQUEST ANSWER`."""

import importlib
import inspect
import json
import pkgutil
import re
import sys
import types
import warnings

KINDS = {"POSITIONAL_ONLY": "/", "POSITIONAL_OR_KEYWORD": ".", "VAR_POSITIONAL": "*", "KEYWORD_ONLY": "k"}
DESCRIBED = re.compile(r"^ *(\w+)(?: \(.*?\))? ?:(?=(.*\n?.*))", re.MULTILINE)
WORD = re.compile(r"[A-Za-z_]\w*$")
ABOUT_KWARGS = re.compile(r"kwargs ?:.*\n?.*")
QUOTED = re.compile(r"`(\w+)`")
NOT_LITERAL = "?"


def described(doc):
    # type: (object) -> dict[str, str]
    found = DESCRIBED.findall(doc) if isinstance(doc, str) else []
    return {name: " ".join(text.split())[:120] for name, text in reversed(found)}


def literal(value):
    # type: (object) -> bool
    if type(value) in (tuple, list):
        return all(map(literal, value))
    if type(value) is str:
        return not value.startswith((sys.prefix, sys.executable))  # it tells of the recording machine
    return value is None or type(value) in (bool, int, float)


def parameters(thing, bound):
    # type: (object, bool) -> list[list[str | None]] | None
    if "cython" in type(thing).__name__ and sys.version_info < (3, 8):
        return None  # reading the defaults of some crashes the interpreter
    try:
        given = list(inspect.signature(thing).parameters.values())
    except Exception:
        return None
    if bound and given and given[0].kind is not given[0].VAR_POSITIONAL:
        given = given[1:]
    return [
        [
            each.name,
            KINDS.get(each.kind.name, "**"),
            None if each.default is each.empty else repr(each.default) if literal(each.default) else NOT_LITERAL,
        ]
        for each in given
    ]


def words_in(value, depth=3):
    # type: (object, int) -> set[str]
    if isinstance(value, str):
        return {value} if WORD.match(value) else set()
    if isinstance(value, dict):
        value = list(value) + list(value.values())
    elif isinstance(value, types.CodeType):
        value = value.co_consts
    if depth and isinstance(value, (list, tuple, set, frozenset)):
        return set().union(*[words_in(each, depth - 1) for each in value])
    return set()


def quoted(thing):
    # type: (object) -> set[str]
    doc = attempt(getattr, thing, "__doc__")
    return set(QUOTED.findall(" ".join(ABOUT_KWARGS.findall(doc)))) if isinstance(doc, str) else set()


def tolerated(function):
    # type: (object) -> set[str]
    """A decorator that still takes an old keyword holds its name, as does a body that reads it from `**kwargs`."""
    words = set()
    while isinstance(function, types.FunctionType):
        inner = getattr(function, "__wrapped__", None)
        if function.__code__.co_flags & inspect.CO_VARKEYWORDS or inner:
            words |= (
                quoted(function) | words_in(function.__code__) | set(function.__code__.co_varnames if inner else ())
            )
            for cell in function.__closure__ or ():
                held = attempt(getattr, cell, "cell_contents")
                words |= words_in(held) | words_in(attempt(vars, held) if inner and not callable(held) else None)
        function = inner
    return words


def attempt(action, *arguments):
    try:
        return action(*arguments)
    except (Exception, SystemExit):
        return None


class Reader:
    def __init__(self, request):
        self.tops, self.asked = request["modules"], request["asked"]
        self.skipped, self.lazy = re.compile(request["skipped"]), request["lazy"]
        self.things, self.seen = {}, {}

    def ours(self, path):
        return path.partition(".")[0].lstrip("_") in self.tops or path.partition(".")[0] in self.tops

    def load(self, path):
        """Import a module and those below it. One that lacks a dependency is there, but cannot be read."""
        module = None
        if not self.skipped.search(path):
            try:
                module = importlib.import_module(path)
            except (Exception, SystemExit) as error:
                missing = getattr(error, "name", None) or str(error).rpartition(" ")[2]
                if isinstance(error, ImportError) and (path + ".").startswith(missing + "."):
                    return
        self.things[path] = {"kind": "module", "opaque": True}
        if module is not None:
            yield path, module
            for found in pkgutil.iter_modules(attempt(list, vars(module).get("__path__")) or []):
                for each in self.load(path + "." + found[1]):  # noqa: UP028
                    yield each

    def read(self):
        modules = [each for top in self.tops for each in self.load(top)]
        for path in sorted(self.asked):
            if path not in self.things and not self.skipped.search(path):
                module = attempt(importlib.import_module, path)
                modules += [(path, module)] if module else []
        for path, module in modules:
            members, listed = {}, set(dir(module))
            for name in sorted(listed.union(self.asked.get(path, ()))):
                if path in self.lazy and name not in vars(module) and name in listed:
                    members[name] = path + ":" + name
                elif not name.endswith("__"):
                    for value in attempt(lambda owner, key: [getattr(owner, key)], module, name) or ():
                        members[name] = self.identity(value, path + ":" + name)
            self.things[path] = {"kind": "module", "members": members}
        return self.things

    def identity(self, value, place, bound=False):
        if isinstance(value, types.ModuleType):
            return attempt(getattr, value, "__name__") or place
        if not callable(value):
            return place
        key = id(value), bound
        if key not in self.seen:
            home, name = attempt(getattr, value, "__module__"), attempt(getattr, value, "__name__")
            home = "numpy" if type(value).__name__ == "ufunc" and not home else home
            named = isinstance(home, str) and isinstance(name, str)
            at_home = named and attempt(getattr, sys.modules.get(home), name) is value and not bound
            identity = home + ":" + name if at_home else place
            self.seen[key] = identity, value
            if isinstance(value, type):
                self.things[identity] = self.read_class(value, identity)
            elif not at_home or self.ours(home):
                self.things[identity] = self.read_function(value, bound)
        return self.seen[key][0]

    def read_function(self, function, bound):
        if not inspect.isroutine(function):
            return {"kind": "value"}
        return {
            "kind": "function",
            "bound": bound,
            "params": parameters(function, bound),
            "says": described(attempt(getattr, function, "__doc__")),
            "tolerates": sorted(tolerated(getattr(function, "__func__", function))),
        }

    def read_class(self, cls, identity):
        members, stored = {}, set(attempt(list, attempt(getattr, cls, "__annotations__")) or ())
        ours = self.ours(identity.partition(":")[0])
        for name, raw in list(vars(cls).items()):
            if isinstance(name, str) and not name.endswith("__"):
                value = attempt(getattr, cls, name) if ours else None
                bound = not (isinstance(raw, (staticmethod, classmethod, type)) or inspect.isbuiltin(value))
                members[name] = self.identity(value, identity + "." + name, bound and not inspect.ismethod(value))
            if isinstance(raw, types.FunctionType):
                code = attempt(lambda function: inspect.unwrap(function).__code__, raw) or raw.__code__
                stored.update(code.co_names, words_in(code))
        makers = [attempt(getattr, cls, name) for name in ("__new__", "__init__")]
        return {
            "kind": "class",
            "members": members,
            "mentions": sorted(stored),
            "bases": [self.identity(base, identity + "." + base.__name__) for base in cls.__bases__],
            "dynamic": "__getattr__" in vars(cls),
            "params": parameters(cls, False) if ours else None,
            "says": described(attempt(getattr, cls, "__doc__")),
            "tolerates": sorted(quoted(cls) | tolerated(makers[0]) | tolerated(makers[1])),
        }


if __name__ == "__main__":
    warnings.simplefilter("ignore")
    warnings.showwarning = lambda *arguments, **keywords: None
    request_path, answer_path = sys.argv[1:]
    del sys.argv[1:], sys.path[0]
    with open(request_path) as request_file:
        snapshot = Reader(json.load(request_file)).read()
    with open(answer_path, "w") as answer_file:
        answer_file.write(json.dumps(snapshot))
