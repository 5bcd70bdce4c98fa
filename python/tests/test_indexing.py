import numpy as np
import pytest

import jarosite
from random_arrays import DTYPES, assert_like, pick, random_array, random_shape, through_java


def random_key(random, shape):
    def bound():
        return pick(random, (None, int(random.integers(-6, 7))))

    key = [
        int(random.integers(-size, size))
        if size and random.random() < 0.3
        else slice(bound(), bound(), pick(random, (None, 1, 2, 3, -1, -2)))
        for size in shape[: random.integers(len(shape) + 1)]
    ]
    if random.random() < 0.3:
        key.insert(random.integers(len(key) + 1), None)
    if random.random() < 0.3:
        key.append(...)
    return tuple(key)


def test_slices_agree_with_numpy():
    random = np.random.default_rng(4)
    for _ in range(400):
        x = random_array(random, random_shape(random), pick(random, DTYPES))
        key = random_key(random, x.shape)
        assert_like(jarosite.asarray(x)[key], x[key], (x, key))


def test_assignments_to_javas_memory_agree_with_numpy():
    random = np.random.default_rng(5)
    for _ in range(200):
        wanted = random_array(random, random_shape(random), pick(random, DTYPES))
        indarray = jarosite.asarray(wanted).java.dup(pick(random, "cf"))
        key = random_key(random, wanted.shape)
        values = random_array(random, wanted[key].shape[random.integers(2) :], wanted.dtype)
        jarosite.asarray(indarray)[key] = jarosite.asarray(values)
        wanted[key] = values
        np.testing.assert_array_equal(through_java(jarosite.asarray(indarray)), wanted)


def test_a_slice_is_a_view():
    x = jarosite.array(np.zeros((2, 4)))
    x[1, ::2].java.assign(jarosite.array(7.0).java)
    assert x.tolist() == [[0, 0, 0, 0], [7, 0, 7, 0]]


def test_masks_and_lists_index_too():
    x = jarosite.array([3, -1, 4, -5])
    assert x[x > 0].tolist() == [3, 4]
    x[x < 0] = 0
    assert x[[3, 2]].tolist() == [0, 4]


def test_an_index_out_of_range_is_an_index_error():
    with pytest.raises(IndexError):
        jarosite.array([1, 2])[2]
