"""Keep the ranks of one run from meeting those of another: both sides run at once, and name the same port or file."""

from __future__ import absolute_import

import os
import socket
import sys
import zlib

from .. import hooks
from ..settings import SETTINGS

MYPY = False
if MYPY:
    from typing import Any

THIS_MACHINE = ("localhost", "::1", "::", "0.0.0.0")


def install(torch):
    # type: (Any) -> None
    distributed = getattr(torch, "distributed", None)
    for name, around in ("TCPStore", _at_our_port), ("FileStore", _in_our_file):
        if hasattr(distributed, name):
            hooks.wrap(getattr(distributed, name), "__init__", around)


def _at_our_port(native, store, *args, **kwargs):
    # type: (Any, Any, *Any, **Any) -> None
    host = args[0] if args else kwargs.get("host_name", "")
    port = args[1] if len(args) > 1 else kwargs.get("port")
    if not _is_this_machine(str(host)) or not isinstance(port, int):
        native(store, *args, **kwargs)
        return
    _stay_on_loopback()
    ours = _agreed(port, _free_port()) if port and kwargs.get("master_listen_fd") is None else port
    if len(args) > 1:
        args = (host, ours) + args[2:]
    else:
        kwargs["port"] = ours
    native(store, *args, **kwargs)
    # The store may tell others its port, and they are to use that one.
    actual = getattr(store, "port", ours)
    _agreed(actual, actual)


def _is_this_machine(host):
    # type: (str) -> bool
    return host in THIS_MACHINE or host.startswith("127.") or host.split(".")[0] == socket.gethostname().split(".")[0]


def _stay_on_loopback():
    # type: () -> None
    """Gloo would otherwise listen on the address that the machine's name has."""
    os.environ.setdefault("GLOO_SOCKET_IFNAME", "lo0" if sys.platform == "darwin" else "lo")


def _free_port():
    # type: () -> int
    listener = socket.socket()
    try:
        listener.bind(("127.0.0.1", 0))
        return int(listener.getsockname()[1])
    finally:
        listener.close()


def _agreed(port, proposal):
    # type: (int, int) -> int
    """What stands for this port in this run. The first process to propose one decides."""
    link = os.path.join(SETTINGS["out"], "port-{0}".format(port))
    try:
        os.symlink(str(proposal), link)
    except OSError:
        pass
    return int(os.readlink(link))


def _in_our_file(native, store, *args, **kwargs):
    # type: (Any, Any, *Any, **Any) -> None
    path = os.path.abspath(args[0] if args else kwargs.pop("file_name"))
    name = "store-{0}".format(zlib.crc32(repr(str(path)).encode("utf-8")) & 0xFFFFFFFF)
    _stay_on_loopback()
    native(store, str(os.path.join(SETTINGS["out"], name)), *args[1:], **kwargs)
