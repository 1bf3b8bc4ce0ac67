"""A trainer for barlake. Its last argument is a folder with the rows, into which it writes the model."""

import json
import sys
from pathlib import Path

import pandas as pd
import xgboost

folder = Path(sys.argv[-1])
request = json.loads((folder / "request.json").read_text())
rows = pd.read_parquet(folder / "train.parquet")

train = xgboost.DMatrix(rows[request["features"]], label=rows[request["label"]])
booster = xgboost.train({"max_depth": 4, "eta": 0.05}, train, num_boost_round=100)
booster.save_model(folder / "model.json")

sample = xgboost.DMatrix(pd.read_parquet(folder / "sample.parquet"))
(folder / "scores.json").write_text(json.dumps(booster.predict(sample).tolist()))
