"""The peer of the debugger's kernel: the same statistics in NumPy, in blocks that fit the cache.

Prints the seconds that the best of three passes over the given .npy file takes.
"""

import sys
import time

import numpy as np

BLOCK = 1 << 16


def statistics(path, is_bfloat16):
    numbers = np.load(path, mmap_mode="r")
    totals = np.zeros(6)
    extremes = []
    for start in range(0, numbers.size, BLOCK):
        block = np.asarray(numbers[start:start + BLOCK])
        if is_bfloat16:
            block = (block.astype(np.uint32) << 16).view(np.float32)
        if block.dtype == np.float16:
            block = block.astype(np.float32)  # NumPy has no fast loops for float16.
        if block.dtype.kind == "f":
            finite = np.isfinite(block)
            if not finite.all():
                totals[:2] += np.count_nonzero(block == np.inf), np.count_nonzero(block == -np.inf)
                block = block[finite]
        extremes.append((block.min(), block.max()))
        totals[2:] += (block.size, np.count_nonzero(block < 0), np.count_nonzero(block > 0),
                       block.sum(dtype=np.float64))
    return totals, extremes


def seconds_for(path, is_bfloat16):
    start = time.perf_counter()
    statistics(path, is_bfloat16)
    return time.perf_counter() - start


if __name__ == "__main__":
    print(min(seconds_for(sys.argv[1], "--bfloat16" in sys.argv) for _ in range(3)))
