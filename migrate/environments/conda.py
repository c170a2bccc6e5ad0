"""Any release of Python, from conda-forge."""

import asyncio
import os
from pathlib import Path

from migrate.errors import UsageError

CHANNEL_VARIABLE = "TORCH_MIGRATE_CONDA_CHANNEL"
_FIRST_FREE_THREADED = 13


def install_python(version: str, prefix: Path) -> None:
    try:
        import rattler
    except ImportError as error:
        raise UsageError("installing Python needs py-rattler: run `pip install 'torch-migrate[verify]'`") from error
    channel = os.environ.get(CHANNEL_VARIABLE, "conda-forge")

    async def install() -> None:
        specs = [f"python {version}.*{_build(version)}", "pip"]
        records = await rattler.solve([channel], specs, virtual_packages=rattler.VirtualPackage.detect())
        await rattler.install(records, prefix, show_progress=False)

    try:
        asyncio.run(install())
    except Exception as error:  # rattler's errors share no base class
        raise UsageError(f"could not install Python {version} from {channel}: {error}") from error


def _build(version: str) -> str:
    """How the ordinary builds are named, as against PyPy's and the free-threaded ones."""
    major, minor = map(int, version.split("."))
    return "" if major == 2 else " *_cpython" if minor < _FIRST_FREE_THREADED else f" *_cp{major}{minor}"
