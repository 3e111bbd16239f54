import dask.array as da
import numpy as np
from distributed import Client
from harris_on_dask import BORDER, HARRIS, harris_over_chunks, local_cluster
from numpy.testing import assert_array_equal

import rise


def test_two_workers_give_the_result_of_one_process(cpu_target):
    # Without regrouping, a pixel's value does not depend on where its chunk begins.
    harris = rise.compile(HARRIS, target=cpu_target, strict_fp=True, generic=True)
    image = np.random.default_rng(1).random((3, 150, 211), np.float32)
    expected = harris(np.pad(image, ((0, 0), (BORDER, BORDER), (BORDER, BORDER)), mode="edge"))
    with local_cluster() as cluster, Client(cluster) as client:
        response = client.persist(harris_over_chunks(harris, da.from_array(image, chunks=(1, 40, 64))))
        assert_array_equal(response.compute(), expected, strict=True)
        assert len({worker for workers in client.who_has(response).values() for worker in workers}) == 2
