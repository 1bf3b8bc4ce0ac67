"""The job in pandas and pyarrow: with_pandas.py deep|wide VENDOR SESSIONS.csv OUT"""

import json
import os
import sys
from datetime import datetime
from hashlib import sha256

import numpy as np
import pyarrow as pa
from pyarrow import csv, parquet

shape, vendor, calendar, out = sys.argv[1:]
many_symbols = shape == "wide"
interval = 60_000 if many_symbols else 300_000

with open(calendar) as lines:
    hours = {day: edges for day, *edges in (line.strip().split(",") for line in lines)}

fields = [("symbol", pa.dictionary(pa.int32(), pa.string()))] if many_symbols else []
fields += [("ts", pa.timestamp("ms", "UTC"))]
fields += [(price, pa.float64()) for price in ("open", "high", "low", "close")] + [("volume", pa.int64())]
schema = pa.schema(fields)
reading = csv.ReadOptions(skip_rows=1, column_names=schema.names, use_threads=many_symbols)
converting = csv.ConvertOptions(column_types=schema)


def acceptable(bars, session):
    """Every symbol has exactly the calendar's bars, in order, with sound values. NaN fails each comparison."""
    if session not in hours or bars.empty:
        return False
    grid = np.arange(*(int(datetime.fromisoformat(edge).timestamp()) * 1000 for edge in hours[session]), interval)
    if len(bars) % len(grid):
        return False
    times = bars["ts"].values.view("int64")
    if many_symbols:
        codes = bars["symbol"].cat.codes.values
        if codes.min() < 0 or (np.bincount(codes) != len(grid)).any():
            return False
        times = times[np.argsort(codes, kind="stable")].reshape(-1, len(grid))
    elif len(times) != len(grid):
        return False
    first, high, low, last, volume = (bars[name].values for name in schema.names[-5:])
    sound = (0 < low) & (low <= np.minimum(first, last)) & (np.maximum(first, last) <= high) & (high < np.inf)
    return bool((times == grid).all() and sound.all() and (volume >= 0).all())


deliveries = []
for name in sorted(os.listdir(vendor)):
    with open(f"{vendor}/{name}", "rb") as file:
        content = file.read()
    digest = sha256(content).hexdigest()
    with open(f"{out}/raw/{digest}", "wb") as copy:
        copy.write(content)
    session = name.removesuffix(".csv").rpartition("_")[2]
    table = csv.read_csv(pa.py_buffer(content), reading, convert_options=converting).unify_dictionaries()
    loaded = acceptable(table.to_pandas(use_threads=many_symbols), session)
    if loaded:
        path = f"{out}/parquet/{session}.parquet"
        parquet.write_table(table, path, compression="zstd", use_dictionary=["symbol"], store_schema=False)
    deliveries.append({"name": name, "sha256": digest, "rows": table.num_rows, "loaded": loaded})

with open(f"{out}/manifest.json", "w") as manifest:
    json.dump(deliveries, manifest)
