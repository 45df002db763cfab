"""A report on Parquet files of simulated ratings, counted by Dask workers."""

import tempfile

import dask.dataframe
import numpy as np
import pandas as pd
from dask.distributed import Client, LocalCluster

from sk_agreement import agreement_report


def write_logs(folder):
    rng = np.random.default_rng(0)
    for day in range(4):
        truth, guess = rng.integers(4, size=(2, 50_000))
        model = np.where(rng.random(50_000) < 0.8, truth, guess)
        pd.DataFrame({"reviewer": truth, "model": model}).to_parquet(
            f"{folder}/{day}.parquet"
        )


if __name__ == "__main__":
    # For a real cluster, give Client its scheduler's address.
    cluster = LocalCluster(
        n_workers=2,
        host="127.0.0.1",
        dashboard_address=None,
        scheduler_kwargs={"dashboard_address": "127.0.0.1:0"},
    )
    with cluster, Client(cluster), tempfile.TemporaryDirectory() as folder:
        write_logs(folder)
        print(agreement_report(dask.dataframe.read_parquet(folder), random_state=0))
