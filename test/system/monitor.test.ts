import { expect, it } from "vitest";
import { runPython } from "../support/tools.ts";
import { FEATURES, monitored } from "../unit/derived/monitored.ts";

/** Prints every row of the monitor, from the panel's files alone. */
const ORACLE = `
import glob, json, sys
import numpy as np, pandas as pd
from scipy.stats import entropy, spearmanr

lake, features, reference, window = sys.argv[1], sys.argv[2].split(), int(sys.argv[3]), int(sys.argv[4])
panel = pd.concat(map(pd.read_parquet, glob.glob(lake + "/lago/panel/*/*.parquet")))
panel = panel[panel.in_universe].assign(session=lambda p: p.session.astype(str))
ends = panel.groupby("session").ts_event.max()
days, out = list(ends.index), {}
for name in features:
    values = panel.groupby("session")[name]
    held = values.count()
    first = next(i for i in range(len(days)) if held.iloc[i] > 0 and held.iloc[i] >= 0.8 * held.iloc[i : i + reference].max())
    pooled = panel[panel.session.isin(days[first : first + reference])][name].dropna()
    edges = [-np.inf, *np.unique(np.quantile(pooled, np.arange(1, 10) / 10, method="inverted_cdf")), np.inf]
    shares = lambda x: pd.cut(x, edges).value_counts(normalize=True, sort=False).clip(lower=1e-4).to_numpy()
    ics = [
        (days.index(ends[ends > at.fwd_end.min()].index[0]), spearmanr(at[name], at.fwd).statistic)
        for _, at in panel.dropna(subset=[name, "fwd"]).groupby("ts_event")
        if len(at) >= 3 and at[name].nunique() > 1
    ]
    for i, (day, x) in enumerate(values):
        out[f"{day} {name} coverage"], out[f"{day} {name} nulls"] = x.notna().mean(), int(x.isna().sum())
        if i >= first + reference and x.count() > 0:
            p, q = shares(x.dropna()), shares(pooled)
            # PSI is the divergence both ways. entropy() scales shares to a sum of 1, which the last term undoes.
            P, Q = p.sum(), q.sum()
            out[f"{day} {name} psi"] = P * entropy(p, q) + Q * entropy(q, p) + (P - Q) * np.log(P / Q)
        recent = [ic for matured, ic in ics if i - window < matured <= i]
        if recent:
            out[f"{day} {name} ic"] = np.mean(recent)
print(json.dumps(out))`;

const features = { ...FEATURES, gappy: { sql: "if(volume % 5 = 0, null, round(close / 20))" } };

it.each([
  ["daily", { to: "2025-05-30" }, 20],
  ["intraday", { to: "2025-02-07", minutes: 130 }, 5],
])("a monitor of a %s panel gives the PSI and IC of pandas and scipy", async (_, grid, reference) => {
  const universe = Array.from({ length: 17 }, (_, i) => `S${i},${i < 14 ? "2025-01-02" : "2025-01-28"},`);
  const lake = monitored({ ...grid, symbols: 20, features, universe, monitor: { window: 12 } });
  await lake.night(lake.days.length - 1);
  const rows = await lake.rows("watch");
  const args = [lake.lake, Object.keys(features).join(" "), String(reference), "12"];
  const expected = JSON.parse(runPython(ORACLE, { args }));
  expect(Object.keys(expected).filter((key) => /psi|ic$/.test(key)).length).toBeGreaterThan(200);
  expect(
    Object.fromEntries(rows.map(({ session, feature, metric, value }) => [`${session} ${feature} ${metric}`, value])),
  ).toEqual(Object.fromEntries(Object.entries(expected).map(([key, value]) => [key, expect.closeTo(value, 10)])));
});
