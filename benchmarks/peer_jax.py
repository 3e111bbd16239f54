"""JAX under `jit`, that is XLA, in true float32."""

from collections.abc import Callable, Iterator
from functools import partial

import jax
import jax.numpy as jnp
import numpy as np
from contender import Contender, Job, timer
from formulas import BINS, Array, Formula, Library

jax.config.update("jax_default_matmul_precision", "highest")


def fourier(pairs: Array) -> Array:
    spectra = jnp.fft.fft(jax.lax.complex(pairs[..., 0], pairs[..., 1]))
    return jnp.stack([spectra.real, spectra.imag], -1)


LIBRARY = Library(
    rsqrt=jax.lax.rsqrt,
    softmax=jax.nn.softmax,
    transposed=jnp.transpose,
    add_to_bins=lambda positions, values: jnp.zeros(BINS).at[positions.astype(jnp.int32)].add(values),
    alike=jnp,
    cast=lambda array, element: array.astype(element),
    positions=lambda n, _: jnp.arange(n),
    zero_border=lambda array: jnp.pad(array, 1),
    edge_border=lambda array, *widths: jnp.pad(array, [(0, 0)] * (array.ndim - 2) + list(widths), "edge"),
    convolve=partial(
        jax.lax.conv_general_dilated, window_strides=(1, 1), padding="VALID", dimension_numbers=("NHWC", "HWIO", "NHWC")
    ),
    fourier=fourier,
)


def jitted(job: Job) -> Iterator[Callable[[], Contender]]:
    def contender(formula: Formula) -> Contender:
        inputs = jax.device_put(job.inputs, jax.devices(job.device)[0])
        launch = partial(jax.jit(partial(formula, LIBRARY)), *inputs)
        return Contender(lambda: jax.tree.map(np.array, launch()), timer(job, launch, jax.block_until_ready))

    # XLA takes minutes to compile mriq for a GPU.
    if (job.workload.name, job.device) != ("mriq", "gpu"):
        for formula in job.workload.ways:
            yield partial(contender, formula)
