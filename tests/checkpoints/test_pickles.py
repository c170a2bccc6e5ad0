"""The reader and the writer, against the standard library's, and on damaged files."""

import argparse
import collections
import io
import pickle
import random

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from migrate.checkpoints.graph import Unreadable
from migrate.checkpoints.reading import Reader
from migrate.checkpoints.writing import pickled
from tests.checkpoints.fuzz_reader import mutated, samples, try_on

KEYS = st.none() | st.booleans() | st.integers() | st.text(max_size=5) | st.binary(max_size=5)
VALUES = st.recursive(
    KEYS | st.floats(allow_nan=False) | st.sets(st.integers(), max_size=3) | st.frozensets(st.text(max_size=2)),
    lambda inner: (
        st.lists(inner, max_size=3)
        | st.tuples(inner, inner)
        | inner.map(lambda shared: [shared, (shared,)])
        | st.dictionaries(KEYS | st.tuples(KEYS), inner, max_size=3)
        | st.dictionaries(KEYS, inner, max_size=3).map(collections.OrderedDict)
        | st.lists(inner, max_size=3).map(collections.deque)
        | inner.map(lambda value: argparse.Namespace(option=value))
    ),
    max_leaves=12,
)


def rewritten(data):
    return pickle.loads(pickled(Reader(lambda saved: saved).read(io.BytesIO(data)))[0])


@settings(derandomize=True, max_examples=60, deadline=None, database=None)
@given(VALUES, st.integers(0, 5))
def test_any_pickle_survives(value, protocol):
    assert rewritten(pickle.dumps(value, protocol)) == value


@pytest.mark.parametrize("protocol", range(6))
def test_sharing_and_cycles_survive(protocol):
    options, shared = argparse.Namespace(), []
    options.pair = shared, options
    copy, again = rewritten(pickle.dumps([options, shared], protocol))
    assert copy.pair[0] is again and copy.pair[1] is copy


def test_depth_is_no_limit():
    deep = rewritten(b"\x80\x02" + b"]" * 5000 + b"a" * 4999 + b".")
    for _ in range(4999):
        [deep] = deep
    assert deep == []


@pytest.mark.parametrize(
    "data", [b"\x80\x02\x8e" + b"\x7f" * 8, b"\x80\x02})" + b"\x85" * 200 + b"Ns.", b"\x80\x02h\x07.", b"\x80\x02."]
)
def test_impossible_pickles_are_refused(data):
    with pytest.raises(Unreadable):
        rewritten(data)


def test_a_damaged_file_is_converted_or_refused(tmp_path):
    chance, files = random.Random(0), samples(tmp_path)
    outcomes = collections.Counter(try_on(mutated(chance.choice(files), chance), tmp_path) for _ in range(120))
    assert outcomes.keys() == {True, False}
