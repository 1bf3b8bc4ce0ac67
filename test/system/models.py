"""Scores a panel as models.test.ts configures it, and prints [symbol, session, score] for each row."""

import json
import sys
from pathlib import Path

import pandas as pd

trainer, lake = sys.argv[1], Path(sys.argv[2])
FEATURES = ["ret", "mom", "vol", "up"]
panel = pd.read_parquet(lake / "lago/panel").query("in_universe").sort_values(["session", "symbol"])
panel[FEATURES] = panel[FEATURES].astype(float)
by_date = panel.groupby("session")[FEATURES]
ranks = ((by_date.rank() - 0.5) / by_date.transform("count") - 0.5).fillna(0)
known = panel[FEATURES].notna().any(axis=1)
days = sorted(panel.session.unique())

panel["score"] = float("nan")
fits = pd.read_parquet(lake / "lago/ranker")
for last, fit in zip(range(30, len(days) - 4, 20), fits.itertuples(), strict=True):
    train = known & panel.fwd.notna() & panel.session.between(days[max(0, last - 49)], days[last])
    scored = known & (panel.ts_available > panel.fwd_end[train].max() + pd.Timedelta("3D"))
    if trainer == "ridge":
        from sklearn.linear_model import Ridge

        scores = Ridge(alpha=2.5).fit(ranks[train], panel.fwd[train]).predict(ranks[scored])
    else:
        import xgboost

        artifact = json.loads((lake / "modelos/ranker" / f"{fit.model}.json").read_text())
        booster = xgboost.Booster(model_file=bytearray(artifact["xgboost"], "utf8"))
        scores = booster.predict(xgboost.DMatrix(panel.loc[scored, FEATURES]))
    panel.loc[scored, "score"] = scores.astype(float)

rows = panel.dropna(subset="score")
print(json.dumps([[row.symbol, str(row.session), row.score] for row in rows.itertuples()]))
