"""`--push`, to a bare repository on disk."""

from migrate.git.remote import Remote
from tests.support.repositories import LEGACY, PORTED, branch, commit, git, shown, tip, write


def test_push_creates_keeps_and_updates(repo, origin):
    assert [branch(repo, "--push").json["branch"]["pushed"] for _ in range(2)] == ["created", "unchanged"]
    commit(repo, {"more.py": LEGACY})
    report = branch(repo, "--push").json
    assert (report["branch"]["pushed"], tip(origin)) == ("updated", tip(repo))
    assert any("1 commit of the base that origin lacked" in notice for notice in report["notices"])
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


def test_the_branch_is_looked_for_where_pushes_go(repo, origin, tmp_path):
    git(tmp_path, "clone", "-q", "--bare", repo, "fork.git")
    git(repo, "config", "remote.origin.pushurl", tmp_path / "fork.git")
    assert [branch(repo, "--push").json["branch"]["pushed"] for _ in range(2)] == ["created", "unchanged"]
    assert (tip(tmp_path / "fork.git"), tip(origin)) == (tip(repo), None)


def test_the_servers_refusal_is_passed_on_as_text(repo, origin):
    write(origin, {"hooks/pre-receive": "#!/bin/sh\nprintf 'no \\033[2Jbots\\n' >&2; exit 1\n"})
    (origin / "hooks/pre-receive").chmod(0o755)
    done = branch(repo, "--push")
    assert done.status == 2 and "git push failed: remote: no " in done.err and "\x1b" not in done.err
