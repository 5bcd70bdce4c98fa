"""Times sharing an array with Java by its size, and watches memory over many round trips."""

import statistics
import time
from collections.abc import Callable
from pathlib import Path

import numpy as np

import jarosite

SIZES = {"1 KB": 1 << 10, "1 GB": 1 << 30}
ROUND_TRIPS = 100_000


def median_microseconds(share: Callable[[], object]) -> float:
    times = []
    for _ in range(2000):
        start = time.perf_counter()
        share()
        times.append(time.perf_counter() - start)
    return statistics.median(times) * 1e6


def time_sharing(size: int) -> str:
    values = np.ones(size, np.uint8)
    indarray = jarosite.asarray(values).java.dup()
    to_java = median_microseconds(lambda: jarosite.asarray(values).java)
    to_numpy = median_microseconds(lambda: jarosite.asarray(indarray).numpy())
    indarray.close()
    return f"NumPy to Java {to_java:.0f} us, Java to NumPy {to_numpy:.0f} us"


def resident_megabytes() -> int:
    """Linux only."""
    status = Path("/proc/self/status").read_text()
    return int(status.split("VmRSS:")[1].split()[0]) // 1024


def watch_round_trips() -> None:
    """Each trip shares a new 64 KB array, so a leak of the arrays would be 6 GB."""
    for trip in range(1, ROUND_TRIPS + 1):
        values = np.full(8192, trip)
        if jarosite.asarray(jarosite.asarray(values).java).numpy()[-1] != trip:
            raise AssertionError(f"round trip {trip} lost its values")
        if trip % (ROUND_TRIPS // 5) == 0:
            print(f"{trip} round trips: {resident_megabytes()} MB resident")


if __name__ == "__main__":
    watch_round_trips()
    for label, size in SIZES.items():
        print(f"{label}: {time_sharing(size)}")
