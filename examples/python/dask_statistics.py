"""Statistics of readings with gaps, on a local cluster of processes."""

import dask.array as da
import numpy as np
import tilereduce
from distributed import Client, LocalCluster

if __name__ == "__main__":
    dice = np.random.default_rng(0)
    readings = dice.normal(280, 15, (3650, 30, 20)).astype("float32")
    readings[dice.random(readings.shape) < 0.1] = np.nan

    cluster = LocalCluster(n_workers=2, threads_per_worker=1, dashboard_address=None)
    with cluster, Client(cluster):
        days = da.from_array(readings, chunks=(365, 15, 20))
        # These are Dask arrays, so nothing has run yet.
        mean = tilereduce.mean(days, 0, skip_nan=True, exact=True)
        deviation = tilereduce.std(days, 0, skip_nan=True, ddof=1)
        mean, deviation = da.compute(mean, deviation)

        others = days.rechunk((1000, 30, 7))
        again = tilereduce.mean(others, 0, skip_nan=True, exact=True).compute()

    np.testing.assert_allclose(mean, np.nanmean(readings, 0, "float64"), 1e-6)
    np.testing.assert_allclose(
        deviation, np.nanstd(readings, 0, "float64", ddof=1), 1e-5
    )
    np.testing.assert_array_equal(again, mean)
    print(
        f"{mean[0, 0]:.2f} +- {deviation[0, 0]:.2f}, with the same bits in other chunks"
    )
