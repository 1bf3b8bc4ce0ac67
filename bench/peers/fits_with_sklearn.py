"""Walk-forward ridge as a researcher would write it: rank once, then fit and score each fold."""

import sys

import numpy as np
import pandas as pd
from sklearn.linear_model import Ridge

folder, out, min_sessions, retrain = sys.argv[1], sys.argv[2], int(sys.argv[3]), int(sys.argv[4])
panel = pd.read_parquet(folder)
features = [name for name in panel if name.startswith(("ret_", "vol_", "traded_"))]
panel = panel[panel.in_universe & panel[features].notna().any(axis=1)]

by_time = panel.groupby("ts_available")[features]
ranks = ((by_time.rank() - 0.5) / by_time.transform("count") - 0.5).fillna(0).to_numpy()
labels, ends = panel.fwd_5.to_numpy(), panel.fwd_5_end.dt.tz_localize(None).to_numpy()
available = panel.ts_available.dt.tz_localize(None).to_numpy()
labelled = ~np.isnan(labels)
cutoffs = np.unique(ends[labelled])[min_sessions - 1 :: retrain]

scores = np.full(len(panel), np.nan)
for cutoff, following in zip(cutoffs, [*cutoffs[1:], available.max()]):
    train = labelled & (ends <= cutoff)
    test = (available > cutoff) & (available <= following)
    scores[test] = Ridge(alpha=1).fit(ranks[train], labels[train]).predict(ranks[test])

result = panel[["security_id", "symbol", "session", "ts_available"]].assign(score=scores)
result.dropna(subset="score").to_parquet(out, compression="zstd", index=False)
