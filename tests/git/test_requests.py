"""`--pr`, with the real gh and glab against a mock. What git pushes goes to a folder."""

import os
import shutil
from pathlib import Path

import pytest

from migrate.git.description import describe, read_mark
from migrate.git.draft import Draft
from migrate.git.hosts import GitHub, GitLab, find_host
from migrate.git.remote import Remote
from migrate.project.repository import Repository
from migrate.run.result import Item, Result
from migrate.verify.verification import Verification
from tests.support.hosts import Request, mock_host
from tests.support.repositories import LEGACY, branch, commit, git, tip, write

SSH = """#!/bin/sh
case " $* " in *" -G "*) exec "{ssh}" -F "{config}" "$@";; esac
for last; do :; done
exec git "$(echo "$last" | sed 's/^git-//; s/ .*//')" "{origin}"
"""
SSH_CONFIG = """
Host github-work Lab
    HostName github.invalid
Host gitlab-work
    HostName gitlab.invalid
Host github-firm
    HostName code.invalid
Host behind-a-firewall
    HostName ssh.github.com
Host gitlab.lab.invalid
    HostName 127.0.0.1
Match originalhost by-user user alice
    HostName gitlab.invalid
"""


@pytest.fixture
def ssh(tmp_path, origin, monkeypatch):
    """The real ssh reads the configuration, and a connection is served from the folder."""
    real = shutil.which("ssh") or pytest.skip("ssh is not installed")
    script = SSH.format(ssh=real, config=tmp_path / "ssh_config", origin=origin)
    write(tmp_path, {"bin/ssh": script, "ssh_config": SSH_CONFIG})
    (tmp_path / "bin/ssh").chmod(0o755)
    monkeypatch.setenv("PATH", str(tmp_path / "bin"), prepend=os.pathsep)
    monkeypatch.setenv("GIT_ALLOW_PROTOCOL", "file:ssh")
    return real


@pytest.fixture(params=["github", "gitlab"])
def kind(request):
    return request.param


@pytest.fixture
def host(kind, repo, ssh, tmp_path, monkeypatch):
    git(repo, "config", "remote.origin.url", f"git@{kind}.invalid:lab/model.git")
    with mock_host(kind, tmp_path, monkeypatch) as mock:
        yield mock


def verified(monkeypatch, verdict):
    monkeypatch.setattr("migrate.verify.watch.watch", lambda *_: None)
    monkeypatch.setattr("migrate.run.pipeline.verify", lambda *_: Verification(verdict, "emulated", "Because."))
    return "--run", "python main.py"


def test_a_dry_run_publishes_nothing(repo, origin, host):
    assert branch(repo, "--pr", "--dry-run").status == 0
    assert (tip(origin), host.servers) == (None, set())


def test_a_request_is_opened_once_and_then_updated(repo, origin, host):
    name = "port;$(touch${IFS}x)'`"
    report = branch(repo, "--pr", "--name", name).json["branch"]
    assert report["pull_request"].endswith(("/lab/model/pull/1", "/lab/model/-/merge_requests/1"))
    (request,) = host.requests
    assert (request.project, request.head, request.base, request.draft) == ("lab/model", name, "main", False)
    assert request.body.startswith("**0 to-dos. Verdict: not verified.**") and tip(origin, name) == tip(repo, name)
    assert branch(repo, "--pr", "--name", name).json["branch"]["pull_request_state"] == "unchanged"
    assert host.writes == 1
    commit(repo, {"more.py": LEGACY})
    assert branch(repo, "--pr", "--name", name).json["branch"]["pull_request_state"] == "updated"
    assert host.requests == [request] and "`variable`: 2" in request.body


@pytest.mark.parametrize(
    ("url", "server"),
    [
        ("git@{}-work:lab/model.git", "{}.invalid"),
        ("{}.invalid:lab/model", "{}.invalid"),
        ("ssh://git@{}.invalid:2222/lab/model.git", "{}.invalid"),
        ("https://me:secret@{}.invalid:8443/lab/model.git", "{}.invalid:8443"),
    ],
)
def test_the_request_goes_to_the_project_that_was_pushed_to(repo, origin, kind, host, monkeypatch, url, server):
    monkeypatch.setenv("GITLAB_HOST", server.format(kind))  # as logging in does
    git(repo, "config", "remote.origin.url", url.format(kind))
    git(repo, "config", f"url.{origin}.insteadOf", f"https://me:secret@{kind}.invalid:8443/lab/model.git")
    git(repo, "config", "url.file:///absent/.insteadOf", f"https://{kind}.invalid/")
    git(repo, "remote", "add", "upstream", f"git@{kind}.invalid:others/model.git")
    settings = (repo / ".git/config").read_text()
    assert branch(repo, "--pr").json["branch"]["pull_request_state"] == "opened"
    assert [each.project for each in host.requests] == ["lab/model"] and host.servers == {server.format(kind)}
    assert (repo / ".git/config").read_text() == settings


def test_from_a_bare_repository_and_a_commit_it_goes_to_the_default_branch(repo, kind, host, tmp_path):
    git(tmp_path, "clone", "-q", "--bare", repo, "bare.git")
    git("bare.git", "config", "remote.origin.url", f"git@{kind}-work:lab/model.git")
    assert branch("bare.git", "--pr", "--base", tip(repo, "main")).json["branch"]["pull_request_state"] == "opened"
    assert host.requests[0].base == "main"


@pytest.mark.parametrize("state", ["closed", "merged"])
def test_a_request_that_has_ended_is_not_opened_again(repo, origin, host, state):
    host.requests.append(Request("lab/model", "torch-migrate", state=state))
    report = branch(repo, "--pr").json
    assert (report["branch"]["pull_request_state"], host.writes, tip(origin)) == (state, 0, None)
    assert any(f"/1 was {state}" in notice and "another --name" in notice for notice in report["notices"])
    assert branch(repo, "--pr", "--push").status == 0 and (host.writes, tip(origin)) == (0, tip(repo))
    assert branch(repo, "--pr", "--name", "again").json["branch"]["pull_request"].endswith("/2")


def test_an_open_request_outranks_a_closed_one(repo, host):
    host.requests += [Request("lab/model", "torch-migrate", state=state) for state in ("open", "closed")]
    assert branch(repo, "--pr").json["branch"]["pull_request"].endswith("/1")
    assert [bool(each.body) for each in host.requests] == [True, False]


def test_it_is_a_draft_for_as_long_as_the_port_differs(repo, host, monkeypatch):
    drafts = []
    for verdict in ("differs", "equivalent", "differs", "inconclusive"):
        assert branch(repo, "--pr", *verified(monkeypatch, verdict)).status != 2
        drafts.append(host.requests[0].draft)
        assert f"Verdict: {verdict}" in host.requests[0].body
    assert drafts == [True, False, True, True]


def test_a_forks_request_of_the_same_name_is_not_ours(repo, host):
    host.requests += [Request("lab/model", "torch-migrate", fork=True, state=state) for state in ("open", "closed")]
    assert branch(repo, "--pr").json["branch"]["pull_request"].endswith("/3")
    assert host.requests[0].body == ""


def test_a_refusal_is_passed_on(repo, origin, host):
    host.refusal = "please log in"
    done = branch(repo, "--pr")
    assert done.status == 2 and "r list` failed" in done.err and "please log in" in done.err
    assert "nothing was pushed" in done.err and tip(origin) is None


def test_an_unknown_host_and_a_missing_program_are_found_out_first(repo, origin, monkeypatch):
    assert "--host github or --host gitlab" in branch(repo, "--pr").err
    monkeypatch.setattr("shutil.which", lambda _: None)
    assert "--pr needs `glab`" in branch(repo, "--pr", "--host", "gitlab").err and tip(repo) is None


def host_of(repo, monkeypatch, url, kind=None):
    monkeypatch.setattr("shutil.which", lambda name: name)
    git(repo, "config", "remote.origin.url", url)
    found = find_host(Remote.find(Repository.open(repo), "origin"), kind)
    return found.program, str(found.address)


@pytest.mark.parametrize(
    ("url", "program", "address"),
    [
        ("git@github.invalid:lab/gitlab-tools.git", "gh", "https://github.invalid/lab/gitlab-tools"),
        ("https://gitlab.invalid:443/github/model/", "glab", "https://gitlab.invalid/github/model"),
        ("http://me@gitlab.invalid:8080/a/b/c.git/", "glab", "http://gitlab.invalid:8080/a/b/c"),
        ("git://github.invalid/a/b.git", "gh", "https://github.invalid/a/b"),
        ("git+ssh://gitlab-work:22/a/b/c.git", "glab", "https://gitlab.invalid/a/b/c"),
        ("Lab:/a/b", "gh", "https://github.invalid/a/b"),
        ("github-firm:a/b", "gh", "https://code.invalid/a/b"),
        ("alice@by-user:a/b", "glab", "https://gitlab.invalid/a/b"),
        ("git@behind-a-firewall:a/b", "gh", "https://github.com/a/b"),
        ("git@gitlab.lab.invalid:a/b", "glab", "https://gitlab.lab.invalid/a/b"),
        ("short:b", "gh", "https://github.invalid/a/b"),
        ("https://gitlab.mirrored.invalid/a/b", "glab", "https://gitlab.mirrored.invalid/a/b"),
        ("https://github.upstream.invalid/a/b", "gh", "https://github.invalid/me/b"),
    ],
)
def test_how_a_url_is_read(repo, ssh, monkeypatch, url, program, address):
    git(repo, "config", "url.git@github-work:a/.insteadOf", "short:")
    git(repo, "config", "url.https://proxy.invalid/cache/.insteadOf", "https://gitlab.mirrored.invalid/")
    git(repo, "config", "url.git@github-work:me/.pushInsteadOf", "https://github.upstream.invalid/a/")
    assert host_of(repo, monkeypatch, url) == (program, address)


def test_the_host_option_outranks_the_name(repo, ssh, monkeypatch):
    assert host_of(repo, monkeypatch, "github-firm:a/b", "gitlab") == ("glab", "https://code.invalid/a/b")


def test_gits_own_ssh_command_is_asked(repo, ssh, tmp_path, monkeypatch):
    write(tmp_path, {"my config": "Host work\nHostName gitlab.invalid\n"})
    git(repo, "config", "core.sshCommand", f"{ssh} -F '{tmp_path}/my config'")
    assert host_of(repo, monkeypatch, "work:a/b") == ("glab", "https://gitlab.invalid/a/b")


@pytest.mark.parametrize("limit", [GitHub.limit, GitLab.limit])
def test_a_long_description_fits_and_stays_text(limit):
    items = [Item(f"rule-{n}", "todo", "é @all <b>\n/close " * 40, f"a`{n}.py", n, n) for n in range(1, 400)]
    body = describe(Draft([], Result("branch", Path("/"), (2, 14), items)), "", limit)
    assert limit // 2 < len(body.encode()) <= limit
    assert body.startswith("**399 to-dos. Verdict: not verified.**") and " more\n" in body and read_mark(body)
    assert " @all" not in body and " <b>" not in body and "\n/close" not in body


def test_a_description_gives_one_cause_once_with_its_places():
    items = [Item("rule", "todo", "It is gone.", "a.py", line, line) for line in (3, 7)]
    body = describe(Draft([], Result("branch", Path("/"), (2, 14), items)), "", GitHub.limit)
    assert body.startswith("**1 to-do at 2 places.") and "- [ ] `a.py:3`, `a.py:7` It is gone. (`rule`)" in body
