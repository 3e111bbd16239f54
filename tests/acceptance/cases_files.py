"""Files as people really save them."""

import io
import struct
import zlib

import numpy as np
from data import f32, floats, generator, i32
from harness import Case, File

CASES = []


def case(name, *arguments, **options):
    CASES.append(Case("files/" + name, *arguments, **options))


def npy(array, version=None):
    buffer = io.BytesIO()
    np.lib.format.write_array(buffer, array, version)
    return buffer.getvalue()


def png(pixels, colour_type, palette=b""):
    def chunk(kind, body):
        return struct.pack(">I", len(body)) + kind + body + struct.pack(">I", zlib.crc32(kind + body))

    header = struct.pack(">IIBBBBB", pixels.shape[1], pixels.shape[0], 8 * pixels.itemsize, colour_type, 0, 0, 0)
    rows = b"".join(b"\0" + row.astype(pixels.dtype.newbyteorder(">")).tobytes() for row in pixels)
    return (
        b"\x89PNG\r\n\x1a\n"
        + chunk(b"IHDR", header)
        + (chunk(b"PLTE", palette) if palette else b"")
        + chunk(b"IDAT", zlib.compress(rows))
        + chunk(b"IEND", b"")
    )


a = floats(5, 7)
MATRIX = "def main(a: n.m.f32) = a |> map2D(neg)"

case("fortran-order", MATRIX, [np.asfortranarray(a)], -a)
case("big-endian", MATRIX, [a.astype(">f4")], -a)
case("float64-for-f32", MATRIX, [a.astype(np.float64)], -a)
case("format-2", MATRIX, [File("a.npy", npy(a, (2, 0)))], -a)
case("name-with-space-and-accent", MATRIX, [File("données 1.NPY", npy(a))], -a)
case("int64-that-fits", "def main(xs: n.i32) = xs", [np.array([1, -2], np.int64)], i32([1, -2]))
case("int64-that-does-not", "def main(xs: n.i32) = xs", [np.array([1, 2**40], np.int64)], error=("i32", "i64|int64"))
case("fractions-for-i32", "def main(xs: n.i32) = xs", [f32([1, 2.5])], error=("i32", "f32|float32"))
case("bools", "def main(xs: n.bool) = xs |> map(fun x => !x)", [np.array([True, False])], np.array([False, True]))
case("scalar", "def main(x: f32) = x * 2", [f32(1.5)], f32(3))
case("cut-short", MATRIX, [File("a.npy", npy(a)[:-9])], error=(r"a\.npy",))
case("complex", MATRIX, [a.astype(np.complex64)], error=(r"in0\.npy", "(?i)complex|c8"))
case("missing", MATRIX, ["nowhere.npy"], error=(r"nowhere\.npy",))
case(
    "windows-source",
    "\ufeff// Größe: 5×7\r\ndef main(a: n.m.f32) =\r\n\ta |> /* négatif */ map2D(neg) // no line end",
    [a],
    -a,
)

rgba = generator.integers(0, 256, (5, 7, 4)).astype(np.uint8)
rgb, deep = rgba[:, :, :3], generator.integers(0, 65536, (5, 7)).astype(np.uint16)
palette = rgb[0]
PLANAR = "def main(image: 3.h.w.f32) = image"

case("png-rgb", PLANAR, [File("a.png", png(rgb, 2))], f32(rgb.transpose(2, 0, 1) / 255))
case("png-alpha", "def main(image: h.w.3.u8) = image", [File("a.PNG", png(rgba, 6))], rgb)
case(
    "png-palette",
    "def main(image: h.w.3.u8) = image",
    [File("a.png", png(rgba[:, :, 3] % 7, 3, palette.tobytes()))],
    palette[rgba[:, :, 3] % 7],
)
case("png-16-bit", "def main(image: h.w.f32) = image", [File("a.png", png(deep, 0))], f32(deep / 65535), tolerance=1e-6)
case("png-grey-as-colour", PLANAR, [File("a.png", png(rgb[:, :, 0], 0))], f32([rgb[:, :, 0] / 255] * 3))
case("png-cut-short", PLANAR, [File("a.png", png(rgb, 2)[:60])], error=(r"a\.png",))
