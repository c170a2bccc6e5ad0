"""Whole programs, saved in any mix of ways, get the edits of the clean file; a second run makes none."""

import itertools
import json
import random
import re
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from fixers.syntax import SourceError
from migrate.project.record.storage import NAME as RECORD
from migrate.project.sources.document import decode_document
from tests.support.programs import PROGRAMS, read_program

WHOLE = [name for name in PROGRAMS if "prog" in name]

INDENTS = [b"    ", b"\t", b"  "]
HEADS = [b"", b"\xef\xbb\xbf", b"# caf\xe9\n", b"# coding: gbk\n# \x81\x5c\n", b"#!/usr/bin/python\n\f\n"]
ENDS = [b"\n", b"\r\n", b"\r"]


def saved(data, indent, head, end, final):
    data = head + re.sub(rb"(?m)^(?:    )+", lambda found: indent * (len(found[0]) // 4), data)
    return (data if final else data.rstrip(b"\n")).replace(b"\n", end)


def without_alignment(data):
    """Lines inside brackets are aligned by columns, which a change of indentation does not scale."""
    return re.sub(rb"(?<=[,(\[{])(\r\n?|\n)[ \t]+", rb"\1", data)


def migrate(cli, folder, files, *options):
    Path(folder).mkdir(exist_ok=True)
    for name, data in files.items():
        Path(folder, name).write_bytes(data)
    findings = json.loads(cli("apply", folder, "--format", "json", *options).out)["findings"]
    return {name: Path(folder, name).read_bytes() for name in files}, sorted((f["rule"], f["status"]) for f in findings)


@pytest.mark.parametrize("name", WHOLE)
def test_the_same_edits_and_no_more_the_second_time(cli, name):
    texts, facts = read_program(name)
    era = ["--from", facts["from"], "--from-python", facts["python"]]
    clean = {path: text.encode("latin-1") for path, text in texts.items()}
    form = random.Random(name).choice(list(itertools.product(INDENTS, HEADS, ENDS, [True, False])))
    expected, findings = migrate(cli, "clean", clean, *era)
    got, its_findings = migrate(cli, "saved", {path: saved(data, *form) for path, data in clean.items()}, *era)
    assert its_findings == findings
    assert {path: without_alignment(data) for path, data in got.items()} == {
        path: without_alignment(saved(data, *form)) for path, data in expected.items()
    }
    assert migrate(cli, "saved", got, *era)[0] == got
    Path("saved", RECORD).unlink(missing_ok=True)
    assert migrate(cli, "saved", got, "--from", "2.14", "--from-python", "3.11")[0] == got


CODINGS = ["", "utf-8", "latin-1", "gbk", "cp932", "big5", "euc-kr", "cp1251", "ascii", "utf-8-sig"]


@settings(max_examples=500, derandomize=True, deadline=None)
@given(st.sampled_from(CODINGS), st.sampled_from(ENDS), st.binary(max_size=12), st.binary(max_size=12))
def test_an_edit_between_any_bytes_keeps_them(coding, end, above, below):
    head = f"# coding: {coding}".encode() + end if coding else b""
    before, after = (b"".join([head, b"#", above, end, b" ", word, end, b"#", below]) for word in (b"old_1", b"new_1"))
    try:
        document = decode_document("a.py", before)
    except SourceError as error:
        assert "coding line" in error.cause and coding not in ("", "utf-8", "latin-1", "gbk", "cp932")
    else:
        assert document.encode(document.text.replace("old_1", "new_1")) == after
