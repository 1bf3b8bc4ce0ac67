"""What `barlake evaluate` should say of a feature of a panel, by pandas and scipy."""

import json
import sys

import numpy as np
import pandas as pd
from scipy import stats

folder, column, label, horizon = sys.argv[1:4] + [int(sys.argv[4])]
panel = pd.read_parquet(folder).sort_values(["security_id", "ts_event"])
scored = panel[panel.in_universe & panel[column].notna()].copy()


def estimate(rows, target=label):
    ics = []
    for _, own in rows.dropna(subset=[target]).groupby("ts_event"):
        if len(own) >= 3 and own[column].nunique() > 1:
            ics.append(stats.spearmanr(own[column], own[target]).statistic)
    n = len(ics)
    waves = int(min(max(6, 0.4 * n ** (2 / 3)), n / (2 * horizon), 60))
    cosines = np.sqrt(2 / n) * np.cos(np.pi * np.outer(np.arange(1, waves + 1), np.arange(n) + 0.5) / n)
    error = np.sqrt(np.mean((cosines @ ics) ** 2) / n) * stats.t.ppf(0.975, waves) / 2 if waves else None
    return {"mean": np.mean(ics), "stderr": error, "dates": n}


def later(lag):
    wide = panel.pivot(index="ts_event", columns="security_id", values=label).shift(-lag)
    return estimate(scored.join(wide.stack().rename("later"), on=["ts_event", "security_id"]), "later")


def turnover(is_in):
    sets = [set(own.security_id[is_in[own.index]]) for _, own in scored.groupby("ts_event")]
    shares = [len(now - before) / len(now) for before, now in zip(sets, sets[1:]) if now]
    return np.mean(shares)


at = scored.groupby("ts_event")
scored["q"] = 1 + (5 * (2 * at[column].rank() - 1)) // (2 * at[column].transform("size"))
scored["excess"] = scored[label] - at[label].transform("mean")
means = scored.groupby(["q", "ts_event"])[[label, "excess"]].mean().groupby("q").mean()
closed = scored[scored[f"{label}_end"] < panel.ts_event.max()]
json.dump(
    {
        "rows": len(scored),
        "missingLabels": closed[label].isna().mean(),
        "ic": estimate(scored),
        "decay": [{"lag": lag, **later(lag)} for lag in [0, 1, 2, 5, 10, 21]],
        "byYear": [{"year": int(year), **estimate(own)} for year, own in scored.groupby(scored.ts_event.dt.year)],
        "byGroup": [{"group": group, **estimate(own)} for group, own in scored.groupby("sector")],
        "turnover": turnover(scored.q == scored.groupby("ts_event").q.transform("max")),
        "quantiles": [
            {"quantile": q, "mean": means[label][q], "excess": means.excess[q], "turnover": turnover(scored.q == q)}
            for q in range(1, 6)
        ],
    },
    sys.stdout,
)
