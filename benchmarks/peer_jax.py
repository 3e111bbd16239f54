"""JAX under `jit`, that is XLA, in true float32."""

from collections.abc import Callable, Iterator
from functools import partial

import jax
import jax.numpy as jnp
import numpy as np
from contender import Contender, Job, timer
from formulas import BINS, Formula, Library

jax.config.update("jax_default_matmul_precision", "highest")

LIBRARY = Library(
    stack=jnp.stack,
    cos=jnp.cos,
    sin=jnp.sin,
    rsqrt=jax.lax.rsqrt,
    softmax=jax.nn.softmax,
    transposed=jnp.transpose,
    add_to_bins=lambda positions, values: jnp.zeros(BINS).at[positions.astype(jnp.int32)].add(values),
)


def jitted(job: Job) -> Iterator[Callable[[], Contender]]:
    def contender(formula: Formula) -> Contender:
        inputs = jax.device_put(job.inputs, jax.devices(job.device)[0])
        launch = partial(jax.jit(partial(formula, LIBRARY)), *inputs)
        return Contender(lambda: np.array(launch()), timer(job, launch, jax.block_until_ready))

    # XLA takes minutes to compile mriq for a GPU.
    if (job.workload.name, job.device) != ("mriq", "gpu"):
        for formula in job.workload.ways:
            yield partial(contender, formula)
