"""The engine's ops on constant, huge, tiny, NaN, scalar and empty inputs, against NumPy."""

import numpy as np
import pytest

import jarosite
from jarosite import _ufuncs

pytestmark = pytest.mark.filterwarnings("ignore::RuntimeWarning")

FLOATS = [np.dtype(code) for code in ("f2", "f4", "f8")]
INTEGERS = [np.dtype(code) for code in ("i1", "i4", "i8", "u1", "u8")]
UFUNCS = [ufunc for ufunc in _ufuncs._OPS if ufunc is not np.matmul]


def edges(dtype):
    if dtype.kind != "f":
        limits = np.iinfo(dtype)
        signed = [-1, -7, limits.min, limits.min + 1] if limits.min else []
        return np.array([0, 1, 2, 7, 64, limits.max, *signed], dtype)
    limits = np.finfo(dtype)
    sizes = [0, 0.5, 1, 2.5, 3, 100, limits.smallest_subnormal, limits.tiny, limits.max, np.inf]
    return np.array([*sizes, *np.negative(sizes), np.nan], dtype)


def assert_close(got, wanted, case):
    got, wanted = np.asarray(got), np.asarray(wanted)
    assert (got.dtype, got.shape) == (wanted.dtype, wanted.shape), case
    if wanted.dtype.kind == "f":
        limits = np.finfo(wanted.dtype)
        is_close = np.isclose(got, wanted, 8 * limits.eps, limits.tiny, equal_nan=True)
    else:
        is_close = got == wanted
    assert is_close.all(), (case, np.argwhere(~is_close), got[~is_close], wanted[~is_close])


@pytest.mark.parametrize("ufunc", UFUNCS, ids=lambda ufunc: ufunc.__name__)
def test_ufuncs(ufunc):
    """Leaves out the two documented differences: `//` of floats, and negative integer powers."""
    compared = 0
    for dtype in INTEGERS if ufunc is np.floor_divide else FLOATS + INTEGERS:
        x = y = edges(dtype)
        if ufunc is np.power and dtype.kind == "i":
            y = y[y >= 0]
        for operands in ([x[:, None], y], [x[-1:].reshape(()), y[:0]], [x[:0, None], y]):
            try:
                wanted = ufunc(*operands[: ufunc.nin])
            except TypeError:
                break
            assert_close(ufunc(*map(jarosite.asarray, operands[: ufunc.nin])), wanted, dtype)
            compared += 1
    assert compared >= 9


@pytest.mark.parametrize("name", "sum prod mean var std max min argmax argmin cumsum".split())
@pytest.mark.parametrize("width", [1, 2, 70])
def test_reductions_of_constant_rows(name, width):
    for dtype in FLOATS[1:] + INTEGERS:
        x = edges(dtype)
        # NumPy's own sums overflow on the way, and round the mean of the widest integers.
        x = x[~(np.isfinite(x) & (np.abs(x.astype("f8")) > 1e15))]
        rows = np.repeat(x[:, None], width, 1)
        assert_close(getattr(jarosite.asarray(rows), name)(1), getattr(rows, name)(1), dtype)
