"""Put converted checkpoints in a scratch copy of the port, as the to-dos ask the user to do in the project."""

from collections.abc import Iterable, Iterator
from pathlib import Path

from fixers.linking.saved_file import SavedFile
from migrate.checkpoints.conversion import Wishes, convert_file
from migrate.checkpoints.graph import Unreadable
from migrate.checkpoints.layers import Layers


def convert_into(copy: Path, root: Path, files: Iterable[SavedFile], layers: Layers) -> Iterator[str]:
    """Yields a sentence for the report on each."""
    for file in files:
        target = copy / file.path
        if not file.needs_converting or file.calls:
            continue
        if not target.parent.resolve().is_relative_to(copy.resolve()):
            yield f"{file.path} lies outside the scratch copy, so the port got it unconverted."
            continue
        try:
            # The target may be a link to the user's file, which must be replaced and not followed.
            converted = convert_file(root / file.path, target.with_name(f".{target.name}.new"), layers, Wishes()).output
            assert converted
            converted.replace(target)
            yield f"The port got a converted copy of {file.path}. Yours still needs `torch-migrate convert`."
        except Unreadable as error:
            yield f"The port got {file.path} unconverted: {error}."
