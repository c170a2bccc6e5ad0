"""Keep a process, and all that it starts, off the network. Unix sockets stay, as torch shares tensors through them."""

from __future__ import absolute_import

import ctypes
import errno
import os
import socket
import struct
import sys

from .. import hooks

MYPY = False
if MYPY:
    from typing import Any

REFUSAL = "torch-migrate lets this run open no socket and download nothing"
LOOKUPS = ("getaddrinfo", "gethostbyname", "gethostbyname_ex", "gethostbyaddr")
# By processor: the kernel's name for its calling convention, and the numbers of `socket` and `seccomp`.
SYSTEM_CALLS = {"x86_64": (0xC000003E, 41, 317), "aarch64": (0xC00000B7, 198, 277)}
_LOAD, _IF_EQUAL, _RETURN = 0x20, 0x15, 0x06
_ALLOW, _FAIL = 0x7FFF0000, 0x00050000
_NO_NEW_PRIVILEGES, _SET_FILTER, _ALL_THREADS = 38, 1, 1


def install():
    # type: () -> bool
    """Says whether the kernel enforces it. If not, it binds only the Python code of this process."""
    refuse_in_python()
    return sys.platform.startswith("linux") and _refuse_in_the_kernel()


def refuse_in_python():
    # type: () -> None
    hooks.wrap(socket.socket, "__init__", _open_socket)
    for name in LOOKUPS:
        hooks.wrap(socket, name, _refuse)


def _refuse(*args, **kwargs):
    # type: (*Any, **Any) -> None
    raise socket.error(errno.EACCES, REFUSAL)


def _open_socket(native, self, family=socket.AF_INET, *args, **kwargs):
    # type: (Any, Any, int, *Any, **Any) -> None
    exists_already = len(args) > 2 or kwargs.get("fileno") is not None or kwargs.get("_sock") is not None
    if family != socket.AF_UNIX and not exists_already:
        _refuse()
    native(self, family, *args, **kwargs)


def _refuse_in_the_kernel():
    # type: () -> bool
    """A seccomp filter, which needs no privilege and also binds compiled code and programs such as `wget`."""
    if os.uname()[4] not in SYSTEM_CALLS or struct.calcsize("P") != 8:
        return False
    convention, socket_call, seccomp_call = SYSTEM_CALLS[os.uname()[4]]
    program = [  # operation, steps skipped if true, if false, operand
        (_LOAD, 0, 0, 4),
        (_IF_EQUAL, 0, 4, convention),
        (_LOAD, 0, 0, 0),
        (_IF_EQUAL, 0, 3, socket_call),
        (_LOAD, 0, 0, 16),
        (_IF_EQUAL, 1, 0, socket.AF_UNIX),
        (_RETURN, 0, 0, _FAIL | errno.EACCES),
        (_RETURN, 0, 0, _ALLOW),
    ]
    code = ctypes.create_string_buffer(b"".join(struct.pack("HBBI", *step) for step in program))
    header = struct.pack("HP", len(program), ctypes.addressof(code))
    libc, word = ctypes.CDLL(None), ctypes.c_long
    if libc.prctl(_NO_NEW_PRIVILEGES, word(1), word(0), word(0), word(0)):
        return False
    return not libc.syscall(word(seccomp_call), word(_SET_FILTER), word(_ALL_THREADS), header)
