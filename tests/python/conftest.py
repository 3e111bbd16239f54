import sys
from pathlib import Path

import pytest

import rise

sys.path.append(str(Path(__file__).parents[2] / "examples"))


def _available(target):
    """OpenCL must be there. The Clang module is optional, and so is a CUDA device."""
    try:
        rise.compile("def main(x: f32) = x + 1", target=target)
    except rise.DeviceError as error:
        if target == "cuda" or (target == "c" and "needs the Clang module" in error.message):
            pytest.skip(error.message)
        raise
    return target


@pytest.fixture(params=["opencl", "c", "cuda"], scope="session")
def target(request):
    return _available(request.param)


@pytest.fixture(params=["opencl", "c", "cuda", "interp"], scope="session")
def any_target(request):
    return _available(request.param)


@pytest.fixture(params=["opencl", "c"], scope="session")
def cpu_target(request):
    return _available(request.param)


@pytest.fixture(scope="session")
def cuda():
    return _available("cuda")
