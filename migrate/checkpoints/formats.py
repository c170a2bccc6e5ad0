"""Open a checkpoint in any of torch's three formats, without reading a tensor's data."""

import io
import os
import struct
import tarfile
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from functools import partial
from pathlib import Path
from typing import IO, Any, Literal, NamedTuple

from migrate.checkpoints.graph import DTYPES, Global, Made, Storage, StorageView, Unreadable
from migrate.checkpoints.reading import Reader

Format = Literal["tar", "sequential", "zip"]

_MAGIC = 0x1950A86A20F9469CFC6C
_CUT = "so it was cut short; copy or download it again"
_IMPOSTORS = {
    b"version https://git-lfs": "it is a Git LFS pointer, not the file itself; run `git lfs pull`",
    b"/annex/objects/": "it is a git-annex pointer, not the file itself; run `git annex get`",
    b"<": "it is an HTML or XML page, probably the error of a failed download; download it again",
}


class NotTorch(Unreadable):
    """The file is sound, but `torch.save` did not write it."""


class Checkpoint(NamedTuple):
    format: Format
    root: Any
    opcodes: set[str]
    protocol: int
    keeps_source: bool
    """Whether the source code of its modules' classes is in it, which torch warns of when it has changed."""


@contextmanager
def opened(path: Path, encoding: str = "utf-8", budget: int | None = None) -> Iterator[Checkpoint]:
    """Its storages can be read within the block. `budget` is about twice the opcodes to follow. Raises Unreadable."""
    try:
        with ExitStack() as stack:
            if path.exists() and not path.is_file():
                raise NotTorch("it is not a regular file")
            file = _File(path, stack.enter_context(path.open("rb")), encoding, budget)
            format_, root = file.read(stack)
            yield Checkpoint(format_, root, file.reader.opcodes, file.reader.protocol, file.keeps_source)
    except (zipfile.BadZipFile, tarfile.TarError, zlib.error, EOFError) as error:
        raise Unreadable(f"its archive is damaged or was cut short ({error})") from None


class _File:
    def __init__(self, path: Path, stream: IO[bytes], encoding: str, budget: int | None) -> None:
        self.path, self.stream, self.size = path, stream, os.fstat(stream.fileno()).st_size
        self.reader = Reader(self._persistent, encoding, budget)
        self.known: dict[Any, Any] = {}
        self.keeps_source = False

    def read(self, stack: ExitStack) -> tuple[Format, Any]:
        head = self.stream.read(512)
        self.stream.seek(0)
        try:
            if head.startswith(b"PK\x03\x04"):
                return "zip", self._zip(stack.enter_context(zipfile.ZipFile(self.stream)))
            if head[257:262] == b"ustar":
                return "tar", self._tar(stack.enter_context(tarfile.open(fileobj=self.stream, mode="r:")))
            if _MAGIC.to_bytes(10, "little") in head[:32] or str(_MAGIC).encode() in head[:32]:
                return "sequential", self._sequential()
        except (ValueError, LookupError, TypeError, AttributeError, OverflowError, RuntimeError, struct.error) as error:
            raise Unreadable(f"it is damaged ({type(error).__name__}: {str(error)[:80]})") from None
        for start, what in _IMPOSTORS.items():
            if head.removeprefix(b"\xef\xbb\xbf").lstrip().startswith(start):
                raise Unreadable(what)
        if len(head) < 15 and any(start.startswith(head[:4]) for start in (b"\x80\x02\x8a\n", b"PK\x03")):
            raise Unreadable(f"it holds only {len(head)} bytes, {_CUT}" if head else "it is empty")
        raise NotTorch("it is in none of the formats that torch.save has written")

    def _persistent(self, saved: Any) -> Any:
        match saved:
            case ("storage", Global() as kind, key, device, size, *view):
                storage = self.known.setdefault(key, _storage(kind, size, device))
                return _view(storage, *view[0][1:]) if view and view[0] else storage
            case ("module", Global() as kind, *source) | (Global() as kind, *source):
                self.keeps_source |= all(source)
                return kind
        return self.known[int(saved)]

    def _zip(self, archive: zipfile.ZipFile) -> Any:
        members = {each.filename.partition("/")[2]: each for each in archive.infolist()}
        if any(not 0 <= each.header_offset < self.size for each in members.values()):
            raise ValueError("a record outside the archive")
        if "constants.pkl" in members:
            raise NotTorch("it is a TorchScript archive, which torch.jit.load reads as it is")
        if "data.pkl" not in members:
            raise NotTorch("it is a zip archive with no checkpoint at its top; unpack it first")
        if "byteorder" in members and archive.open(members["byteorder"]).read(6) != b"little":
            raise NotTorch("its tensors are big-endian, which only today's torch writes and reads")
        root = self.reader.read(io.BufferedReader(archive.open(members["data.pkl"])))  # type: ignore[type-var]
        for key, storage in self.known.items():
            if (member := members.get(f"data/{key}")) is None or member.file_size < storage.length:
                raise Unreadable(f"it lacks the data of storage {key}")
            storage.open = partial(archive.open, member)
        return root

    def _sequential(self) -> Any:
        root = [self.reader.read(self.stream) for _ in ("magic", "version", "system", "contents")][-1]
        for key in self.reader.read(self.stream):
            self._place(self.known[key], self.stream, 0)
        if not all(storage.open for storage in self.known.values()):
            raise Unreadable("it lacks the data of a storage")
        return root

    def _place(self, storage: Storage, stream: IO[bytes], base: int) -> None:
        """The stream stands at the storage's size, which its data follows. It starts at `base` in the file."""
        size, start = stream.read(8), base + stream.tell()
        if len(size) < 8 or start + storage.length > self.size:
            raise Unreadable(f"it ends in the middle of its tensors, {_CUT}")
        if struct.unpack("<q", size)[0] != storage.size:
            raise Unreadable("it is damaged (a storage has two sizes)")
        storage.open = partial(_open_at, self.path, start)
        stream.seek(storage.length, os.SEEK_CUR)

    def _tar(self, archive: tarfile.TarFile) -> Any:
        members = {each.name: each for each in archive.getmembers() if each.isfile()}
        if not members.keys() >= {"storages", "tensors", "pickle"}:
            raise NotTorch("it is a tar archive with no checkpoint at its top; unpack it first")
        read = self.reader.read
        stream: Any = archive.extractfile(members["storages"])
        for _ in range(read(stream)):
            key, device, kind = read(stream)
            self.known[key] = _storage(kind, struct.unpack("<q", stream.read(8))[0], device)
            stream.seek(-8, os.SEEK_CUR)
            self._place(self.known[key], stream, members["storages"].offset_data)
        for key, whole, offset, size in read(stream):
            self.known[key] = _view(self.known[whole], offset, size)
        stream = archive.extractfile(members["tensors"])
        for _ in range(read(stream)):
            key, storage, _kind = read(stream)
            rank = struct.unpack("<H6x", stream.read(8))[0]
            *sizes, offset = struct.unpack(f"<{2 * rank + 1}q", stream.read(16 * rank + 8))
            layout = self.known[storage], offset, tuple(sizes[:rank]), tuple(sizes[rank:])
            self.known[key] = Made(Global("torch._utils", "_rebuild_tensor"), layout)
        stream = archive.extractfile(members["pickle"])
        return read(stream)


def _storage(kind: Global, size: int, device: str) -> Storage:
    name = str(kind).replace("torch.cuda.", "torch.")
    if name not in DTYPES:
        raise Unreadable(f"it holds a storage of the unknown kind {name}")
    if type(size) is not int or size < 0 or not isinstance(device, str):
        raise ValueError("a storage without a size or a device")
    return Storage(name, size, str(device))


def _view(storage: Storage, offset: int, size: int) -> StorageView:
    if not (type(offset) is type(size) is int and 0 <= offset <= offset + size <= storage.size):
        raise ValueError("a view beyond its storage")
    return StorageView(storage, offset, size)


def _open_at(path: Path, start: int) -> IO[bytes]:
    stream = path.open("rb")
    stream.seek(start)
    return stream
