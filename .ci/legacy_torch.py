"""Install Python 3.7 and torch 1.1 from conda-forge into the folder given."""

import asyncio
import sys

import rattler


async def install(prefix: str) -> None:
    specs = ["python 3.7.* *_cpython", "pytorch-cpu 1.1.0", "numpy"]
    records = await rattler.solve(["conda-forge"], specs, virtual_packages=rattler.VirtualPackage.detect())
    await rattler.install(records, prefix, show_progress=False)


asyncio.run(install(sys.argv[1]))
