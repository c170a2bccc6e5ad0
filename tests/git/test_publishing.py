"""`--push` to a bare repository on disk, and `--pr` through stand-ins for gh and glab."""

from pathlib import Path

import pytest

from migrate.git.description import describe, read_mark
from migrate.git.draft import Draft
from migrate.git.hosts import GitHub, GitLab, find_host
from migrate.git.remote import Remote
from migrate.result import Item, Result
from migrate.verify.result import Verification
from tests.support.hosts import install_hosts
from tests.support.repositories import LEGACY, PORTED, branch, commit, git, shown, tip


@pytest.fixture
def programs(tmp_path, monkeypatch):
    return install_hosts(tmp_path, monkeypatch)


@pytest.fixture(params=["github", "gitlab"])
def host(request, repo, origin, programs):
    """The remote has the address of a host, which git turns into the folder."""
    url = f"https://{request.param}.invalid/lab/model.git"
    git(repo, "config", "remote.origin.url", url)
    git(repo, "config", f"url.{origin}.insteadOf", url)
    return programs


def verified(monkeypatch, verdict):
    monkeypatch.setattr("migrate.verify.watch.watch", lambda *_: None)
    monkeypatch.setattr("migrate.pipeline.verify", lambda *_: Verification(verdict, "emulated", "Because."))
    return "--run", "python main.py"


def test_push_creates_keeps_and_updates(repo, origin):
    assert [branch(repo, "--push").json["branch"]["pushed"] for _ in range(2)] == ["created", "unchanged"]
    commit(repo, {"more.py": LEGACY})
    report = branch(repo, "--push").json
    assert (report["branch"]["pushed"], tip(origin)) == ("updated", tip(repo))
    assert any("1 commit(s) that origin lacked" in notice for notice in report["notices"])
    assert tip(origin, "main") != tip(repo, "main")


def test_another_clone_takes_over_the_same_result(repo, origin, monkeypatch):
    branch(repo, "--push")
    monkeypatch.setenv("GIT_COMMITTER_DATE", "2030-01-01T00:00:00Z")
    report = branch(origin.as_uri(), "--push").json["branch"]
    assert (report["pushed"], report["commit"], tip(origin)) == ("unchanged", tip(repo), tip(repo))


def test_what_a_reviewer_pushed_survives(repo, origin, tmp_path):
    branch(repo, "--push")
    git(tmp_path, "clone", "-q", "--branch=torch-migrate", origin, "reviewer")
    theirs = commit(tmp_path / "reviewer", {"main.py": PORTED + "checked = True\n"})
    git(tmp_path / "reviewer", "push", "-q")
    assert branch(repo, "--push").json["branch"]["pushed"] == "unchanged"
    commit(repo, {"more.py": LEGACY})
    done = branch(repo, "--push")
    assert done.status == 2 and "did not write" in done.err and tip(origin) == theirs


def test_a_push_that_arrives_meanwhile_survives(repo, origin, monkeypatch):
    monkeypatch.setattr(Remote, "unpublished", lambda *_: git(origin, "branch", "torch-migrate", "main") or [])
    done = branch(repo, "--push")
    assert done.status == 2 and "the local branch torch-migrate is complete" in done.err
    assert tip(origin) == tip(origin, "main") and shown(repo, "main.py") == PORTED


def test_a_dry_run_publishes_nothing(repo, origin, host):
    assert branch(repo, "--pr", "--dry-run").status == 0
    assert (tip(origin), host.calls) == (None, [])


def test_a_request_is_opened_once_and_then_updated(repo, origin, host):
    name = "port;$(touch${IFS}x)'`"
    assert branch(repo, "--pr", "--name", name).json["branch"]["pull_request"] == "https://example.org/1"
    (request,) = host.requests
    assert (request["head"], request["base"], request["draft"]) == (name, "main", False)
    assert request["repo"].endswith(".invalid/lab/model.git") and tip(origin, name) == tip(repo, name)
    assert request["body"].startswith("**0 to-dos. Verdict: not verified.**")
    branch(repo, "--pr", "--name", name)
    assert host.calls == ["list", "create", "list"]
    commit(repo, {"more.py": LEGACY})
    branch(repo, "--pr", "--name", name)
    assert len(host.requests) == 1 and "`variable`: 2" in host.requests[0]["body"]


def test_it_is_a_draft_for_as_long_as_the_port_differs(repo, host, monkeypatch):
    drafts = []
    for verdict in ("differs", "equivalent", "differs", "inconclusive"):
        branch(repo, "--pr", *verified(monkeypatch, verdict))
        drafts.append(host.requests[0]["draft"])
        assert f"Verdict: {verdict}" in host.requests[0]["body"]
    assert drafts == [True, False, True, True]


def test_a_forks_request_of_the_same_name_is_not_ours(repo, host):
    host.set(requests=[{"head": "torch-migrate", "body": "theirs", "draft": False, "fork": True}])
    assert branch(repo, "--pr").json["branch"]["pull_request"] == "https://example.org/2"
    assert host.requests[0]["body"] == "theirs"


def test_a_refusal_is_passed_on(repo, origin, programs):
    assert "--host github or --host gitlab" in branch(repo, "--pr").err and tip(repo) is None
    programs.set(refusal="please log in")
    done = branch(repo, "--pr", "--host", "github")
    assert done.status == 2 and "`gh pr list` failed: please log in; the branch is pushed" in done.err


def test_a_missing_program_is_found_out_first(repo, origin, monkeypatch):
    monkeypatch.setattr("shutil.which", lambda _: None)
    assert "--pr needs `glab`" in branch(repo, "--pr", "--host", "gitlab").err and tip(repo) is None


@pytest.mark.parametrize(
    ("url", "kind"),
    [
        ("git@github.com:lab/gitlab-tools.git", GitHub),
        ("https://gitlab.example.org/github/model", GitLab),
        ("ssh://git@gitlab.com:22/lab/group/model.git", GitLab),
    ],
)
def test_the_host_is_told_by_the_servers_name(programs, url, kind):
    assert type(find_host(Remote(None, "origin", url), None)) is kind


@pytest.mark.parametrize("limit", [GitHub.limit, GitLab.limit])
def test_a_long_description_fits_and_stays_text(limit):
    items = [Item("rule", "todo", "é @all <b>\n/close " * 40, f"a`{n}.py", n, n) for n in range(1, 400)]
    body = describe(Draft([], Result("branch", Path("/"), (2, 14), items)), "", limit)
    assert limit // 2 < len(body.encode()) <= limit
    assert body.startswith("**399 to-dos. Verdict: not verified.**") and " more\n" in body and read_mark(body)
    assert " @all" not in body and " <b>" not in body and "\n/close" not in body
