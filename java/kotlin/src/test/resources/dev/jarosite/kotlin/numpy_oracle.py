"""Prints the shape and the elements of the expression on each line of standard input."""

import sys
from typing import Any

import numpy as np


def count(shape: list[int]) -> np.ndarray:
    return np.arange(np.prod(shape, dtype=int)).reshape(shape)


def get(array: np.ndarray, key: Any) -> Any:
    return array[key]


def put(array: np.ndarray, key: Any, values: Any) -> np.ndarray:
    array[key] = values
    return array


for line in sys.stdin:
    result = np.asarray(eval(line))
    print(list(result.shape), result.ravel().tolist())
