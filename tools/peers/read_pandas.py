"""The pandas side of bench-read: `make FILE ROWS NAMES` writes a JKP-shaped file, and `read FILE NAMES` loads it."""

import io
import json
import resource
import sys
import time

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq

COLUMNS = 440
STOCKS = 5000
FLAGS = ["common", "obs_main", "primary_sec", "exch_main"]


def make(file, rows, names):
    """Sorted by stock, as WRDS exports it, with pyarrow's defaults. A tenth of each characteristic is missing."""
    rng = np.random.default_rng(1)
    months = pd.date_range("1963-01-31", periods=rows // STOCKS, freq="ME").values.astype("datetime64[D]")

    def group(row):
        def noise():
            return pa.array(rng.standard_normal(len(row)), mask=rng.random(len(row)) < 0.1)

        columns = {
            "id": 10000.0 + row // len(months),
            "eom": months[row % len(months)],
            "excntry": np.full(len(row), "USA"),
            **{flag: np.ones(len(row)) for flag in FLAGS},
            "me": rng.lognormal(6, 2, len(row)),
            "ret_exc_lead1m": rng.normal(0.006, 0.1, len(row)),
            **{name: noise() for name in names},
        }
        # Neither side reads these, so they may be cheap to store.
        unused = pa.array(row % 100 / 100)
        return pa.table({**columns, **{f"other_{j}": unused for j in range(COLUMNS - len(columns))}})

    with pq.ParquetWriter(file, group(np.arange(1)).schema) as writer:
        for start in range(0, rows, 2**20):
            writer.write_table(group(np.arange(start, min(rows, start + 2**20))))
    return {}


def read(file, names):
    """Times the bare read, and then the screens, sort and single precision that make it a panel."""
    pd.read_parquet(io.BytesIO(pd.DataFrame({"x": [1.0]}).to_parquet()))
    start, cpu = time.perf_counter(), time.process_time()

    def cost():
        return {
            "ms": 1000 * (time.perf_counter() - start),
            "cpuMs": 1000 * (time.process_time() - cpu),
            "peakBytes": resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * (1 if sys.platform == "darwin" else 1024),
        }

    frame = pd.read_parquet(file, columns=["id", "eom", "excntry", *FLAGS, "me", "ret_exc_lead1m", *names])
    bare = cost()
    keys = frame.loc[(frame[FLAGS] == 1).all(axis=1) & (frame.excntry == "USA"), ["eom", "id"]]
    values = frame[names].to_numpy(np.float32)[keys.sort_values(["eom", "id"]).index]
    return {"bare": bare, "panel": cost(), "total": float(np.nansum(values[:, -1], dtype=np.float64))}


task, file, *rest = sys.argv[1:]
names = rest[-1].split(",")
print(json.dumps(make(file, int(rest[0]), names) if task == "make" else read(file, names)))
