"""Seeded inputs, and the few NumPy idioms that the expected values share."""

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view as windows  # noqa: F401

generator = np.random.default_rng(2027)


def floats(*shape):
    return generator.random(shape, dtype=np.float32)


def ints(*shape, low=-50, high=50):
    return generator.integers(low, high, shape).astype(np.int32)


def f32(value):
    return np.asarray(value, dtype=np.float32)


def i32(value):
    return np.asarray(value).astype(np.int32)


def i64(value):
    return np.asarray(value, dtype=np.int64)


def wide(array):
    return array.astype(np.float64)
