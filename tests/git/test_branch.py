"""What `branch` commits, what it leaves alone, and what a second run does."""

import json

import pytest

from fixers.engine.catalogue import catalogue
from migrate.git import branch as branching
from migrate.verify.verification import Verification
from tests.support.repositories import (
    LEGACY,
    PORTED,
    TWO_RULES,
    branch,
    commit,
    everything_in,
    git,
    repository,
    run,
    shown,
    tip,
    write,
)

UNKNOWN_RANK = "import torch.nn.functional as F\n\ndef scores(x):\n    return F.softmax(x)\n"


def on_the_branch(repo, *command, files=None):
    git(repo, "switch", "-q", "torch-migrate")
    git(write(repo, files or {}), "add", "-A")
    git(repo, *command)
    git(repo, "switch", "-q", "main")
    return tip(repo)


def test_one_commit_for_each_family_and_the_last_has_the_verdict(repo):
    done = branch(repo)
    assert (done.status, done.json["branch"]["state"], done.json["written"]) == (0, "created", True)
    assert git(repo, "log", "--reverse", "--format=%s", "main..torch-migrate").splitlines() == [
        "Migrate autograd: 1 edit",
        "Migrate nn: 1 edit",
    ]
    assert shown(repo, "main.py") == PORTED
    assert shown(repo, "main.py", "torch-migrate~") == PORTED.replace(", dim=1", "")
    message = " ".join(git(repo, "log", "-1", "--format=%an %B", "torch-migrate").split())
    assert message.startswith("Tester") and "Verdict: not verified" in message
    assert " ".join(catalogue()["softmax-dim"].why.split()[:8]) in message
    assert git(repo, "diff", "--name-only", "torch-migrate~", "torch-migrate") == ".torch-migrate.json\nmain.py"


def test_the_branch_is_what_apply_writes(repo):
    branch(repo)
    run("apply", repo, *TWO_RULES)
    git(repo, "add", "-A")
    assert git(repo, "write-tree") == git(repo, "rev-parse", "torch-migrate^{tree}")


def test_checkout_index_head_and_stash_are_untouched(repo):
    git(write(repo, {"main.py": "stashed = 1\n"}), "stash", "-q")
    git(write(repo, {"staged.py": LEGACY}), "add", "staged.py")
    write(repo, {"main.py": LEGACY + "dirty = 1\n", "untracked.py": LEGACY})
    before = everything_in(repo)
    notices = branch(repo).json["notices"]
    after = everything_in(repo)
    changed = {path.relative_to(repo).as_posix() for path in before | after if before.get(path) != after.get(path)}
    assert {path for path in changed if not path.startswith(".git/objects/")} == {
        ".git/refs/heads/torch-migrate",
        ".git/logs/refs/heads/torch-migrate",
    }
    assert "Uncommitted work was left out: main.py, staged.py, untracked.py." in notices
    assert shown(repo, "main.py") == PORTED


def test_a_second_run_writes_nothing(repo):
    branch(repo)
    before = everything_in(repo)
    assert branch(repo).json["branch"]["state"] == "unchanged"
    assert everything_in(repo) == before


def test_a_dry_run_writes_nothing(repo):
    before = everything_in(repo)
    report = branch(repo, "--dry-run").json
    assert (report["branch"]["state"], report["written"], report["changed"]) == ("created", False, ["main.py"])
    assert everything_in(repo) == before


@pytest.mark.parametrize("rewritten", [False, True])
def test_it_follows_a_base_that_moved(repo, rewritten):
    branch(repo)
    commit(repo, {"more.py": LEGACY})
    if rewritten:
        git(repo, "reset", "-q", "--soft", "HEAD~")
        git(repo, "commit", "-q", "--amend", "-m", "another start")
    assert branch(repo).json["branch"]["state"] == "updated"
    assert shown(repo, "more.py") == PORTED
    assert git(repo, "rev-parse", "torch-migrate~2") == tip(repo, "main")


def test_after_a_merge_there_is_nothing_to_do_until_new_code_comes(repo):
    branch(repo)
    git(repo, "merge", "-q", "torch-migrate")
    assert branch(repo).json["branch"]["state"] == "nothing to migrate"
    commit(repo, {"more.py": LEGACY})
    assert branch(repo).json["branch"]["state"] == "updated"
    assert len(json.loads(shown(repo, ".torch-migrate.json"))["runs"]) > 1


@pytest.mark.parametrize(
    ("command", "files"),
    [
        (["commit", "-qm", "mine"], {"notes.txt": "mine"}),
        (["commit", "-qm", "empty", "--allow-empty"], {}),
        (["commit", "-q", "--amend", "--no-edit"], {"main.py": PORTED + "mine = 1\n"}),
        (["commit", "-q", "--amend", "-m", "my words"], {}),
        (["merge", "-q", "--no-edit", "main"], {}),
    ],
)
def test_a_persons_work_is_never_overwritten(repo, command, files):
    branch(repo)
    commit(repo, {"more.py": LEGACY})
    theirs = on_the_branch(repo, *command, files=files)
    done = branch(repo)
    assert done.status == 2 and "did not write" in done.err and theirs[:10] in done.err
    assert tip(repo) == theirs


def test_the_same_result_under_a_persons_commit_is_no_error(repo):
    branch(repo)
    theirs = on_the_branch(repo, "commit", "-qm", "mine", files={"notes.txt": "mine"})
    report = branch(repo).json["branch"]
    assert (report["state"], report["commit"], tip(repo)) == ("unchanged", theirs, theirs)


def test_a_plain_rebase_leaves_the_commits_ours(repo):
    branch(repo)
    commit(repo, {"more.py": LEGACY})
    on_the_branch(repo, "rebase", "-q", "main")
    assert branch(repo).json["branch"]["state"] == "updated"


def test_a_commit_that_arrives_meanwhile_survives(repo, monkeypatch):
    write_commits = branching.write_commits
    monkeypatch.setattr(
        branching, "write_commits", lambda *given: git(repo, "branch", "torch-migrate") or write_commits(*given)
    )
    assert branch(repo).status == 2
    assert tip(repo) == tip(repo, "main")


def test_somebody_elses_branch_is_not_moved_even_forward(repo):
    git(repo, "branch", "release")
    commit(repo, {"more.py": LEGACY})
    assert "did not write" in branch(repo, "--name", "release").err
    assert "the branch to start from" in branch(repo, "--name", "main").err


def test_a_branch_that_is_checked_out_stays(repo, tmp_path):
    branch(repo)
    git(repo, "worktree", "add", "-q", tmp_path / "review", "torch-migrate")
    old = tip(repo)
    commit(repo, {"more.py": LEGACY})
    assert "review: the branch torch-migrate is checked out" in branch(repo).err
    assert tip(repo) == old


def test_base_and_name_and_the_commits_own_settings(repo):
    base = commit(repo, {"old/kept.py": LEGACY, "setup.cfg": "[torch-migrate]\nexclude = old\n"})
    commit(repo, {"setup.cfg": "", "later.py": LEGACY})
    report = branch(repo, "--base", "HEAD~", "--name", "port/$(x)é").json
    assert (report["changed"], report["branch"]["base"]) == (["main.py"], base)
    assert shown(repo, "main.py", "port/$(x)é") == PORTED


def test_a_folder_of_the_repository(repo):
    commit(repo, {"part/a.py": LEGACY})
    branch(repo / "part")
    assert git(repo, "diff", "--name-only", "main", "torch-migrate") == "part/.torch-migrate.json\npart/a.py"


def test_to_dos_and_a_verdict_that_differs_are_committed_and_said(tmp_path, monkeypatch):
    repo = repository(tmp_path / "open", {"main.py": LEGACY, "scores.py": UNKNOWN_RANK})
    monkeypatch.setattr("migrate.verify.watch.watch", lambda *_: None)
    monkeypatch.setattr(
        "migrate.run.pipeline.verify", lambda *_: Verification("differs", "emulated", "The loss moved.")
    )
    assert branch(repo, "--run", "python main.py").status == 1
    message = " ".join(git(repo, "log", "-1", "--format=%B", "torch-migrate").split())
    assert "Verdict: differs, against the emulated reference. The loss moved." in message
    assert "Left to do: * scores.py:4 [softmax-dim]" in message


def test_a_run_sees_the_checkouts_data_but_not_its_uncommitted_code(repo, monkeypatch):
    commit(repo, {".gitignore": "data/\n"})
    write(repo, {"data/train.csv": "1,2", "draft.py": "", ".venv/pyvenv.cfg": "", "main.py": "broken("})
    seen = {}

    def verify(request, _):
        root = request.original.root
        seen.update(names=sorted(each.name for each in root.iterdir()), data=(root / "data/train.csv").read_text())
        return Verification("equivalent", "emulated")

    monkeypatch.setattr("migrate.verify.watch.watch", lambda *_: None)
    monkeypatch.setattr("migrate.run.pipeline.verify", verify)
    assert branch(repo, "--run", "python main.py").status == 0
    assert seen == {"names": [".git", ".gitignore", "data", "main.py"], "data": "1,2"}
    assert (repo / "data/train.csv").exists()


@pytest.mark.parametrize(
    ("options", "message"),
    [
        (["--base", "nowhere"], "no commit is called 'nowhere'"),
        (["--base=--all"], "no commit is called '--all'"),
        (["--name", "a..b"], "not a valid branch name"),
        (["--name=-f"], "not a valid branch name"),
        (["--name", "main/port"], "'refs/heads/main' exists"),
        (["--push"], "no remote is called 'origin'"),
    ],
)
def test_wrong_options(repo, options, message):
    done = branch(repo, *options)
    assert done.status == 2 and message in done.err
    assert git(repo, "for-each-ref", "--format=%(refname)") == "refs/heads/main"
