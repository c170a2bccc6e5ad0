"""Runs `main.py` of each folder named on standard input under the era layer, in a fork that has torch loaded."""

import json
import os
import runpy
import signal
import sys
import traceback
import warnings


def run(job):
    from migrate.verify.probe.settings import SETTINGS

    signal.alarm(120)
    os.chdir(job["folder"])
    for descriptor, name in ((1, "stdout"), (2, "stderr")):
        os.dup2(os.open(name, os.O_WRONLY | os.O_CREAT), descriptor)
    SETTINGS.update(root=job["folder"], out=job["folder"], watch=job["watch"], era=job["era"], **job.get("more", {}))
    from migrate.verify.probe import emulation as era

    era.install()
    sys.path[0], sys.argv = job["folder"], ["main.py"]
    runpy.run_path(os.path.abspath("main.py"), run_name="__main__")


def serve():
    os.environ.update(OMP_NUM_THREADS="1", MPLBACKEND="Agg")
    sys.dont_write_bytecode = True
    warnings.simplefilter("ignore")
    import torch
    import torchvision  # noqa: F401

    torch.optim.SGD([torch.zeros(1, requires_grad=True)], lr=1)  # its first use imports for seconds
    for line in sys.stdin:
        if (pid := os.fork()) == 0:
            status = 0
            try:
                run(json.loads(line))
            except BaseException:
                traceback.print_exc()
                status = 1
            sys.stdout.flush()
            os._exit(status)
        print(os.waitpid(pid, 0)[1], flush=True)


if __name__ == "__main__":
    serve()
