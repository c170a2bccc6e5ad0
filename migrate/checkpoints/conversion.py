"""Convert one checkpoint, or a folder of them."""

import os
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from migrate.checkpoints import safetensors_file, zip_file
from migrate.checkpoints.alterations import Alteration
from migrate.checkpoints.finding import has_checkpoint_suffix
from migrate.checkpoints.formats import Format, NotTorch, opened
from migrate.checkpoints.graph import Unreadable, walk
from migrate.checkpoints.layers import Layers
from migrate.checkpoints.permissions import refused, unvouched
from migrate.checkpoints.renewal import renew, taking_nothing_on_trust
from migrate.checkpoints.tensors import is_tensor, strided, without_parameter
from migrate.checkpoints.weights import weights_of
from migrate.errors import UsageError
from migrate.progress import Progress
from migrate.project.writing.atomic import name_beside, remove
from migrate.words import some


@dataclass(frozen=True)
class Wishes:
    state_dict: bool = False
    trust: bool = False
    rename: Mapping[str, str] = field(default_factory=dict)
    encoding: str | None = None


@dataclass(frozen=True)
class Conversion:
    source: Path
    output: Path | None = None
    """None for a file of a folder that was not converted."""
    format: Format | None = None
    tensors: int = 0
    alterations: Sequence[Alteration] = ()
    refused: Sequence[str] = ()
    """What a plain `torch.load` still refuses in the output."""
    problem: str = ""
    failed: bool = False
    """A file that is no checkpoint has a problem, but is only passed over."""


def convert_path(source: Path, output: Path, layers: Layers, wishes: Wishes, progress: Progress) -> list[Conversion]:
    """In a folder, a file that fails does not stop the others. Raises UsageError."""
    if not source.exists():
        raise UsageError(f"{source}: no such file or folder")
    if not source.is_dir():
        progress(f"converting {source}")
        try:
            return [convert_file(source, output / source.name if output.is_dir() else output, layers, wishes)]
        except Unreadable as error:
            raise UsageError(f"{source}: {error}") from None
    if output.resolve() == source.resolve() or output.is_file():
        raise UsageError(f"{output}: a folder's checkpoints must go to another folder")
    if not (files := list(_checkpoints_in(source, output))):
        raise UsageError(f"{source}: no file in this folder has the suffix of a checkpoint")
    targets = {file: output / file.relative_to(source) for file in files}
    if clashes := {file.resolve() for file in files} & {target.resolve() for target in targets.values()}:
        raise UsageError(f"{output}: {min(clashes)} would be overwritten; choose another folder")
    done = []
    for number, (file, target) in enumerate(targets.items(), 1):
        progress(f"converting {number} of {len(files)}: {file}")
        try:
            done.append(convert_file(file, target, layers, wishes))
        except Unreadable as error:
            done.append(Conversion(file, problem=str(error), failed=not isinstance(error, NotTorch)))
    return done


def _checkpoints_in(source: Path, output: Path) -> Iterator[Path]:
    for folder, folders, names in os.walk(source):
        folders[:] = sorted(it for it in folders if it[0] != "." and Path(folder, it).resolve() != output.resolve())
        yield from (Path(folder, name) for name in sorted(names) if has_checkpoint_suffix(name))


def convert_file(source: Path, output: Path, layers: Layers, wishes: Wishes) -> Conversion:
    """Raises Unreadable, and then leaves `output` as it was."""
    safetensors = output.suffix == ".safetensors"
    weights_only = wishes.state_dict or safetensors
    try:
        if output.exists() and (output.samefile(source) or not output.is_file()):
            raise Unreadable(f"the output must be another file, which {output} is not")
        with opened(source, wishes.encoding or layers.encoding) as checkpoint, taking_nothing_on_trust():
            root, alterations = checkpoint.root, renew(checkpoint, layers, wishes.rename, weights_only)
            if weights_only:
                root, taken = weights_of(root, flat=safetensors)
                alterations = [each for each in alterations if each.verb != "added" or "batches" in each.what] + taken
            if (calls := unvouched(root)) and not wishes.trust:
                raise Unreadable(
                    f"loading it would call {some(calls, 5)}, which is more than plain data. If you trust the file,"
                    " --trust passes that on; --state-dict keeps only the weights"
                )
            tensors = {id(it): it for it in map(without_parameter, walk(root)) if is_tensor(it)}
            storages = [layout.storage for it in tensors.values() if (layout := strided(it))]
            if safetensors and len(set(storages)) < len(getattr(root, "entries", root)):
                alterations.append(
                    Alteration("changed", "tensors that shared memory, to copies, as the format demands")
                )
            _write(root, output.resolve(), safetensors_file if safetensors else zip_file)
    except OSError as error:
        where = "it cannot be read" if error.filename == str(source) else f"{output} cannot be written"
        raise Unreadable(f"{where}: {error.strerror or error}") from None
    return Conversion(source, output, checkpoint.format, len(tensors), alterations, refused(root))


def _write(root: Any, output: Path, writer: Any) -> None:
    output.parent.mkdir(parents=True, exist_ok=True)
    temporary = name_beside(output)
    try:
        with temporary.open("xb") as stream:
            writer.write(root, stream)
            stream.flush()
            os.fsync(stream.fileno())
        if not writer.is_copy(root, temporary):
            raise Unreadable("the copy did not read back the same, so it was discarded")
        os.replace(temporary, output)
    finally:
        remove(temporary)
