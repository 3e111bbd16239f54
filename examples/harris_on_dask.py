"""Harris over a chunked image on a Dask cluster.

python harris_on_dask.py                        # two workers on this machine
python harris_on_dask.py --scheduler ADDRESS    # a running cluster, whose workers have rise installed
"""

import argparse
from contextlib import ExitStack
from pathlib import Path
from typing import Any

import dask.array as da
import numpy as np
from distributed import Client, LocalCluster

import rise

HARRIS = Path(__file__).with_name("harris.rise")
BORDER = 2
"""How far a response looks to each side."""


def harris_over_chunks(harris: rise.Function, image: Any) -> Any:
    """The response at every pixel of a `3.h.w` Dask array, whose edge pixels continue outward."""
    image = image.rechunk({0: 3})
    return da.map_overlap(
        harris,
        image,
        depth={0: 0, 1: BORDER, 2: BORDER},
        boundary={0: "none", 1: "nearest", 2: "nearest"},
        # Harris drops the channels and the border itself.
        trim=False,
        drop_axis=0,
        chunks=image.chunks[1:],
        allow_rechunk=False,
        meta=np.empty((0, 0), np.float32),
    )


def local_cluster() -> Any:
    """Two worker processes that listen on the loopback address only."""
    return LocalCluster(
        n_workers=2,
        threads_per_worker=1,
        host="127.0.0.1",
        dashboard_address="127.0.0.1:0",
        worker_dashboard_address="127.0.0.1:0",
    )


def main() -> None:
    parser = argparse.ArgumentParser(description="Harris over a chunked image on a Dask cluster")
    parser.add_argument("--scheduler", help="the address of a cluster (default: two local workers)")
    parser.add_argument("--target", default="c", choices=["c", "opencl", "cuda"])
    parser.add_argument("--side", type=int, default=8192, help="of the image, in pixels")
    options = parser.parse_args()

    harris = rise.compile(HARRIS, target=options.target)
    with ExitStack() as stack:
        stack.enter_context(Client(options.scheduler or stack.enter_context(local_cluster())))
        image = da.random.default_rng(0).random(
            (3, options.side, options.side), chunks=(3, 2048, 2048), dtype=np.float32
        )
        print("the strongest response is", harris_over_chunks(harris, image).max().compute())


if __name__ == "__main__":
    main()
