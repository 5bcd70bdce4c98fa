import operator
import pickle

import numpy as np
import pytest

import jarosite
from jarosite import _ufuncs
from random_arrays import DTYPES, assert_like, pick, random_array, random_shape

pytestmark = pytest.mark.filterwarnings("ignore::RuntimeWarning")

ELEMENTWISE = [ufunc for ufunc in _ufuncs._OPS if ufunc is not np.matmul]
DIVIDING = (np.floor_divide, np.remainder)


def broadcastable(random, shape):
    return tuple(pick(random, (1, size, size)) for size in shape[random.integers(len(shape) + 1) :])


@pytest.mark.parametrize("ufunc", ELEMENTWISE, ids=lambda ufunc: ufunc.__name__)
def test_ufuncs_broadcast_and_promote_as_numpy_does(ufunc):
    random = np.random.default_rng(1)
    compared = 0
    for _ in range(60):
        shape = random_shape(random)
        operands = [
            random_array(random, broadcastable(random, shape), pick(random, DTYPES))
            for _ in range(ufunc.nin)
        ]
        if ufunc in DIVIDING:
            operands[1][operands[1] == 0] = 1
        if ufunc is np.power:
            np.absolute(operands[1], out=operands[1])
        try:
            wanted = ufunc(*operands)
        except TypeError:
            with pytest.raises(TypeError):
                ufunc(*map(jarosite.asarray, operands))
            continue
        got = ufunc(*map(jarosite.asarray, operands))
        if not isinstance(got, np.ndarray):  # Else it is NumPy's own, as for int64 with uint64.
            assert_like(got, wanted, operands, ulps=16)
            compared += 1
    assert compared >= 15


def test_products_broadcast_as_numpy_does():
    random = np.random.default_rng(2)
    for _ in range(200):
        batch = random_shape(random)[:2]
        rows, depth, columns = random.integers(0, 5, 3)
        left = pick(random, [(depth,), (*broadcastable(random, batch), rows, depth)])
        right = pick(random, [(depth,), (*broadcastable(random, batch), depth, columns)])
        x, y = (random_array(random, shape, pick(random, DTYPES)) for shape in (left, right))
        assert_like(jarosite.asarray(x) @ y, x @ y, (x, y), ulps=300)


@pytest.mark.parametrize("name", "add sub mul truediv floordiv mod pow lt eq".split())
@pytest.mark.parametrize("number", [3, 0.3, True, np.float64(0.3), np.int8(3)], ids=repr)
@pytest.mark.parametrize("dtype", ["u1", "i4", "f4", "f8"])
def test_numbers_work_on_either_side(name, number, dtype):
    apply, x = getattr(operator, name), np.array([1, 2, 5], dtype)
    assert_like(apply(jarosite.asarray(x), number), apply(x, number), name, ulps=4)
    assert_like(apply(number, jarosite.asarray(x)), apply(number, x), name, ulps=4)


def test_numbers_keep_their_precision():
    assert (jarosite.array([0.0]) + 0.1).item() == 0.1
    assert (jarosite.array([1]) + 2**62).item() == 2**62 + 1
    assert (jarosite.array([1], "u8") + (2**64 - 2)).item() == 2**64 - 1
    assert jarosite.array(0.1).java.getDouble(0) == 0.1
    assert (jarosite.array([200], "u1") < 300).all()
    with pytest.raises(OverflowError):
        jarosite.array([200], "u1") + 300


def test_assignment_operators_write_in_place():
    values = np.arange(6.0).reshape(2, 3)
    x = same = jarosite.asarray(values)
    x += [10, 20, 30]
    x[:, 1:] -= x[:, :-1]
    x @= np.eye(3)[::-1]
    assert x is same
    assert values.tolist() == [[11, 11, 10], [11, 11, 13]]


def test_an_assignment_that_would_lose_a_fraction_is_refused():
    x = jarosite.array([1, 2])
    with pytest.raises(TypeError):
        x += 0.5


def test_numpy_does_what_the_engine_has_no_op_for():
    x = jarosite.array([3.0, 5.0])
    assert np.hypot(x, [4, 12]).tolist() == [5, 13]
    assert (x * 1j).tolist() == [3j, 5j]
    assert np.concatenate([x, x]).tolist() == [3, 5, 3, 5]


def test_an_indarray_is_an_operand():
    x = jarosite.array([1.0, 2.0])
    assert (x * x.java).tolist() == [1, 4]


def test_mistakes_are_python_exceptions():
    x = jarosite.array(np.ones((2, 3)))
    with pytest.raises(ValueError, match=r"matmul.*\[2, 3\]"):
        x @ x
    with pytest.raises(ValueError, match="broadcast"):
        x + x.T
    with pytest.raises(ValueError, match="ambiguous"):
        bool(x)
    with pytest.raises(TypeError, match="complex128"):
        jarosite.asarray([1j])


def test_it_reads_like_numpy():
    x = jarosite.array([[1, 2], [3, 4]], "f4")
    assert repr(x) == "Array([[1., 2.],\n       [3., 4.]], dtype=float32)"
    assert (x.shape, x.dtype, x.ndim, x.size, len(x)) == ((2, 2), np.float32, 2, 4, 2)
    assert [row.tolist() for row in x.T] == [[1, 3], [2, 4]]
    assert 3 in x
    assert pickle.loads(pickle.dumps(x)).tolist() == x.tolist()
    assert not np.shares_memory(np.array(x), x)
