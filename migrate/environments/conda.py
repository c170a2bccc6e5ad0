"""Any release of Python, from conda-forge."""

import asyncio
import os
from pathlib import Path

from migrate.errors import UsageError

CHANNEL_VARIABLE = "TORCH_MIGRATE_CONDA_CHANNEL"


def install_python(version: str, prefix: Path) -> None:
    try:
        import rattler
    except ImportError as error:
        raise UsageError("installing Python needs py-rattler: run `pip install 'torch-migrate[verify]'`") from error
    channel = os.environ.get(CHANNEL_VARIABLE, "conda-forge")

    async def install() -> None:
        build = "" if version == "2.7" else " ^.*_cp(ython|3[0-9]+)$"  # not PyPy, and not free-threaded
        specs = [f"python {version}.*{build}", "pip"]
        records = await rattler.solve([channel], specs, virtual_packages=rattler.VirtualPackage.detect())
        await rattler.install(records, prefix, show_progress=False)

    try:
        asyncio.run(install())
    except Exception as error:  # rattler's errors share no base class
        raise UsageError(f"could not install Python {version} from {channel}: {error}") from error
