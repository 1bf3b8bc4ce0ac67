"""A trainer for barlake. Its last argument is a folder with the rows, into which it writes the model."""

import json
import sys
from pathlib import Path

import xgboost
from pyarrow import parquet

folder = Path(sys.argv[-1])
request = json.loads((folder / "request.json").read_text())
# pandas.read_parquet hands pyarrow an open file, after which Python now and then hangs as it exits.
rows = parquet.read_table(folder / "train.parquet").to_pandas()

train = xgboost.DMatrix(rows[request["features"]], label=rows[request["label"]])
booster = xgboost.train({"max_depth": 4, "eta": 0.05}, train, num_boost_round=100)
booster.save_model(folder / "model.json")

sample = xgboost.DMatrix(parquet.read_table(folder / "sample.parquet").to_pandas())
(folder / "scores.json").write_text(json.dumps(booster.predict(sample).tolist()))
