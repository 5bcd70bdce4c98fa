"""NumPy's side of NpyTest: `write FOLDER` makes files, and `check FOLDER` checks Java's copies."""

import itertools
import sys
from pathlib import Path

import numpy as np

TYPES = ["b1", "i1", "i2", "i4", "i8", "u1", "u2", "u4", "u8", "f2", "f4", "f8"]
SHAPES = [(), (0,), (3, 0, 2), (5,), (2, 3, 4)]


def arrays():
    """Yields the name, the array and the format version of each file."""
    random = np.random.default_rng(1)
    for code, shape, endian, order in itertools.product(TYPES, SHAPES, "<>", "CF"):
        values = random.integers(0, 2 if code == "b1" else 120, shape)
        array = np.array(values, dtype=endian + code, order=order)
        name = f"{code}-{len(shape)}-{array.size}-{order}-{'big' if endian == '>' else 'little'}"
        for version in (1, 2, 3):
            yield f"{name}-{version}", array, version
    yield "several-windows", random.random((700, 500)).astype(">f8"), 1


def write(folder):
    for name, array, version in arrays():
        with open(folder / f"{name}.npy", "wb") as file:
            np.lib.format.write_array(file, array, (version, 0))
    named = {name: array for name, array, _ in arrays()}
    np.savez(folder / "stored.npz", **named)
    np.savez_compressed(folder / "deflated.npz", **named)
    np.savez(folder / "small.npz", ones=np.full(64, 1, "u1"))
    np.savez_compressed(folder / "small-deflated.npz", ones=np.full(64, 1, "u1"))
    np.save(folder / "complex.npy", np.zeros(2, "c8"))
    np.save(folder / "records.npy", np.zeros(2, [("x", "f4")]))
    np.save(folder / "objects.npy", np.array([None]))


def check(folder):
    for name, wanted, _ in arrays():
        got = np.load(folder / f"{name}.npy")
        assert got.dtype == wanted.dtype.newbyteorder("="), name
        assert got.flags.f_contiguous == wanted.flags.f_contiguous, name
        assert np.array_equal(got, wanted), name


{"write": write, "check": check}[sys.argv[1]](Path(sys.argv[2]))
