import threading
import weakref

import numpy as np
import pytest

import jarosite
from jarosite.java import DataType, Nd4j, NDArrayIndex, SameDiff, autoclass
from random_arrays import DTYPES, random_array, random_shape

# Large enough that freeing it unmaps it, or hands it to the next request.
LENGTH = 1 << 20


def java_bytes():
    return autoclass("dev.jarosite.internal.Memory").allocatedBytes()


def java_ones():
    return Nd4j.ones(DataType.DOUBLE, LENGTH)


@pytest.mark.parametrize("dtype", DTYPES, ids=str)
def test_a_write_on_either_side_shows_on_the_other(dtype):
    random = np.random.default_rng(6)
    for _ in range(20):
        values = random_array(random, random_shape(random, smallest=1), dtype)
        indarray = jarosite.asarray(values, copy=False).java
        assert indarray.shape() == list(values.shape)
        Nd4j.copy(Nd4j.ones(indarray.dataType(), *values.shape), indarray)
        assert (values == 1).all()
        values[(-1,) * values.ndim] = 0
        assert indarray.castTo(DataType.DOUBLE).sumNumber().intValue() == values.size - 1
        back = jarosite.asarray(indarray, copy=False).numpy()
        assert (back.ctypes.data, back.dtype) == (values.ctypes.data, dtype)


@pytest.mark.parametrize("order", "cf")
def test_a_view_of_javas_is_read_at_its_offset(order):
    whole = Nd4j.arange(12).reshape(3, 4).dup(order)
    view = jarosite.asarray(whole.get(NDArrayIndex.interval(1, 3), NDArrayIndex.point(2)))
    assert view.tolist() == [6, 10]
    view.numpy()[1] = -1
    assert whole.getDouble(2, 2) == -1


def test_numpys_memory_lasts_as_long_as_java_uses_it():
    values = np.ones(LENGTH)
    owner = weakref.ref(values)
    holder = autoclass("java.util.ArrayList")()
    holder.add(jarosite.asarray(values[1:]).java)
    del values
    jarosite.collect()
    owner()[1] = 5
    assert jarosite.asarray(holder.get(0)).sum() == LENGTH + 3

    holder.clear()
    jarosite.collect()
    assert owner() is None


def test_javas_memory_lasts_as_long_as_numpy_uses_it():
    view = np.asarray(jarosite.asarray(java_ones()))[1:]
    jarosite.collect()
    Nd4j.zeros(DataType.DOUBLE, LENGTH)
    view[0] = 5
    assert jarosite.asarray(view).java.sumNumber().intValue() == LENGTH + 3


def test_closing_an_indarray_frees_it_only_after_numpy_is_done():
    indarray = java_ones()
    view = jarosite.asarray(indarray).numpy()
    indarray.close()
    other = Nd4j.zeros(DataType.DOUBLE, LENGTH)
    assert view.sum() == LENGTH
    before = java_bytes()
    del view
    assert before - java_bytes() >= 8 * other.length()
    with pytest.raises(RuntimeError, match="closed"):
        jarosite.asarray(indarray)


def test_dropped_loans_end_without_a_call_to_collect():
    owners = []
    for _ in range(60):
        values = np.empty(LENGTH)
        owners.append(weakref.ref(values))
        assert jarosite.asarray(values).java is not None
    assert sum(owner() is not None for owner in owners) < 20


def test_round_trips_form_no_chain():
    values = jarosite.asarray(java_ones()).numpy()
    first = weakref.ref(values.base)
    for _ in range(2):
        values = jarosite.asarray(jarosite.asarray(values).java).numpy()
    assert first() is None
    assert values.sum() == LENGTH


def read_only():
    values = np.arange(4.0)
    values.flags.writeable = False
    return values


@pytest.mark.parametrize(
    ("values", "cause"),
    [
        (np.arange(4.0)[::-1], "negative strides"),
        (np.arange(4.0).astype(np.dtype(float).newbyteorder()), "byte order"),
        (read_only(), "read-only"),
        (np.frombuffer(bytearray(range(33)), "f8", offset=1), "not aligned"),
        (np.lib.stride_tricks.as_strided(np.ones(1), (3,), (0,)), "broadcast"),
    ],
)
def test_what_cannot_be_shared_is_copied_or_refused(values, cause):
    copy = jarosite.asarray(values)
    assert copy.java.toDoubleVector() == values.tolist()
    assert not np.shares_memory(copy, values)
    with pytest.raises(ValueError, match=cause):
        jarosite.asarray(values, copy=False)


def test_an_array_in_a_workspace_is_copied_or_refused():
    workspace = Nd4j.getWorkspaceManager().getAndActivateWorkspace("python")
    try:
        indarray = Nd4j.ones(DataType.FLOAT, 100)
        copy = jarosite.asarray(indarray)
        indarray.subi(indarray)
        with pytest.raises(ValueError, match="workspace"):
            jarosite.asarray(indarray, copy=False)
    finally:
        workspace.close()
    assert copy.sum() == 100


def test_types_that_numpy_lacks():
    assert jarosite.asarray(Nd4j.ones(DataType.BFLOAT16, 2)).dtype == np.float32
    with pytest.raises(ValueError, match="strings"):
        jarosite.asarray(Nd4j.scalar("text"))


def test_samediff_sees_a_write_to_weights_that_it_has_packed():
    graph = SameDiff.create()
    weights = Nd4j.ones(DataType.FLOAT, 64, 64)
    x = graph.placeHolder("x", DataType.FLOAT, 8, 64)
    graph.mmul("y", x, graph.var("w", weights))
    feeds = autoclass("java.util.HashMap")()
    feeds.put("x", Nd4j.ones(DataType.FLOAT, 8, 64))

    def settled_output():
        return [jarosite.asarray(graph.outputSingle(feeds, "y")).max() for _ in range(8)]

    assert settled_output() == [64] * 8
    view = jarosite.asarray(graph.getArrForVarName("w")).numpy()
    assert settled_output() == [64] * 8
    view[:] = 2
    assert settled_output() == [128] * 8


def test_threads_share_and_compute_at_once_and_leave_the_jvm():
    live_threads = autoclass("java.lang.Thread").activeCount
    before = live_threads()
    totals = {}

    def work(seed):
        x = jarosite.array(np.zeros(50))
        for _ in range(200):
            x = jarosite.asarray((x + seed).java)
        totals[seed] = x.sum()

    threads = [threading.Thread(target=work, args=(seed,)) for seed in range(8)]
    for thread in threads:
        thread.start()
    for thread in threads:
        thread.join()
    assert totals == {seed: 10_000 * seed for seed in range(8)}
    assert live_threads() < before + len(threads) / 2
