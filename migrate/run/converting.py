"""Convert checkpoints for the project in the current folder."""

import codecs
from pathlib import Path

from migrate.checkpoints.conversion import Conversion, Wishes, convert_path
from migrate.checkpoints.layers import Layers
from migrate.errors import UsageError
from migrate.progress import Progress
from migrate.project.boundary import top_of
from migrate.project.record.storage import read_passes
from migrate.project.tree import Tree
from migrate.run.workspace import open_workspace


def convert(source: Path, output: Path, project: Path, wishes: Wishes, progress: Progress) -> list[Conversion]:
    if not project.is_dir():
        raise UsageError(f"{project}: no such folder")
    try:
        codecs.lookup(wishes.encoding or "utf-8")
    except LookupError:
        raise UsageError(f"--encoding {wishes.encoding}: no such encoding") from None
    root = top_of(project.resolve())
    workspace = open_workspace(root, [root], cache=True, progress=progress)
    renamed = [name for each in read_passes(Tree(root), workspace.sources) for name in each.layers]
    return convert_path(source, output, Layers(workspace.project, renamed), wishes, progress)
