"""Seeded arrays of every type and layout, and a comparison that reads them through Java."""

import numpy as np

import jarosite
from jarosite import Array

DTYPES = [np.dtype(code) for code in "? i1 i2 i4 i8 u1 u2 u4 u8 f2 f4 f8".split()]


def pick(random, options):
    return options[random.integers(len(options))]


def random_shape(random, smallest=0):
    sizes = [size for size in (0, 1, 1, 2, 2, 3, 3, 4, 5) if size >= smallest]
    return tuple(pick(random, sizes) for _ in range(random.integers(5)))


def random_array(random, shape, dtype):
    """Returns a view with shuffled axes, gaps and an offset, or a dense array."""
    steps = [pick(random, (1, 1, 2)) for _ in shape]
    padded = [size * step + step - 1 for size, step in zip(shape, steps, strict=True)]
    order = random.permutation(len(shape))
    low = 0 if dtype.kind in "bu" else -9
    values = random.uniform(low, 2 if dtype.kind == "b" else 9, [padded[axis] for axis in order])
    whole = np.asarray(values if dtype.kind == "f" else np.floor(values), dtype)
    whole = whole.transpose(np.argsort(order))
    return whole[(*(slice(step - 1, None, step) for step in steps), ...)]


def through_java(array):
    """Has ND4J copy an array, so that a layout it misreads shows."""
    return jarosite.asarray(array.java.dup("c")).numpy()


def assert_like(got, wanted, case, ulps=0):
    assert isinstance(got, Array | np.generic), case
    values = through_java(got) if isinstance(got, Array) else got
    assert (values.dtype, values.shape) == (wanted.dtype, wanted.shape), case
    if ulps and wanted.dtype.kind == "f":
        tolerance = ulps * np.finfo(wanted.dtype).eps
        np.testing.assert_allclose(values, wanted, tolerance, tolerance, err_msg=str(case))
    else:
        np.testing.assert_array_equal(values, wanted, err_msg=str(case))
