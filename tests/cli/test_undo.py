"""`undo` restores the paths that it is given, wherever their run was made, and loses nothing."""

import os
import random
import shutil
from pathlib import Path

import pytest

from migrate import api
from migrate.errors import UsageError
from migrate.project.writing import journal
from migrate.project.writing.changes import write_changes
from migrate.project.writing.journal import FOLDER, RECORD

RELEASED = Path(__file__).parent.parent / "fixtures/released_undo"
"""Written by release 404b376. Each undo folder's `.gitignore` has lost its dot, so that git takes the folder."""
NAMES = ("a.py", "src/b.py", "src/deep/c.py", "src2/d.py")


def tree(root=Path()):
    return {path.relative_to(root).as_posix(): path.read_bytes() for path in root.rglob("*") if path.is_file()}


def sources():
    return "".join(Path(name).read_text()[-1] for name in NAMES)


def apply(root, mark, *names):
    """Append `mark` to these files, and to the record."""
    root = Path(root).resolve()
    before = {name: (root / name).read_bytes() if (root / name).exists() else None for name in (RECORD, *names)}
    write_changes(root, {name: (old, (old or b"") + mark.encode()) for name, old in before.items()})


@pytest.fixture
def project(cli):
    for name in NAMES:
        Path(name).parent.mkdir(parents=True, exist_ok=True)
        Path(name).write_text(f"{name} 0")
    return tree()


def test_the_originals_are_those_before_the_first_run(project):
    apply("src/deep", "1", "c.py")
    apply(".", "2", *NAMES)
    apply("src", "3", "b.py")
    assert journal.originals(Path("src")) == {
        "b.py": b"src/b.py 0",
        "deep/c.py": b"src/deep/c.py 0",
        RECORD: None,
        f"deep/{RECORD}": None,
    }


def test_only_the_given_paths_are_restored_and_the_record_goes_with_the_last(cli, project):
    apply(".", "1", *NAMES)
    Path("src2/d.py").write_text("an edit elsewhere is no obstacle")
    assert cli("undo", "a.py").out.startswith("restored a.py\nThat run changed 3 more files in ")
    Path("src2/d.py").write_text("src2/d.py 01")
    assert (sources(), Path(RECORD).exists()) == ("0111", True)
    assert "nothing to undo; no `apply` has changed this file" in cli("undo", "a.py").err
    assert (api.undo("src"), sources()) == (["src/b.py", "src/deep/c.py"], "0001")
    assert (api.undo("src2/d.py"), tree()) == ([RECORD, "src2/d.py"], project)


def test_runs_below_and_above_are_undone_newest_first(cli, project):
    apply("src/deep", "1", "c.py")
    apply(".", "2", "a.py", "src/deep/c.py")
    apply("src", "3", "b.py")
    assert cli("undo").out.splitlines() == [
        f"restored src/{RECORD}",
        "restored src/b.py",
        "Run `undo` again to go back over 2 earlier runs.",
    ]
    assert [(cli("undo").status, sources()) for _ in range(3)] == [(0, "0010"), (0, "0000"), (2, "0000")]
    assert tree() == project


@pytest.mark.parametrize("seed", range(15))
def test_any_order_of_runs_and_undos_ends_at_the_start(project, seed):
    choice = random.Random(seed)
    for mark in "12345":
        root = choice.choice(["", "src/", "src/deep/"])
        inside = [name.removeprefix(root) for name in NAMES if name.startswith(root)]
        apply(root, mark, *choice.sample(inside, choice.randint(1, len(inside))))
    while changed := [name for name in NAMES if Path(name).read_bytes() != project[name]]:
        name = choice.choice(changed)
        path, before = choice.choice([Path(name), *Path(name).parents]), tree()
        api.undo(path)
        assert all(before[each] == tree()[each] for each in NAMES if not Path(each).is_relative_to(path))
    assert tree() == project


@pytest.mark.parametrize("damage", [lambda copy: copy.write_text(""), Path.unlink])
@pytest.mark.parametrize("force", [[], ["--force"]])
def test_a_damaged_copy_costs_only_its_own_file(cli, project, damage, force):
    apply(".", "1", *NAMES)
    damage(Path(FOLDER, "1", journal.digest(project["a.py"])))
    done = cli("undo", *force)
    assert (done.status, sources(), Path(RECORD).exists()) == (2, "1000", True)
    assert "restored src/b.py" in done.out and "the copy is damaged or missing: a.py;" in done.err
    with pytest.raises(UsageError, match="damaged or missing: a.py"):
        api.undo()
    Path("a.py").write_bytes(project["a.py"])
    assert (cli("undo").status, tree()) == (0, project)


def test_a_damaged_manifest_is_named_and_blocks_no_later_run(cli, project):
    apply("src", "1", "b.py")
    apply(".", "2", "a.py")
    Path("src", FOLDER, "1/manifest.json").write_text("{")
    assert (cli("undo").status, sources()) == (0, "0100")
    assert f"src/{FOLDER}/1: the undo record cannot be read" in cli("undo").err


def test_what_force_overwrites_is_kept_for_good(cli, project):
    for turn in "12":
        apply(".", "1", *NAMES)
        Path("src/b.py").write_text(f"edit {turn}")
        assert "nothing was restored: src/b.py" in cli("undo").err
        assert (
            f"kept the edited file as {Path(FOLDER, 'kept', turn, 'src/b.py').resolve()}" in cli("undo", "--force").out
        )
    apply(".", "1", *NAMES)
    cli("undo")
    kept = {f"{FOLDER}/kept/{turn}/src/b.py": f"edit {turn}".encode() for turn in "12"}
    assert tree() == project | kept | {f"{FOLDER}/.gitignore": b"*\n"}


def test_a_file_that_was_deleted_can_be_named(cli, project):
    apply(".", "1", *NAMES)
    shutil.rmtree("src")
    assert "src/typo.py: no such file or folder" in cli("undo", "src/typo.py", "a.py").err
    assert (api.undo("src/b.py", force=True), os.listdir("src")) == (["src/b.py"], ["b.py"])


def test_a_manifest_cannot_lead_out_of_its_project(cli, project):
    apply("src", "1", "b.py")
    manifest = Path("src", FOLDER, "1/manifest.json")
    manifest.write_text(manifest.read_text().replace("b.py", "../a.py"))
    assert "lies outside the project" in cli("undo", "--force").err
    assert sources() == "0100"


@pytest.mark.parametrize(
    ("name", "undos"),
    [("two_runs", [".", "."]), ("two_runs", ["lib", ".", "."]), ("run_below", ["."])],
)
def test_undo_folders_of_the_first_release_open_whole(cli, name, undos):
    shutil.copytree(RELEASED / name, ".", dirs_exist_ok=True)
    for file in list(Path().rglob("gitignore")):
        file.rename(file.with_name(".gitignore"))
    original = tree(RELEASED / "original")
    found = {path: data for path, data in journal.originals(Path()).items() if not journal.is_record(path)}
    assert found == {path: data for path, data in original.items() if data != Path(path).read_bytes()}
    assert [cli("undo", path).status for path in undos] == [0] * len(undos)
    assert tree() == original
