"""Arrays of other libraries. The cases for PyTorch, JAX and CuPy run where those are installed."""

import numpy as np
import pytest
from numpy.testing import assert_array_equal

import rise

AXPY = "def main(a: f32, xs: n.f32, ys: n.f32) = zip(xs, ys) |> map(fun (x, y) => a * x + y)"
SLOW = "def main(k: nat, xs: n.f32) = xs |> iterate(k, reverse >> map(add(1)))"


class Foreign:
    """An array that has nothing but DLPack."""

    def __init__(self, array):
        self.array = array

    def __dlpack__(self, **options):
        return self.array.__dlpack__(**options)

    def __dlpack_device__(self):
        return self.array.__dlpack_device__()


def test_any_producer_and_consumer(cpu_target):
    xs = np.arange(8, dtype=np.float32)
    result = rise.compile(AXPY, target=cpu_target, device="cpu")(2, Foreign(xs), Foreign(xs[::-1]))
    assert isinstance(result, rise.Array)
    assert_array_equal(np.from_dlpack(result), 2 * xs + xs[::-1])
    assert np.shares_memory(np.from_dlpack(result), result.numpy())
    assert not np.shares_memory(np.array(result), result.numpy())


def test_torch(target):
    torch = pytest.importorskip("torch")
    axpy = rise.compile(AXPY, target=target)
    for device in ["cpu", "cuda"] if target == "cuda" else ["cpu"]:
        base = torch.arange(2001, dtype=torch.float32, device=device)
        for xs in (base[:1000], base[1:1001], base[:2000:2]):
            result = axpy(2, xs, xs)
            assert result.device == xs.device and torch.equal(result, 3 * xs)
        expected = 2 * base[1:] + base[:-1]
        axpy(2, base[1:], base[:-1], out=base[1:])
        assert torch.equal(base[1:], expected)
        with pytest.raises(TypeError, match="no gradients"):
            axpy(2, base, base.clone().requires_grad_())
        with pytest.raises(TypeError, match="bfloat16"):
            axpy(2, base, base.bfloat16())


def test_jax(target):
    jax = pytest.importorskip("jax")
    device = jax.devices("gpu" if target == "cuda" else "cpu")[0]
    xs = jax.device_put(np.arange(1000, dtype=np.float32), device)
    result = rise.compile(AXPY, target=target)(2, xs + 1, xs)
    assert isinstance(result, jax.Array) and result.devices() == {device}
    assert_array_equal(result, 3 * np.arange(1000) + 2)


def test_cuda_arrays_need_the_cuda_target(cuda):
    cupy = pytest.importorskip("cupy")
    with pytest.raises(rise.ProgramError, match='target="cuda"'):
        rise.compile(AXPY, target="interp")(2, cupy.ones(3, "f4"), cupy.ones(3, "f4"))


def test_results_are_shared_without_a_copy(cuda):
    torch, cupy, jax = map(pytest.importorskip, ["torch", "cupy", "jax"])
    result = rise.compile(SLOW, target=cuda, generic=True)(0, np.ones(1024, np.float32), on_device=True)
    address = torch.from_dlpack(result).data_ptr()
    assert cupy.from_dlpack(result).data.ptr == address
    assert jax.dlpack.from_dlpack(result).unsafe_buffer_pointer() == address


def test_calls_run_in_the_order_of_torch_streams(cuda):
    torch = pytest.importorskip("torch")
    slow = rise.compile(SLOW, target=cuda, generic=True)
    xs = torch.zeros(1 << 24, device="cuda")
    slow(200, xs)
    torch.cuda.synchronize()
    for _ in range(3):
        with torch.cuda.stream(torch.cuda.Stream()):
            torch.cuda._sleep(200_000_000)
            xs.fill_(5)
            result = slow(200, xs)
            assert not torch.cuda.current_stream().query(), "the call must not wait"
            xs.fill_(-1)
            assert bool((result == 205).all())
            kept = slow(200, xs, on_device=True)
        with torch.cuda.stream(torch.cuda.Stream()):
            assert bool((torch.from_dlpack(kept) == 199).all())


def test_calls_run_in_the_order_of_cupy_streams(cuda):
    cupy = pytest.importorskip("cupy")
    slow = rise.compile(SLOW, target=cuda, generic=True)
    for _ in range(3):
        with cupy.cuda.Stream(non_blocking=True):
            xs = cupy.zeros(1 << 25, "f4")
            for _ in range(200):
                xs += 1
            result = slow(200, xs[::2])
            xs.fill(-1)
            assert isinstance(result, cupy.ndarray) and bool((result == 400).all())


def test_libraries_mix_in_one_call(cuda):
    torch, cupy = map(pytest.importorskip, ["torch", "cupy"])
    axpy = rise.compile(AXPY, target=cuda)
    with torch.cuda.stream(torch.cuda.Stream()), cupy.cuda.Stream(non_blocking=True):
        xs, ys = torch.zeros(1 << 20, device="cuda"), cupy.ones(1 << 20, "f4")
        axpy(2, ys, xs)
        torch.cuda._sleep(200_000_000)
        xs.fill_(5)
        assert bool((axpy(2, ys, xs) == 7).all())
