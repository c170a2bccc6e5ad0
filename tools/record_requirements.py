"""Record what today's release of each recorded package requires, in `fixers/releases/requirements.json`.

    python -m tools.record_requirements

It reads the metadata of what is installed, so run it where those releases are.
"""

import json
import re
from importlib.metadata import distributions
from pathlib import Path

from packaging.requirements import Requirement
from packaging.utils import canonicalize_name

from fixers.releases.interfaces import packages

STORE = Path(__file__).parent.parent / "fixers" / "releases" / "requirements.json"
WITH_TORCH = re.compile(r"torch(vision)?|triton|(nvidia|cuda)-.*")
"""The target alone decides these."""


def main() -> None:
    recorded = json.loads(STORE.read_text()) if STORE.exists() else {}
    for package, row in packages().items():
        for found in (each for each in distributions(name=package) if each.version == row["today"]):
            needed = (
                each for each in map(Requirement, found.requires or ()) if not each.marker or each.marker.evaluate()
            )
            specs = {canonicalize_name(each.name): str(each.specifier) for each in needed}
            specs |= {"python": found.metadata["Requires-Python"]}
            recorded[package] = {
                name: spec for name, spec in sorted(specs.items()) if spec and not WITH_TORCH.fullmatch(name)
            }
    rows = (f"{json.dumps(package)}: {json.dumps(specs)}" for package, specs in sorted(recorded.items()))
    STORE.write_text("{\n" + ",\n".join(rows) + "\n}\n")


if __name__ == "__main__":
    main()
