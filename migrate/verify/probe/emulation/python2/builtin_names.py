"""Python 2's builtins, operators and methods of builtin types."""

import builtins
import csv
import functools
import importlib
import io
import itertools
import math
import operator
import sys
from types import ModuleType
from typing import Any

from ..dispatch import call
from ..facade import Facade
from ..registry import ALWAYS, ARRAY_OPERATOR, PLAIN_OPERATOR, Function, attribute, builtin, changed, restored
from . import objects
from .objects import cmp
from .order import each, keys
from .text import as_text, open_file, shown

ACTS_FOR_USER = True


def xrange(*bounds: Any) -> range:
    return range(*(int(bound) if isinstance(bound, float) else bound for bound in bounds))


def unicode(value: Any = "", encoding: str = "utf-8", errors: str = "strict") -> str:
    return value.decode(encoding, errors) if isinstance(value, bytes) else str(shown(value))


def reload(module: ModuleType) -> ModuleType:
    return module if isinstance(module, Facade) else importlib.reload(module)


def execfile(path: str, *scopes: Any) -> None:
    with open(path, "rb") as stream:
        caller = sys._getframe(1)
        exec(compile(stream.read(), path, "exec"), *(scopes or (caller.f_globals, caller.f_locals)))


def raw_input(prompt: Any = "") -> str:
    return input(prompt)


def _standing_for(name: str, kinds: tuple[type, ...], make: Function) -> type:
    """A type that is gone: it can be called, and tested for."""
    members = {
        "__call__": lambda cls, *args, **kwargs: make(*args, **kwargs),
        "__instancecheck__": lambda cls, value: isinstance(value, kinds),
        "__eq__": lambda cls, other: other is cls or other in kinds,
        "__hash__": lambda cls: hash(kinds[0]),
    }
    return type(f"{name}_type", (type,), members)(name, (), {"__module__": "builtins"})


vars(builtins).update(
    {function.__name__: function for function in (xrange, reload, execfile, raw_input, cmp)},
    long=int,
    unicode=_standing_for("unicode", (str,), unicode),
    basestring=(str, bytes),
    file=_standing_for("file", (io.IOBase,), open_file),
    unichr=chr,
    buffer=memoryview,
    intern=sys.intern,
    reduce=lambda function, items, *start: functools.reduce(call(function), each(items), *start),
    apply=lambda function, args=(), kwargs=None: call(function)(*args, **kwargs or {}),
    StandardError=Exception,
)


def _in_order(today: Function, *args: Any, **kwargs: Any) -> Any:
    return today(*map(each, args), **kwargs)


for _kind in (list, tuple, enumerate, iter, sum):
    builtin(_kind)(_in_order)
builtin(range)(lambda today, *bounds: list(today(*bounds)))
builtin(zip)(lambda today, *iterables: list(today(*map(each, iterables))))
builtin(open)(lambda today, *args, **kwargs: open_file(*args, **kwargs))
builtin(str)(lambda today, *args, **kwargs: today(shown(args[0])) if len(args) == 1 else today(*args, **kwargs))
builtin(print)(lambda today, *values, **kwargs: today(*map(shown, values), **kwargs))
builtin(input)(lambda today, prompt="": eval(today(prompt)))
builtin(ord)(lambda today, letter: letter if isinstance(letter, int) else today(letter))


@builtin(map)
def _map(today: Function, function: Any, *iterables: Any) -> list[Any]:
    if len(iterables) == 1:
        return list(each(iterables[0]) if function is None else today(function, each(iterables[0])))
    rows = itertools.zip_longest(*map(each, iterables))
    return list(rows if function is None else itertools.starmap(call(function), rows))


@builtin(filter)
def _filter(today: Function, test: Any, items: Any) -> Any:
    kept = list(today(test, each(items)))
    return "".join(kept) if isinstance(items, str) else tuple(kept) if isinstance(items, tuple) else kept


@builtin(round)
def _round(today: Function, number: Any, ndigits: int = 0) -> float:
    """Always a float, and a half went away from zero."""
    number = float(number)
    if not math.isfinite(number):
        return number
    nearest = [today(math.nextafter(number, side), ndigits) for side in (-math.inf, math.inf)]
    numerator, denominator = number.as_integer_ratio()
    halves = 2 * numerator * 10 ** max(ndigits, 0) % (denominator * 10 ** max(-ndigits, 0)) == 0
    return max(nearest, key=abs) if halves and abs(number) < 2**50 else today(number, ndigits)


def _ranking(compare: Function, key: Function | None) -> Function:
    rank = functools.cmp_to_key(compare)
    return (lambda item: rank(key(item))) if key else rank


@builtin(sorted)
def _sorted(today: Function, items: Any, cmp: Any = None, key: Any = None, reverse: bool = False) -> list[Any]:
    items = list(each(items))
    if cmp is None:
        try:
            return today(items, key=key, reverse=reverse)
        except TypeError:
            cmp = objects.cmp
    return today(items, key=_ranking(cmp, key), reverse=reverse)


@changed(ALWAYS, "builtins.list.sort")
def _sort(today: Function, items: list[Any], *args: Any, **kwargs: Any) -> None:
    items[:] = _sorted(sorted, items, *args, **kwargs)


@builtin(max)
@builtin(min)
def _extreme(today: Function, *args: Any, key: Any = None) -> Any:
    items = list(each(args[0])) if len(args) == 1 else args
    try:
        return today(items, key=key)
    except TypeError:
        return today(items, key=_ranking(cmp, key))


def _ordering(test: Function) -> Function:
    def compare(today: Function, left: Any, right: Any) -> Any:
        try:
            return today(left, right)
        except TypeError:
            return test(cmp(left, right), 0)

    return compare


for _test in ("lt", "le", "gt", "ge"):
    changed(ALWAYS, f"{PLAIN_OPERATOR}.{_test}", f"{ARRAY_OPERATOR}.{_test}")(_ordering(getattr(operator, _test)))


@changed(ALWAYS, f"{PLAIN_OPERATOR}.div", f"{PLAIN_OPERATOR}.idiv")
def _divide(today: Function, left: Any, right: Any) -> Any:
    if isinstance(left, int) and isinstance(right, int):
        return left // right
    return today(left, right)


@changed(ALWAYS, f"{PLAIN_OPERATOR}.mod")
def _percent(today: Function, left: Any, right: Any) -> Any:
    if isinstance(left, str):
        right = tuple(map(shown, right)) if type(right) is tuple else shown(right)
    return today(left, right)


@changed(ALWAYS, "builtins.str.format")
def _format(today: Function, template: str, /, *args: Any, **kwargs: Any) -> str:
    return today(template, *map(shown, args), **{name: shown(value) for name, value in kwargs.items()})


changed(ALWAYS, "builtins.str.join")(lambda today, glue, items: today(glue, map(as_text, each(items))))
restored(ALWAYS, "builtins.str.decode")(lambda text, *args, **kwargs: text)


@changed(ALWAYS, "builtins.str.encode")
def _encode(today: Function, text: str, encoding: str = "ascii", errors: str = "strict") -> Any:
    data = today(text, encoding, errors)
    return as_text(data) if encoding.lower().replace("-", "") in ("utf8", "ascii") else data


def _add_listings(owner: str, listed: Function) -> None:
    views = {
        "keys": listed,
        "values": lambda mapping: [mapping[key] for key in listed(mapping)],
        "items": lambda mapping: [(key, mapping[key]) for key in listed(mapping)],
    }
    for name, view in views.items():
        restored(ALWAYS, f"{owner}.{name}")(view)
        restored(ALWAYS, f"{owner}.iter{name}")(lambda mapping, view=view: iter(view(mapping)))
        restored(ALWAYS, f"{owner}.view{name}")(lambda mapping, name=name: getattr(mapping, name)())
    restored(ALWAYS, f"{owner}.has_key")(operator.contains)


_add_listings("builtins.dict", keys)
_add_listings("collections.OrderedDict", list)
_add_listings("collections.abc.Mapping", list)


@restored(ALWAYS, "collections.Counter.most_common")
def _most_common(counts: Any, n: int | None = None) -> list[Any]:
    return sorted(((key, counts[key]) for key in keys(counts)), key=lambda item: item[1], reverse=True)[:n]


_ITERABLES: tuple[Any, ...] = (
    *([], (), "", "é", range(0), set(), {}, {}.values(), {}.items()),
    *(reversed([]), reversed(()), enumerate(""), zip(), map(id, ""), filter(None, ""), (_ for _ in "")),
    *(itertools.count(), itertools.cycle(""), itertools.chain(), itertools.repeat(0), itertools.islice("", 0)),
    *(itertools.product(), csv.reader(())),
)
for _iterator in map(iter, _ITERABLES):
    restored(ALWAYS, f"{type(_iterator).__module__}.{type(_iterator).__qualname__}.next")(next)
restored(ALWAYS, "_io._IOBase.next")(next)

attribute(ALWAYS, "builtins.BaseException.message", lambda error: vars(error).get("message", str(error)))
for _old, _new in {"func_name": "__name__", "func_code": "__code__"}.items():
    attribute(ALWAYS, f"builtins.function.{_old}", operator.attrgetter(_new))
for _old, _new in {"im_func": "__func__", "im_self": "__self__"}.items():
    attribute(ALWAYS, f"builtins.method.{_old}", operator.attrgetter(_new))
