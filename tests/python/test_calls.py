"""Calls on NumPy's arrays and RISE's own."""

import gc
import resource

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import rise

ADD = "def main(a: n.m.f32, b: n.m.f32) = zip2D(a, b) |> map2D(fun (x, y) => x + 2 * y)"
REVERSE = "def main(xs: n.i32) = xs |> reverse |> map(add(1))"
GATHER = "def main(indices: m.i32, xs: n.f32) =\n  gather(indices, xs)"


def numbers(*shape):
    return np.arange(np.prod(shape), dtype=np.float32).reshape(shape)


def misaligned(array, offset):
    memory = np.empty(array.nbytes + offset, np.uint8)[offset:].view(array.dtype).reshape(array.shape)
    memory[...] = array
    return memory


def read_only(array):
    array.flags.writeable = False
    return array


def field(array):
    records = np.zeros(array.shape, [("flag", "u1"), ("value", "f4")])
    records["value"] = array
    return records["value"]


LAYOUTS = {
    "dense": lambda: numbers(6, 8),
    "fortran": lambda: np.asfortranarray(numbers(6, 8)),
    "stepped": lambda: numbers(12, 24)[::2, ::3],
    "backward": lambda: numbers(6, 8)[::-1, ::-1],
    "broadcast": lambda: np.broadcast_to(numbers(8), (6, 8)),
    "big-endian": lambda: numbers(6, 8).astype(">f4"),
    "odd address": lambda: misaligned(numbers(6, 8), 1),
    "unaligned for vectors": lambda: misaligned(numbers(6, 8), 4),
    "read-only": lambda: read_only(numbers(6, 8)),
    "field": lambda: field(numbers(6, 8)),
    "float64": lambda: numbers(6, 8).astype(np.float64),
    "float16": lambda: numbers(6, 8).astype(np.float16),
    "uint8": lambda: numbers(6, 8).astype(np.uint8),
    "list": lambda: numbers(6, 8).tolist(),
}


@pytest.mark.parametrize("optimize_for", ["cpu", "gpu"])
def test_any_layout_gives_the_same_result(any_target, optimize_for):
    add = rise.compile(ADD, target=any_target, optimize_for=optimize_for)
    for name, make in LAYOUTS.items():
        array = make()
        result = add(array, array)
        assert type(result) is np.ndarray and result.dtype == np.float32, name
        assert_array_equal(result, 3 * np.asarray(array, np.float32), name)


def test_every_element_type_comes_back(any_target):
    names = ["bool", "i8", "i16", "i32", "i64", "u8", "u16", "u32", "u64", "f16", "f32", "f64"]
    parameters = ", ".join(f"x{name}: n.{name}" for name in names)
    source = f"def main({parameters}) = ({', '.join(f'reverse(x{name})' for name in names)})"
    inputs = [np.array([1, 0, 0], code) for code in "?bhilBHILefd"]
    for result, given in zip(rise.compile(source, target=any_target)(*inputs), inputs, strict=True):
        assert_array_equal(result, given[::-1], strict=True)


def test_scalars_nats_and_names(any_target):
    source = "def main(k: nat, scale: f32, xs: n.f32) = (xs |> take(k) |> map(mul(scale)), scale * sum(xs))"
    function = rise.compile(source, target=any_target, generic=True)
    for k, scale in [(2, 2.0), (3, 2.0), (np.int8(0), np.float32(0.5)), (4, True)]:
        taken, total = function(k, xs=[1, 2, 3, 4], scale=scale)
        assert taken.tolist() == [x * scale for x in [1, 2, 3, 4][:k]]
        assert type(total) is np.float32 and total == 10 * scale
    assert function.result_types(3, 1, np.ones(7)) == [((3,), np.float32), ((), np.float32)]
    with pytest.raises(TypeError, match="left to name"):
        function(1, 2.0, ys=[1])


def test_many_shapes_end_in_generic_code(cpu_target):
    function = rise.compile(REVERSE, target=cpu_target)
    for length in [*range(300), 3, 0, 299]:
        xs = np.arange(length, dtype=np.int32)
        assert_array_equal(function(xs), xs[::-1] + 1)


def test_results_outlive_later_calls_and_their_function(target):
    function = rise.Context(target).compile(REVERSE)
    results = [function([index, 0], on_device=index % 2 == 0) for index in range(40)]
    del function
    gc.collect()
    assert [np.asarray(result).tolist() for result in results] == [[1, index + 1] for index in range(40)]


def test_results_stay_on_the_device(any_target):
    function = rise.compile(REVERSE, target=any_target)
    array = rise.to_device(np.arange(10, dtype=np.int32)[::2], target=any_target)
    for _ in range(3):
        array = function(array)
    assert isinstance(array, rise.Array) and array.shape == (5,) and array.dtype == np.int32
    assert array.numpy().tolist() == [11, 9, 7, 5, 3]
    assert function(array, out=array) is array
    assert np.from_dlpack(array, device="cpu").tolist() == [4, 6, 8, 10, 12]
    assert_array_equal(function(array, on_device=False), np.int32([13, 11, 9, 7, 5]), strict=True)


def test_out_may_overlap_an_input_or_have_strides(any_target):
    function = rise.compile(REVERSE, target=any_target, generic=True)
    for source, place in [(np.s_[:500], np.s_[:500]), (np.s_[:500], np.s_[7:507]), (np.s_[500:], np.s_[::-2])]:
        memory = np.arange(1000, dtype=np.int32)
        expected = memory.copy()
        expected[place] = memory[source][::-1] + 1
        function(memory[source], out=memory[place])
        assert_array_equal(memory, expected)


def test_bad_outputs_are_refused(target):
    function = rise.compile("def main(xs: n.f32) = (xs, reverse(xs))", target=target)
    xs, place = numbers(4), numbers(4)
    with pytest.raises(rise.ProgramError, match="output 2 overlaps output 1"):
        function(xs, out=(place, place))
    with pytest.raises(rise.ProgramError, match=r"output 2 is a 3\.f32, and the result is a 4\.f32"):
        function(xs, out=(place, numbers(3)))
    with pytest.raises(rise.ProgramError, match="has 2 results, but was given 1 output"):
        function(xs, out=place)
    with pytest.raises(ValueError, match="read-only"):
        function(xs, out=(place, read_only(numbers(4))))
    assert function(xs)[1].tolist() == [3, 2, 1, 0]


def test_large_arrays_are_not_copied_on_a_cpu(cpu_target):
    # A copy would need fresh memory, and so raise the peak.
    function = rise.compile("def main(xs: n.f32) = map(add(1), xs)", target=cpu_target, device="cpu", generic=True)
    function(numbers(100_000))
    xs, place = np.ones(64 << 20, np.float32), np.ones(64 << 20, np.float32)
    before = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
    function(xs[1:], out=place[1:])
    assert (resource.getrusage(resource.RUSAGE_SELF).ru_maxrss - before) * 1024 < xs.nbytes // 2
    assert place[0] == 1 and (place[1:] == 2).all()


def test_a_failed_index_check_names_its_place_and_leaves_the_function_usable(any_target):
    function = rise.compile(GATHER, target=any_target)
    xs = numbers(3)
    with pytest.raises(rise.ProgramError, match="the index 7 is outside an array of length 3") as raised:
        function([0, 7, 1], xs, out=xs)
    assert (raised.value.file, raised.value.line, raised.value.column) == ("<source>", 2, 3)
    assert xs.tolist() == [0, 1, 2]
    assert function([2, 2, 1], xs).tolist() == [2, 2, 1]


@pytest.mark.parametrize(
    ("inputs", "kind", "message"),
    [
        (([0],), rise.ProgramError, "takes 2 inputs, but was given 1"),
        (([[0]], [1.0]), rise.ProgramError, "has 2 dimensions, not 1"),
        (([0.5], [1.0]), rise.ProgramError, r"0\.5 at \[0\] does not fit i32"),
        (([0, 2**40], [1.0]), rise.ProgramError, r"at \[1\] does not fit i32"),
        (([0], [1j]), TypeError, "complex128"),
        (([0], None), TypeError, "object"),
        (([0], np.ma.array([1.0], mask=[True])), TypeError, "masked"),
    ],
)
def test_bad_inputs_are_refused(inputs, kind, message):
    with pytest.raises(kind, match=message):
        rise.compile(GATHER)(*inputs)


def test_host_loops_and_tables(target):
    source = """def main(k: nat, xs: n.i32) =
      xs |> iterate(k, reverse >> map(fun x => [3, 1, 4, 0, 5, 9, 2, 6, 7, 8][x]))"""
    function = rise.compile(source, target=target, generic=True)
    table = np.array([3, 1, 4, 0, 5, 9, 2, 6, 7, 8])
    for k, length in [(3, 5), (4, 1000), (0, 7), (1, 0), (5, 5)]:
        expected = xs = np.arange(length) % 10
        for _ in range(k):
            expected = table[expected[::-1]]
        assert_allclose(function(k, xs), expected)


def test_long_inputs_are_converted_whole(target):
    function = rise.compile("def main(xs: n.f32) = reverse(xs)", target=target, generic=True)
    for xs in (np.random.default_rng(0).random(10_001), np.arange(8192) * 2**20, np.zeros(0)):
        assert_array_equal(function(xs), xs[::-1].astype(np.float32), strict=True)
