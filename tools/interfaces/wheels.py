"""A package's releases on the index, and the source files inside them."""

import io
import json
import re
import tarfile
import zipfile
from collections.abc import Callable, Iterator
from typing import Any, NamedTuple
from urllib.parse import urljoin
from urllib.request import Request, urlopen


class File(NamedTuple):
    name: str
    version: str
    url: str
    size: int
    uploaded: str


def files(index: str, package: str) -> list[File]:
    """Of final releases."""
    address = f"{index.rstrip('/')}/{package}/"
    with urlopen(Request(address, headers={"Accept": "application/vnd.pypi.simple.v1+json"}), timeout=120) as answer:
        listed = json.load(answer)["files"]
    return [
        File(each["filename"], final[1], urljoin(address, each["url"]), each.get("size", 0), each["upload-time"])
        for each in listed
        if (final := re.match(r"\D+-(\d+(?:\.\d+)+)(?:\.post\d+)?(?:-.*\.whl|\.tar\.gz|\.zip)$", each["filename"]))
        if each.get("upload-time")
    ]


class _Remote(io.RawIOBase):
    """A file on the index, of which only the ranges that are read get fetched."""

    def __init__(self, file: File) -> None:
        self.file, self.at = file, 0

    def readable(self) -> bool:
        return True

    seekable = readable

    def seek(self, offset: int, whence: int = 0) -> int:
        self.at = offset + (0, self.at, self.file.size)[whence]
        return self.at

    def readinto(self, buffer: Any) -> int:
        if (end := min(self.at + len(buffer), self.file.size)) <= self.at:
            return 0
        with urlopen(Request(self.file.url, headers={"Range": f"bytes={self.at}-{end - 1}"}), timeout=300) as answer:
            data = answer.read()
        buffer[: len(data)] = data
        self.at += len(data)
        return len(data)


def unpack(file: File, folder: str) -> None:
    with zipfile.ZipFile(io.BufferedReader(_Remote(file), 1 << 23)) as archive:
        archive.extractall(folder, [name for name in archive.namelist() if "/tests/" not in name])


def sources(file: File, tops: tuple[str, ...], wanted: Callable[[str], bool]) -> Iterator[tuple[str, bytes | None]]:
    """Each module's path, with its text if it is source and wanted."""
    start = "" if file.name.endswith(".whl") else "[^/]+/(?:src/|lib/)?"
    module = re.compile(rf"{start}((?:{'|'.join(tops)})(?:/\w+)*\.(?:(pyi?)|(?:[\w-]+\.)?(?:so|pyd)))$")
    stream = io.BufferedReader(_Remote(file), 1 << 20)
    if file.name.endswith(".tar.gz"):
        with tarfile.open(fileobj=stream, mode="r|gz") as tar:
            for entry in tar:
                if entry.isfile() and (found := module.match(entry.name)):
                    yield found[1], tar.extractfile(entry).read() if found[2] and wanted(found[1]) else None
    else:
        with zipfile.ZipFile(stream) as archive:
            for info in sorted(archive.infolist(), key=lambda info: info.header_offset):
                if found := module.match(info.filename):
                    yield found[1], archive.read(info) if found[2] and wanted(found[1]) else None
