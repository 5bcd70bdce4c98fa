"""Lends memory between NumPy and Java, and ends each loan once its borrower is gone.

Java's memory is pinned while NumPy counts a reference to it. NumPy's memory is kept here until
Java's collector has found every array over it. Memory that comes back to the side that owns it is
recognised, so that loans never form a chain or a cycle.
"""

import gc
import threading
import weakref
from typing import Any

import numpy as np

from . import _jvm, _spans
from ._spans import NDArray

# Java's collector cannot see the size of NumPy's arrays, so it is run once this much is on loan,
# or twice what the last run left.
_SMALLEST_BUDGET = 64 << 20
# What a loan counts for besides its elements, so that small arrays cannot pile up either.
_LOAN_OVERHEAD = 4 << 10


def is_java(value: object) -> bool:
    """Tells whether a value is a Java object, without starting the JVM."""
    return hasattr(value, "__javaclass__")


def to_numpy(indarray: Any) -> NDArray:
    """Returns NumPy's view of an ``INDArray``, or of a copy if there is an obstacle."""
    return np.asarray(_JavaLoan(indarray))


def obstacle_to_numpy(indarray: Any) -> str | None:
    """Returns why NumPy cannot share an ``INDArray``, if it cannot."""
    obstacle: str | None = _jvm.call("JavaLoan", "obstacle", indarray)
    return obstacle


def to_java(view: NDArray) -> Any:
    """Returns an ``INDArray`` over an array that has no obstacle to sharing."""
    # Else pyjnius would reflect on it when it first comes back, which is not safe among threads.
    _jvm.autoclass("org.nd4j.linalg.api.ndarray.INDArray")
    lender = view
    while isinstance(lender.base, np.ndarray):
        lender = lender.base
    if isinstance(lender.base, _JavaLoan) and view.size:
        return _jvm.call("JavaLoan", "view", lender.base.loan, _spans.encode(view))
    return _numpy_loans.lend(lender, view)


def collect() -> None:
    """Runs both collectors, and gives back the memory that either side no longer uses."""
    gc.collect()
    if _jvm.is_running():
        _numpy_loans.collect()


class _JavaLoan:
    """The base of NumPy's views of an ``INDArray``."""

    def __init__(self, indarray: Any) -> None:
        self.loan = _jvm.call("JavaLoan", "open", indarray)
        weakref.finalize(self, _end_java_loan, self.loan).atexit = False
        self.__array_interface__ = _spans.decode(_jvm.call("JavaLoan", "span", self.loan))


def _end_java_loan(loan: Any) -> None:
    if _jvm.is_running():
        _jvm.call("JavaLoan", "end", loan)


class _NumpyLoans:
    """Keeps the arrays whose memory Java may still use."""

    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._lenders: dict[int, NDArray] = {}
        self._bytes = 0
        self._budget = _SMALLEST_BUDGET

    def lend(self, lender: NDArray, view: NDArray) -> Any:
        if id(lender) not in self._lenders and self._bytes > self._budget:
            self.collect()
        with self._lock:
            if id(lender) not in self._lenders:
                self._lenders[id(lender)] = lender
                self._bytes += lender.nbytes + _LOAN_OVERHEAD
            return _jvm.call("NumpyLoans", "borrow", id(lender), _spans.encode(view))

    def collect(self) -> None:
        _jvm.call("NumpyLoans", "collect")
        self._drop_ended()
        self._budget = max(_SMALLEST_BUDGET, 2 * self._bytes)

    def after_python_collection(self, phase: str, details: dict[str, int]) -> None:
        if phase == "stop" and details["generation"] == 2 and self._lenders and _jvm.is_running():
            self._drop_ended()

    def _drop_ended(self) -> None:
        # Python's collector can run inside `lend`, where waiting would never end.
        if not self._lock.acquire(blocking=False):
            return
        try:
            ended = [self._lenders.pop(key) for key in _jvm.call("NumpyLoans", "takeEnded")]
            self._bytes -= sum(lender.nbytes + _LOAN_OVERHEAD for lender in ended)
        finally:
            self._lock.release()


_numpy_loans = _NumpyLoans()
gc.callbacks.append(_numpy_loans.after_python_collection)
