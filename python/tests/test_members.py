"""The array's other members and the makers, each called alike on NumPy."""

import copy

import numpy as np
import pytest

import jarosite
from random_arrays import DTYPES, assert_like, pick, random_array, random_shape

pytestmark = pytest.mark.filterwarnings("ignore::RuntimeWarning")


def sorted_in_place(x, axis):
    x = x.copy()
    x.sort(axis)
    return x


def filled(x, _):
    x = x.copy()
    x.fill(1)
    return x


CALLS = {
    "argsort": lambda x, axis: x.argsort(axis, kind="stable"),
    "argsort of all": lambda x, _: x.argsort(None, stable=True),
    "clip": lambda x, _: x.clip(1, 5),
    "clip above": lambda x, _: x.clip(max=2.5),
    "clip beyond the type": lambda x, _: x.clip(-1000, 1000),
    "clip by an array": lambda x, _: np.clip(x, x.T.T, None),
    "cumprod": lambda x, axis: (x.clip(-1, 1) if x.ndim else x).cumprod(axis),
    "cumsum": lambda x, axis: x.cumsum(axis),
    "cumsum of all": lambda x, _: np.cumsum(x, dtype="f8"),
    "diagonal": lambda x, _: x.diagonal(1),
    "dot": lambda x, _: x.dot(x.T),
    "dot with a number": lambda x, _: x.dot(3),
    "fill": filled,
    "flatten": lambda x, _: x.flatten("F"),
    "mT": lambda x, _: x.mT,
    "nonzero": lambda x, _: x.nonzero()[-1],
    "repeat": lambda x, axis: x.repeat(2, axis),
    "round": lambda x, _: x.round(),
    "round to tenths": lambda x, _: np.round(x, 1),
    "round to tens": lambda x, _: x.round(-1),
    "sort": sorted_in_place,
    "squeeze": lambda x, _: x.squeeze(),
    "swapaxes": lambda x, axis: x.swapaxes(0, axis),
    "take": lambda x, axis: x.take([0, -1], axis),
    "trace": lambda x, _: x.trace(),
}


@pytest.mark.parametrize("name", CALLS)
def test_members_agree_with_numpy(name):
    random = np.random.default_rng(4)
    compared = 0
    for _ in range(60):
        x = random_array(random, random_shape(random), pick(random, DTYPES[1:]))
        if x.dtype.kind == "f" and random.random() < 0.3:
            x[random.random(x.shape) < 0.2] = np.nan
        axis = int(random.integers(-x.ndim, max(x.ndim, 1)))
        try:
            wanted = CALLS[name](x, axis)
        except (ValueError, IndexError):
            with pytest.raises((ValueError, IndexError)):
                CALLS[name](jarosite.asarray(x), axis)
            continue
        ulps = 300 if name.startswith(("cum", "dot", "trace")) else 0
        assert_like(CALLS[name](jarosite.asarray(x), axis), wanted, (x, axis), ulps)
        compared += 1
    assert compared >= 15


@pytest.mark.parametrize(
    ("name", "arguments"),
    [
        ("zeros", [(2, 3)]),
        ("ones", [4, "i2"]),
        ("full", [(2, 2), 7]),
        ("zeros_like", [np.ones((2, 1), "f4")]),
        ("ones_like", [[1, 2]]),
        ("full_like", [[1.0], 3]),
        ("arange", [1, 7, 2]),
        ("linspace", [0, 1, 5]),
        ("eye", [2, 3, 1]),
    ],
)
def test_makers_agree_with_numpy(name, arguments):
    assert_like(getattr(jarosite, name)(*arguments), getattr(np, name)(*arguments), name)


def test_sizes_are_numpys():
    x = jarosite.empty((2, 3), "f4").T
    assert (x.nbytes, x.itemsize, x.strides, len(x.tobytes())) == (24, 4, (4, 12), 24)
    assert jarosite.empty_like(x).strides == x.strides


def test_dlpack_shares_memory_both_ways():
    values = np.arange(6.0).reshape(2, 3).T
    x = jarosite.from_dlpack(values, copy=None)
    assert x.tolist() == values.tolist()
    assert np.shares_memory(np.from_dlpack(jarosite.asarray(values)), values)
    assert np.shares_memory(x, values)
    assert not np.shares_memory(jarosite.from_dlpack(values, copy=True), values)


def test_copy_is_honoured():
    x = jarosite.arange(6.0).reshape(2, 3)
    assert x.astype(x.dtype, copy=False) is x
    assert x.astype("f4", copy=False).dtype == np.float32
    assert np.shares_memory(x.reshape(6, copy=False), x)
    assert np.shares_memory(jarosite.array(x, copy=False), x)
    for fresh in (x.astype(x.dtype), x.reshape(6, copy=True), x.flatten(), copy.copy(x)):
        assert not np.shares_memory(fresh, x)
    with pytest.raises(ValueError, match="copy"):
        x.T.reshape(6, copy=False)
    with pytest.raises(TypeError, match="safe"):
        x.astype("i4", casting="safe")
    assert (x.T.copy().strides, x.copy("F").strides) == ((16, 8), (8, 16))


def test_a_ufunc_leaves_alone_what_where_excludes():
    x = jarosite.array([1.0, 4.0, 9.0])
    assert np.sqrt(x, out=x, where=x > 5) is x
    assert x.tolist() == [1, 4, 3]
