"""From a git URL to the project's address on the web, which is what `gh` and `glab` need."""

import ipaddress
import os
import re
import shlex
import subprocess
from collections.abc import Sequence
from pathlib import PurePath
from typing import NamedTuple
from urllib.parse import unquote, urlsplit

from migrate.project.repository import Repository

_SCP_LIKE = re.compile(r"((?:[^@/]+@)?(?:\[[^/\]]+\]|[^/\\:]{2,})):(?!:|//)(.*)")
"""`[user@]host:path`. A host of one letter would be a drive."""
_SSH_SCHEMES = ("ssh", "git+ssh", "ssh+git")
_SSH_ON_PORT_443 = {"ssh.github.com": "github.com", "altssh.gitlab.com": "gitlab.com"}


class Address(NamedTuple):
    scheme: str
    server: str
    """With its port, if the URL was one of the web."""
    path: str
    written: str
    """The server's name in the URL, which may be an SSH alias."""

    def __str__(self) -> str:
        return f"{self.scheme}://{self.server}/{self.path}"


def web_address(url: str, ssh: Sequence[str]) -> Address | None:
    """None if the URL names no project on a server."""
    if short := _SCP_LIKE.fullmatch(url):
        url = f"ssh://{short[1]}/{short[2]}"
    try:
        parts = urlsplit(url)
        port = parts.port
    except ValueError:
        return None
    path, name = unquote(parts.path).strip("/").removesuffix(".git"), parts.hostname
    if not name or not path:
        return None
    place = parts.netloc.rpartition("@")[2]
    if parts.scheme in ("http", "https"):
        usual = {"http": ":80", "https": ":443"}[parts.scheme]
        return Address(parts.scheme, place.lower().removesuffix(usual), path, name)
    if parts.scheme in _SSH_SCHEMES:
        alias = re.sub(r":\d*$", "", place).strip("[]")  # in its own case, which matters to ssh
        options = ["-l", parts.username or ""] * bool(parts.username) + ["-p", str(port)] * bool(port)
        return Address("https", _server_behind(alias, [*ssh, *options]), path, name)
    return Address("https", name, path, name) if parts.scheme == "git" else None


def ssh_command(repository: Repository) -> list[str]:
    """git's own, if that is OpenSSH, since it may name another configuration. Other programs have no `-G`."""
    command = os.environ.get("GIT_SSH_COMMAND") or repository.ask("config", "core.sshCommand") or ""
    try:
        words = [os.path.expanduser(os.path.expandvars(word)) for word in shlex.split(command)]
    except ValueError:
        words = []
    return words if words and PurePath(words[0]).stem == "ssh" else ["ssh"]


def _server_behind(alias: str, ssh: Sequence[str]) -> str:
    """`ssh -G` prints its settings for a host, and connects to nothing."""
    try:
        settings = subprocess.run([*ssh, "-G", "--", alias], input=b"", capture_output=True, timeout=30).stdout
    except (OSError, subprocess.TimeoutExpired):
        settings = b""
    found = re.search(r"^hostname (\S+)", os.fsdecode(settings), re.MULTILINE)
    server = (found[1] if found and not ("." in alias and _is_tunnel(found[1])) else alias).lower()
    return _SSH_ON_PORT_443.get(server, server)


def _is_tunnel(server: str) -> bool:
    """A number or `localhost` says how to reach a server, and not what it is called."""
    try:
        ipaddress.ip_address(server)
    except ValueError:
        return server == "localhost"
    return True
