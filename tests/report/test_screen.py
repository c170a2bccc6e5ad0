"""Styles, wrapping and the size of the terminal."""

import io
import os
import random

import pytest
from rich.cells import cell_len

from migrate.report import screen
from migrate.report.styles import styled


@pytest.fixture(autouse=True)
def plain_environment(monkeypatch):
    for name in ("FORCE_COLOR", "NO_COLOR", "TTY_COMPATIBLE", "TERM", "COLUMNS", "LINES"):
        monkeypatch.delenv(name, raising=False)


def text_of(line):
    return "".join(text for text, _ in line)


def letters(*lines):
    return [(letter, style) for line in lines for text, style in line for letter in text if letter != " "]


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("", [""]),
        ("one two", ["one two"]),
        ("one two  three", ["one two", "three"]),
        ("  in a row", ["  in a", "row"]),
        ("a models/resnet.py", ["a", "models/", "resnet.", "py"]),
        ("模型训练.py", ["模型训", "练.py"]),
    ],
)
def test_lines_break_at_spaces_where_they_can(text, expected):
    assert [*map(text_of, screen.wrapped(styled(text), 7))] == expected


def test_wrapping_keeps_every_letter_and_its_style_within_the_width():
    rng = random.Random(0)
    for _ in range(500):
        pieces = ("".join(rng.choices([*"ab  模é", "e\u0301"], k=rng.randrange(20))) for _ in range(4))
        line, width = styled(*((piece, rng.choice(["", "bold", "red"])) for piece in pieces)), rng.randrange(2, 30)
        parts = list(screen.wrapped(line, width))
        assert letters(*parts) == letters(line)
        assert max(cell_len(text_of(part)) for part in parts) <= width


@pytest.mark.parametrize(
    ("terminal", "environment", "expected"),
    [
        (True, {}, "\x1b[31m\x1b[1ma\x1b[0m b\n"),
        (True, {"NO_COLOR": "1"}, "\x1b[1ma\x1b[0m b\n"),
        (True, {"TERM": "dumb"}, "a b\n"),
        (True, {"TTY_COMPATIBLE": "0"}, "a b\n"),
        (False, {}, "a b\n"),
        (False, {"FORCE_COLOR": "1"}, "\x1b[31m\x1b[1ma\x1b[0m b\n"),
    ],
)
def test_styles_follow_the_stream_and_the_environment(monkeypatch, terminal, environment, expected):
    stream = io.StringIO()
    stream.isatty = lambda: terminal
    for name, value in environment.items():
        monkeypatch.setenv(name, value)
    screen.write(stream, [styled(("a", "bold red"), " b")])
    assert stream.getvalue() == expected


def test_what_the_stream_cannot_encode_is_replaced():
    stream = io.TextIOWrapper(io.BytesIO(), "latin-1")
    screen.write(stream, [styled("é模")])
    assert stream.buffer.getvalue() == b"\xe9?\n"


def test_the_size_is_that_of_the_stream_unless_the_environment_states_it(monkeypatch):
    termios = pytest.importorskip("termios")
    assert screen.size(io.StringIO()) == (80, 24)
    reader, writer = os.openpty()
    with open(reader), open(writer, "w") as stream:
        termios.tcsetwinsize(writer, (50, 132))
        monkeypatch.setenv("LINES", "many")
        assert screen.size(stream) == (132, 50)
        monkeypatch.setenv("COLUMNS", "90")
        assert screen.size(stream) == (90, 50)
