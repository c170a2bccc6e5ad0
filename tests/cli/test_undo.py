"""`undo` restores the paths that it is given, wherever their run was made, and loses nothing."""

from migrate.sources import journal


def test_the_originals_are_those_before_the_first_run(tmp_path):
    (tmp_path / "src/deep").mkdir(parents=True)
    for name in ("a.py", "src/b.py", "src/deep/c.py"):
        (tmp_path / name).write_bytes(b"0")
    journal.write_changes(tmp_path / "src/deep", {"c.py": (b"0", b"1"), "made": (None, b"1")})
    journal.write_changes(tmp_path, {"a.py": (b"0", b"1"), "src/b.py": (b"0", b"1"), "src/deep/c.py": (b"1", b"2")})
    journal.write_changes(tmp_path / "src", {"b.py": (b"1", b"2")})
    assert journal.originals(tmp_path / "src") == {"b.py": b"0", "deep/c.py": b"0", "deep/made": None}
