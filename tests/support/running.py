"""Run a script in a fork of this process, which spares each one the seconds that importing torch takes."""

import os
import runpy
import signal
import sys
import tempfile
import traceback
import warnings
from functools import cache
from typing import NamedTuple


class Ran(NamedTuple):
    status: int
    stdout: str
    stderr: str


@cache
def _load_torch():
    import torch
    import torchvision  # noqa: F401

    torch.set_num_threads(1)
    torch.optim.SGD([torch.zeros(1, requires_grad=True)], lr=1)  # its first use imports for seconds


def run_script(folder, name="main.py"):
    _load_torch()
    with tempfile.TemporaryFile("w+") as out, tempfile.TemporaryFile("w+") as err:
        if (pid := os.fork()) == 0:
            os._exit(_child(folder, name, out, err))
        status = os.waitpid(pid, 0)[1]
        out.seek(0)
        err.seek(0)
        return Ran(status, out.read(), err.read())


def _child(folder, name, out, err):
    sys.stdout, sys.stderr = out, err
    try:
        signal.alarm(120)
        os.chdir(folder)
        sys.path[0], sys.argv = str(folder), [name]
        warnings.resetwarnings()
        warnings.simplefilter("default")
        warnings.simplefilter("ignore", ResourceWarning)
        warnings.showwarning = lambda message, category, *_: print(f"{category.__name__}: {message}", file=err)
        runpy.run_path(name, run_name="__main__")
        return 0
    except BaseException:
        traceback.print_exc()
        return 1
    finally:
        out.flush()
        err.flush()
