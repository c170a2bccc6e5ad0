"""A port that needs a file which the project did not have."""

from migrate import api
from tests.support.repositories import git, repository, run, shown

FIELD = "from torchtext.legacy.data import Field\nField()\n"
ERA = ("--from", "1.8", "--from-python", "3.8")


def test_preview_shows_it_apply_writes_it_and_undo_removes_it(cli, tmp_path):
    (tmp_path / "main.py").write_text(FIELD)
    module = tmp_path / "torchtext_lite.py"
    assert "--- /dev/null\n+++ b/torchtext_lite.py\n" in cli("preview", ".", *ERA).out and not module.exists()
    assert cli("apply", ".", *ERA).status == 0
    first = module.read_text()
    assert (cli("apply", ".", *ERA).status, cli("check", ".").status, module.read_text()) == (0, 0, first)
    assert cli("undo").status == 0
    assert (module.exists(), (tmp_path / "main.py").read_text()) == (False, FIELD)


def test_a_later_run_adds_to_it_and_keeps_the_users_edit(cli, tmp_path):
    (tmp_path / "setup.cfg").write_text("")
    (tmp_path / "main.py").write_text(FIELD)
    (tmp_path / "later.py").write_text(FIELD.replace("Field", "BucketIterator"))
    module = tmp_path / "torchtext_lite.py"
    assert cli("apply", "main.py", *ERA).status == 0
    module.write_text(edited := module.read_text() + "# mine\n")
    assert cli("apply", ".", *ERA).status == 0
    assert module.read_text().count("class Field(") == 1 and "# mine\n" in module.read_text()
    assert cli("undo").status == 0 and module.read_text() == edited


def test_the_commit_that_imports_it_adds_it(tmp_path):
    repo = repository(tmp_path / "repo", {"main.py": FIELD, "requirements.txt": "torch==1.8.1\ntorchtext==0.9.1\n"})
    run("branch", repo)
    assert "class Field(" in shown(repo, "torchtext_lite.py")
    assert git(repo, "show", "--name-only", "--format=", "torch-migrate~").split() == ["main.py", "torchtext_lite.py"]
    assert not (repo / "torchtext_lite.py").exists()


def test_one_text_alone_is_left_as_it_is():
    port, result = api.rewrite(FIELD, from_torch="1.8")
    assert port == FIELD and [item.rule for item in result.having("todo")] == ["torchtext-names"]
