import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from migrate.verify.probe.measure import distance, pair_up
from migrate.verify.probe.record.sketch import change, of_array

SIZES = st.sampled_from([1, 16, 17, 2048, 2049, 10_000, (1 << 20) + 5])


@settings(derandomize=True, max_examples=30, deadline=None)
@given(SIZES, st.integers(0, 1000), st.booleans())
def test_sketches_keep_distances(size, seed, one_element):
    source = np.random.RandomState(seed)
    first, shift = source.rand(size), source.randn(size) * 1e-3
    if one_element:
        shift *= np.arange(size) == source.randint(size)
    sketches = of_array(first), of_array(first + shift)
    assert 0.2 < distance(*sketches) / np.linalg.norm(shift) < 3
    assert change(*sketches)[3] == pytest.approx(of_array(shift)[3], abs=1e-9)


@pytest.mark.parametrize("size", [4, 100, 5000])
def test_order_and_the_place_of_a_nan_count(size):
    values = np.arange(float(size))
    assert distance(of_array(values), of_array(values[::-1])) > 1
    spoilt = [of_array(np.where(values == place, np.nan, 0.0)) for place in (1, 1, 2)]
    assert (distance(spoilt[0], spoilt[1]), distance(spoilt[0], spoilt[2])) == (0, np.inf)


def test_axes_of_size_one_do_not_count_but_others_do():
    values = np.arange(6)
    assert distance(of_array(values.reshape(2, 3)), of_array(values.reshape(2, 1, 3))) == 0
    assert distance(of_array(values.reshape(2, 3)), of_array(values.reshape(3, 2))) == np.inf


def test_parameters_pair_by_name_and_then_by_nearness():
    one, two, three = (of_array(np.full(3, value)) for value in (1.0, 2.0, 3.0))
    first = [("bias", one), (None, two), ("old", three)]
    second = [("new", three), (None, two), ("bias", three)]
    assert pair_up(*([(*each, None) for each in side] for side in (first, second))) == [(0, 2), (1, 1), (2, 0)]
