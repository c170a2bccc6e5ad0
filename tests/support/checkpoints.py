"""Checkpoints that real releases saved, and files in forms that none of the releases at hand still writes."""

import io
import lzma
import pickle
import struct
import tarfile
from pathlib import Path

from migrate.checkpoints.conversion import Wishes, convert_file
from migrate.checkpoints.graph import Global, Made, Storage, ordered
from migrate.checkpoints.layers import Layers
from migrate.checkpoints.zip_file import write
from tests.support.rewriting import project_of

FOLDER = Path(__file__).parent.parent / "fixtures" / "checkpoints"
RELEASES = ["1.0-py2", "1.0-py3", "1.4-py3", "1.8-py3", "1.13-py3"]


def saved_by(release, kind, folder, name="old.pt"):
    """`kind` is `layers`, `optimizers`, `weights` or `run`: see tools/make_checkpoints.py."""
    (folder / name).write_bytes(lzma.decompress((FOLDER / f"{kind}-{release}.pt.xz").read_bytes()))
    return folder / name


def converted(path, code="", name="new.pt", **wishes):
    return convert_file(path, path.with_name(name), Layers(project_of(code)), Wishes(**wishes))


def floats(*values, device="cpu"):
    """A tensor as torch 0.3 saved it."""
    data = struct.pack(f"<{len(values)}f", *values)
    storage = Storage("torch.FloatStorage", len(values), device, lambda: io.BytesIO(data))
    return Made(Global("torch._utils", "_rebuild_tensor"), (storage, 0, (len(values),), (1,)))


def module(kind, parameters=(), buffers=(), modules=(), **attributes):
    state = {"_parameters": parameters, "_buffers": buffers, "_modules": modules}
    state |= {"_backward_hooks": (), "_forward_hooks": ()}
    state = {name: ordered(dict(entries)) for name, entries in state.items()}
    return Made(Global.of(kind), new=True, state={**state, "training": False, **attributes})


def save_graph(root, path):
    with path.open("wb") as stream:
        write(root, stream)
    return path


def save_as_tar(path):
    """The old model zoo's format: {'weight': [[1, 2], [3, 4]], 'row': its second row, through a view}."""
    kind = b"ctorch\nFloatStorage\n"

    def record(key, storage, shape, strides):
        head = b"\x80\x02(K%cK%cctorch\nFloatTensor\nt." % (key, storage)
        return head + struct.pack(f"<{2 * len(shape) + 2}q", len(shape), *shape, *strides, 0)

    members = {
        "storages": pickle.dumps(1, 2)
        + b"\x80\x02(K\x01U\x06cuda:0%st." % kind
        + struct.pack("<q4f", 4, 1, 2, 3, 4)
        + pickle.dumps([(2, 1, 2, 2)], 2),
        "tensors": pickle.dumps(2, 2) + record(3, 1, (2, 2), (2, 1)) + record(4, 2, (2,), (1,)),
        "pickle": b"\x80\x02}(U\x06weightU\x013QU\x03rowU\x014Qu.",
    }
    with tarfile.open(path, "w", format=tarfile.PAX_FORMAT) as tar:
        for name, data in members.items():
            member = tarfile.TarInfo(name)
            member.size = len(data)
            tar.addfile(member, io.BytesIO(data))
    return path
