import numpy as np
import pytest

import jarosite
from random_arrays import DTYPES, assert_like, pick, random_array, random_shape

pytestmark = pytest.mark.filterwarnings("ignore::RuntimeWarning")


def random_axis(random, rank, several):
    axes = [int(axis) - pick(random, (0, rank)) for axis in random.permutation(rank)]
    options = [None, *axes[:1]]
    return pick(random, [*options, tuple(axes[: random.integers(3)])] if several else options)


@pytest.mark.parametrize("name", "sum prod mean var std max min argmax argmin any all".split())
def test_reductions_agree_with_numpy(name):
    random = np.random.default_rng(3)
    for _ in range(150):
        x = random_array(random, random_shape(random), pick(random, DTYPES))
        if name == "prod" and x.dtype.kind == "f":
            np.sign(x, out=x)  # Which partial product overflows depends on the order.
        if x.dtype.kind == "f" and random.random() < 0.3:
            x[random.random(x.shape) < 0.2] = np.nan
        options = {
            "axis": random_axis(random, x.ndim, several="arg" not in name),
            "keepdims": pick(random, (False, True)),
        }
        if name in ("var", "std"):
            options["ddof"] = pick(random, (0, 1, 2))
        if "arg" not in name and random.random() < 0.4:
            options["where"] = random.random(x.shape[random.integers(2) :]) < 0.7
        if name in ("sum", "prod", "max", "min") and random.random() < 0.5:
            options["initial"] = pick(random, (0, 1, 3))
        try:
            wanted = getattr(x, name)(**options)
        except ValueError:
            with pytest.raises(ValueError, match="at least one element|initial"):
                getattr(jarosite.asarray(x), name)(**options)
            continue
        got = getattr(jarosite.asarray(x), name)(**options)
        assert_like(got, wanted, (x, options), ulps=100)


def test_numpy_functions_reach_the_methods():
    x = jarosite.array([[1, 2], [3, 4]], "i1")
    assert np.sum(x, axis=0).tolist() == [4, 6]
    assert np.mean(x, dtype="f4").dtype == np.float32
    assert np.argmax(x) == 3
    assert np.max(x, axis=1, out=np.empty(2, "i1")).tolist() == [2, 4]


def test_a_wrong_axis_is_numpys_error():
    with pytest.raises(np.exceptions.AxisError):
        jarosite.array([1]).sum(axis=1)
