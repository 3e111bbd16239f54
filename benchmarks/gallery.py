"""The programs in examples/ as whole-array formulas, and inputs that suit them."""

import itertools
import math

import numpy as np
from formulas import Array, Library, gray, shifted, total

SHADES = 8
PYRAMID_LEVELS = 6
COLOURS = ((420, -120, -44), (-70, 390, -64), (10, -150, 396))


def sobel(library: Library, image: Array) -> Array:
    return gradient(library, library.edge_border(image, (1, 1), (1, 1)))


def sobel_by_concatenation(library: Library, image: Array) -> Array:
    """The border is stored, where torch.compile would otherwise clamp each read."""
    tall = library.alike.concatenate([image[:1], image, image[-1:]])
    return gradient(library, library.alike.concatenate([tall[:, :1], tall, tall[:, -1:]], 1))


def gradient(library: Library, padded: Array) -> Array:
    x = total([weight * (shifted(padded, i, 2) - shifted(padded, i, 0)) for i, weight in enumerate((1, 2, 1))])
    y = total([weight * (shifted(padded, 2, i) - shifted(padded, 0, i)) for i, weight in enumerate((1, 2, 1))])
    return library.alike.sqrt(x * x + y * y)


def along(array: Array, axis: int, positions: Array) -> Array:
    """`axis` counts from the end."""
    return array[(..., positions, *[slice(None)] * (-1 - axis))]


def clamped(library: Library, array: Array, axis: int, before: int, after: int) -> Array:
    widths, none = (before, after), (0, 0)
    return library.edge_border(array, none, widths) if axis == -1 else library.edge_border(array, widths, none)


def taps17(library: Library, image: Array, taps: Array) -> Array:
    for axis in (-1, -2):
        padded = clamped(library, image, axis, 8, 8)
        image = total([taps[i] * along(padded, axis, slice(i, i + image.shape[axis])) for i in range(17)])
    return image


def acoustic(library: Library, before: Array, now: Array) -> Array:
    padded = library.zero_border(now)
    d, h, w = now.shape
    faces = ((0, 1, 1), (2, 1, 1), (1, 0, 1), (1, 2, 1), (1, 1, 0), (1, 1, 2))
    around = total([padded[z : z + d, y : y + h, x : x + w] for z, y, x in faces])

    def inside(length: int) -> Array:
        at = library.positions(length, now)
        return library.cast(at > 0, now.dtype) + library.cast(at < length - 1, now.dtype)

    neighbours = inside(d)[:, None, None] + inside(h)[:, None] + inside(w)
    damping = 0.01 * library.cast(neighbours < 6, now.dtype)
    return ((2 - neighbours / 3) * now + around / 3 - (1 - damping) * before) / (1 + damping)


def lennard_jones(library: Library, atoms: Array, neighbours: Array) -> Array:
    apart = [atoms[:, axis, None] - atoms[:, axis][neighbours] for axis in range(3)]
    square = total([d * d for d in apart])
    r2 = 1 / square
    r6 = r2 * r2 * r2
    strength = library.alike.where(square < 6.25, r2 * r6 * (48 * r6 - 24), 0)
    return library.alike.stack([(strength * d).sum(1) for d in apart], 1)


def crystal(generator: np.random.Generator, n: int, k: int) -> list[Array]:
    """A shaken cubic lattice, and each atom's k nearest sites. Distances are exact, so rounding moves no cut-off."""
    side = math.ceil(n ** (1 / 3))
    strides = np.array([side * side, side, 1])
    sites = np.arange(n)[:, None] // strides % side
    atoms = (72 * sites + generator.integers(-6, 7, (n, 3))) / 64
    reach = range(-math.ceil(k ** (1 / 3)), math.ceil(k ** (1 / 3)) + 1)
    steps = np.array(sorted(itertools.product(reach, repeat=3), key=lambda step: math.hypot(*step))) @ strides
    steps = np.sort(np.resize(steps[steps % n != 0], k))
    return [atoms.astype(np.float32), (np.arange(n, dtype=np.int32)[:, None] + steps.astype(np.int32)) % n]


def nearest(library: Library, places: Array, target: Array) -> tuple[Array, Array]:
    """In rows, since torch.compile gives a whole `argmin` to one work-group."""
    distances = library.alike.sqrt(total([(places[:, axis] - target[axis]) ** 2 for axis in range(2)]))
    rows = distances.reshape(-1, math.gcd(len(distances), 8192))
    least, columns = library.alike.amin(rows, 1), rows.argmin(1)
    row = least.argmin()[None]
    return least.min(), (row * rows.shape[1] + columns[row])[0]


def asum(_: Library, xs: Array) -> Array:
    return abs(xs).sum()


def black_scholes(library: Library, stocks: Array, strikes: Array, years: Array) -> tuple[Array, Array]:
    functions, rate, volatility = library.alike, 0.02, 0.3

    def normal(x: Array) -> Array:
        k = 1 / (1 + 0.2316419 * abs(x))
        polynomial = k * (0.31938153 + k * (-0.356563782 + k * (1.781477937 + k * (-1.821255978 + k * 1.330274429))))
        tail = functions.exp(-0.5 * x * x) / math.sqrt(2 * math.pi) * polynomial
        return functions.where(x > 0, 1 - tail, tail)

    spread = volatility * functions.sqrt(years)
    d1 = (functions.log(stocks / strikes) + (rate + 0.5 * volatility * volatility) * years) / spread
    d2 = d1 - spread
    discounted = strikes * functions.exp(-rate * years)
    return stocks * normal(d1) - discounted * normal(d2), discounted * normal(-d2) - stocks * normal(-d1)


def options(generator: np.random.Generator, n: int) -> list[Array]:
    return [low + (high - low) * generator.random(n, dtype=np.float32) for low, high in ((5, 30), (1, 100), (0.25, 10))]


def conv_layer(library: Library, images: Array, filters: Array, biases: Array) -> Array:
    return (library.convolve(images, filters) + biases).clip(0, None)


def fft(library: Library, signals: Array) -> Array:
    return library.fourier(signals)


def camera(library: Library, raw: Array) -> Array:
    functions = library.alike
    raw = library.cast(raw, functions.int32)
    brightest = functions.maximum(
        functions.maximum(raw[:-4, 2:-2], raw[4:, 2:-2]), functions.maximum(raw[2:-2, :-4], raw[2:-2, 4:])
    )
    mosaic = functions.minimum(raw[2:-2, 2:-2], brightest)

    own, left, right, above, below = [shifted(mosaic, y, x) for y, x in ((1, 1), (1, 0), (1, 2), (0, 1), (2, 1))]
    sideways, upright = (left + right + 1) >> 1, (above + below + 1) >> 1
    diagonal = (total([shifted(mosaic, y, x) for y in (0, 2) for x in (0, 2)]) + 2) >> 2
    green = functions.where(abs(left - right) < abs(above - below), sideways, upright)
    even_row, even_column = [library.positions(length, raw) % 2 == 0 for length in own.shape]
    pixel = [
        functions.where(even_row[:, None], functions.where(even_column, a, b), functions.where(even_column, c, d))
        for a, b, c, d in (
            (sideways, own, diagonal, upright),
            (own, green, green, own),
            (upright, diagonal, own, sideways),
        )
    ]

    levels = library.cast(library.positions(1024, raw), functions.float32) / 1023
    curve = library.cast((255 * levels ** (1 / 2.2)).round(), functions.uint8)
    corrected = [total([weight * plane for weight, plane in zip(row, pixel, strict=True)]) >> 8 for row in COLOURS]
    return library.alike.stack([curve[plane.clip(0, 1023)] for plane in corrected], 2)


def sensor(generator: np.random.Generator, h: int, w: int) -> list[Array]:
    return [generator.integers(0, 1024, (h + 6, w + 6), dtype=np.uint16)]


def halved(library: Library, planes: Array) -> Array:
    for axis in (-1, -2):
        padded, end = clamped(library, planes, axis, 1, 2), planes.shape[axis]
        planes = total([tap / 8 * along(padded, axis, slice(i, i + end, 2)) for i, tap in enumerate((1, 3, 3, 1))])
    return planes


def doubled(library: Library, planes: Array, shape: tuple[int, ...]) -> Array:
    for axis in (-1, -2):
        at = library.positions(shape[axis], planes)
        farther = (at // 2 + at % 2 * 2 - 1).clip(0, planes.shape[axis] - 1)
        planes = 0.75 * along(planes, axis, at // 2) + 0.25 * along(planes, axis, farther)
    return planes


def local_laplacian(library: Library, rgb: Array) -> Array:
    def blend(guide: Array, planes: Array) -> Array:
        level = guide * (SHADES - 1)
        below = library.cast(level, library.alike.int32).clip(0, SHADES - 2)
        y, x = [library.positions(length, guide) for length in guide.shape]
        share = level - below
        return (1 - share) * planes[below, y[:, None], x] + share * planes[below + 1, y[:, None], x]

    def collapsed(guide: Array, planes: Array, levels: int) -> Array:
        if levels == 1:
            return blend(guide, planes)
        smaller = halved(library, planes)
        coarser = collapsed(halved(library, guide), smaller, levels - 1)
        return blend(guide, planes - doubled(library, smaller, guide.shape)) + doubled(library, coarser, guide.shape)

    g = gray(rgb)
    d = g * (SHADES - 1) - library.positions(SHADES, g)[:, None, None]
    remapped = g + d * library.alike.exp(-0.5 * d * d) / (SHADES - 1)
    return rgb * ((collapsed(g, remapped, PYRAMID_LEVELS) + 0.01) / (g + 0.01))
