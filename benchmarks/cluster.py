"""A report with intervals on Parquet files, through a local Dask cluster"""

import tempfile
import time
from pathlib import Path

import dask.dataframe
import numpy as np
import pandas as pd
from dask.distributed import Client, LocalCluster

import sk_agreement as ska
from benchmarks import samples
from benchmarks.timing import duration, peak_megabytes, print_header, print_row

ROWS_PER_FILE, N_FILES = 2_000_000, 50


def write(folder, rng):
    for part in range(N_FILES):
        table = samples.ratings(rng, ROWS_PER_FILE, 3, gaps=0.1).astype(np.float32)
        pd.DataFrame(table, columns=["A", "B", "C"]).to_parquet(
            folder / f"{part}.parquet"
        )
    return [str(path) for path in sorted(folder.iterdir())]


def run(seed, only):
    print_header("Rows", "Workers", "Time", "Peak MB in the client")
    with tempfile.TemporaryDirectory() as folder:
        files = write(Path(folder), np.random.default_rng(seed))
        for n_workers, n_files in ((2, N_FILES // 10), (1, N_FILES), (2, N_FILES)):
            cluster = LocalCluster(
                n_workers=n_workers,
                threads_per_worker=1,
                silence_logs="ERROR",
                host="127.0.0.1",
                dashboard_address=None,
                scheduler_kwargs={"dashboard_address": "127.0.0.1:0"},
            )

            def report(n_files=n_files):
                return ska.agreement_report(
                    dask.dataframe.read_parquet(files[:n_files])
                )

            with cluster, Client(cluster):
                report(n_workers)  # The workers import their libraries.
                start = time.perf_counter()
                report()
                seconds = time.perf_counter() - start
                print_row(
                    f"{n_files * ROWS_PER_FILE:,}",
                    n_workers,
                    duration(seconds),
                    f"{peak_megabytes(report):.0f}",
                )
