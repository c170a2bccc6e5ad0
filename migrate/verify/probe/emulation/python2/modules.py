"""Python 2's standard library."""

import io
from collections.abc import Sequence
from typing import Any

from ..facade import gone, moved
from ..registry import ALWAYS, Function, changed, restored
from .builtin_names import xrange
from .order import each
from .text import as_bytes, as_text, binary

ACTS_FOR_USER = True

gone(
    ALWAYS,
    {
        "cPickle": "pickle",
        "Queue": "queue",
        "ConfigParser": "configparser",
        "urllib2": "urllib.request",
        "urlparse": "urllib.parse",
        "httplib": "http.client",
        "HTMLParser": "html.parser",
        "SocketServer": "socketserver",
        "Tkinter": "tkinter",
        "UserDict": "collections",
        "__builtin__": "builtins",
        "commands": "subprocess",
        "copy_reg": "copyreg",
        "thread": "_thread",
        "StringIO": None,
        "cStringIO": None,
        "sets": None,
    },
)
moved(
    ALWAYS,
    {
        "itertools.izip_longest": "itertools:zip_longest",
        "itertools.ifilterfalse": "itertools:filterfalse",
        "string.letters": "string:ascii_letters",
        "string.lowercase": "string:ascii_lowercase",
        "string.uppercase": "string:ascii_uppercase",
        "sys.maxint": "sys:maxsize",
        "os.getcwdu": "os:getcwd",
        "sets.Set": "builtins:set",
        "ConfigParser.SafeConfigParser": "configparser:ConfigParser",
        **{f"urllib.{name}": f"urllib.request:{name}" for name in ("urlopen", "urlretrieve")},
        **{f"urllib.{name}": f"urllib.parse:{name}" for name in ("quote", "quote_plus", "unquote", "urlencode")},
    },
)
restored(ALWAYS, "sys.setdefaultencoding")(lambda name: None)
restored(ALWAYS, "sys.exc_clear")(lambda: None)
restored(ALWAYS, "string.maketrans")(str.maketrans)
restored(ALWAYS, "string.join")(lambda words, glue=" ": glue.join(words))
for _name in ("lower", "upper", "split", "strip", "replace"):
    restored(ALWAYS, f"string.{_name}")(getattr(str, _name))

# These stay lazy, whereas a call of the builtin itself gives a list.
restored(ALWAYS, "six.moves.range", "six.moves.xrange")(xrange)
restored(ALWAYS, "itertools.izip", "six.moves.zip")(lambda *iterables: zip(*map(each, iterables)))
restored(ALWAYS, "itertools.imap", "six.moves.map")(lambda function, *iterables: map(function, *map(each, iterables)))
restored(ALWAYS, "itertools.ifilter", "six.moves.filter")(lambda test, items: filter(test, each(items)))


class StringIO(io.StringIO):
    def write(self, data: Any) -> int:
        return super().write(as_text(data))


@restored(ALWAYS, "StringIO.StringIO", "cStringIO.StringIO")
def _string_io(data: Any = "") -> Any:
    return io.BytesIO(data) if isinstance(data, bytes) else StringIO(data)


@changed(ALWAYS, "random.sample")
def _sample(today: Function, population: Any, k: int) -> list[Any]:
    return today(population if isinstance(population, Sequence) else list(each(population)), k)


@changed(ALWAYS, "math.floor", "math.ceil")
def _as_float(today: Function, number: Any) -> float:
    return float(today(number))


@changed(ALWAYS, *(f"hashlib.{name}" for name in ("md5", "sha1", "sha256")), "_hashlib.HASH.update")
def _on_bytes(today: Function, *args: Any) -> Any:
    return today(*map(as_bytes, args))


@changed(ALWAYS, "pickle.load", "pickle.loads")
def _unpickle(today: Function, source: Any, **kwargs: Any) -> Any:
    """Latin-1 reads every byte string that Python 2 wrote."""
    return today(as_bytes(binary(source)), **{"encoding": "latin1", **kwargs})


@changed(ALWAYS, "pickle.dump")
def _pickle(today: Function, value: Any, file: Any, *args: Any, **kwargs: Any) -> None:
    today(value, binary(file), *args, **kwargs)
