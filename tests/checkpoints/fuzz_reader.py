"""Damage real checkpoints, then look into and convert them: `python -m tests.checkpoints.fuzz_reader SEED ROUNDS`.

Anything but a clean refusal is a failure. The file that caused it is kept as failure.pt.
"""

import io
import random
import sys
import tempfile
import zipfile
from pathlib import Path

from migrate.checkpoints.conversion import Wishes, convert_file
from migrate.checkpoints.finding import look_into
from migrate.checkpoints.graph import Unreadable
from migrate.checkpoints.layers import Layers
from tests.support.checkpoints import floats, module, save_as_tar, save_graph, saved_by
from tests.support.rewriting import project_of

LAYERS = Layers(project_of("net.add_module('a.1', nn.InstanceNorm1d(2))"))
OPCODES = b"(0123)]}NKMJXUTcqhRbQtasue.\x81\x85\x86\x87\x88\x8a\x8f\x90\x93\x94"


def samples(folder):
    kinds = [("1.0-py2", "weights"), ("1.0-py2", "run"), ("1.0-py3", "optimizers"), ("1.8-py3", "weights")]
    conv = module("torch.nn.modules.conv.Conv1d", {"weight": floats(1)}, padding=(1,))
    net = module("torch.nn.modules.container.Sequential", modules={"a.1": conv})
    made = [save_as_tar(folder / "tar.pt"), save_graph(net, folder / "net.pt")]
    return [saved_by(*each, folder).read_bytes() for each in kinds] + [path.read_bytes() for path in made]


def mutated(data, chance):
    """Within a zip archive, mostly the pickle, as a checksum would stop all else."""
    if data.startswith(b"PK") and chance.random() < 0.8:
        with zipfile.ZipFile(io.BytesIO(data)) as old, zipfile.ZipFile(out := io.BytesIO(), "w") as new:
            for name in old.namelist():
                new.writestr(name, mutated(old.read(name), chance) if name.endswith(".pkl") else old.read(name))
        return out.getvalue()
    changed = bytearray(data)
    filled = [place for place, byte in enumerate(data) if byte]
    for place in chance.sample(filled, chance.choice([1, 1, 2, 4])):
        other = chance.choice(filled)
        patch = chance.choice([[], [chance.randrange(256)], [chance.choice(OPCODES)], data[other : other + 9]])
        changed[place : place + chance.choice([0, 1, 1, 1, 9])] = patch
    return bytes(changed[: chance.choice(filled)] if chance.random() < 0.05 else changed)


def try_on(data, folder):
    """Whether it was converted."""
    (file := folder / "damaged.pt").write_bytes(data)
    look_into(file, file.name, LAYERS)
    try:
        convert_file(file, folder / ("out.pt" if len(data) % 3 else "out.safetensors"), LAYERS, Wishes(trust=True))
    except Unreadable as error:
        assert "read back" not in str(error) and "cannot be written:" not in str(error), error
        return False
    return True


if __name__ == "__main__":
    chance = random.Random(sys.argv[1])
    with tempfile.TemporaryDirectory() as home:
        files, converted = samples(Path(home)), 0
        for _ in range(int(sys.argv[2])):
            data = mutated(chance.choice(files), chance)
            try:
                converted += try_on(data, Path(home))
            except Exception:
                Path("failure.pt").write_bytes(data)
                raise
    print(f"{converted} converted, the others refused")
