"""Install packages from conda-forge into a folder: conda_install.py FOLDER SPEC..."""

import asyncio
import os
import sys

import rattler


async def install(prefix: str, specs: list[str]) -> None:
    records = await rattler.solve(["conda-forge"], specs, virtual_packages=rattler.VirtualPackage.detect())
    await rattler.install(records, prefix, show_progress=False)


asyncio.run(install(sys.argv[1], sys.argv[2:]))
# A failure has raised by now. Skip the interpreter's shutdown, which can crash right after rattler's work.
os._exit(0)
