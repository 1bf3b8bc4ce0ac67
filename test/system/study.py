"""A cross-sectional study from the vendor's files, in pandas alone. Compares it with the panel that it is given."""

import sys

import numpy as np
import pandas as pd
from pyarrow import parquet

vendor, exported = sys.argv[1:]


def read(name, *dates):
    return pd.read_csv(f"{vendor}/{name}.csv", parse_dates=list(dates), dtype={"security_id": str})


master = read("master", "valid_from", "valid_to").fillna({"valid_to": pd.Timestamp("2100-01-01")})


def by_security(rows, date):
    joined = rows.merge(master, on="symbol")
    return joined[joined[date].between(joined.valid_from, joined.valid_to)]


bars = by_security(read("bars", "date"), "date")
actions = by_security(read("actions", "ex_date"), "ex_date")
filings = by_security(read("fundamentals", "period_end", "filed_at"), "filed_at")
close, opens, sector = (bars.pivot(index="date", columns="security_id", values=name) for name in ["close", "open", "sector"])


def of_type(kind, default):
    own = actions[actions.type == kind].pivot(index="ex_date", columns="security_id", values="value")
    return own.reindex_like(close).fillna(default)


shares = of_type("split", 1).cumprod()
holding = shares / (1 - of_type("dividend", 0) / close.shift()).fillna(1).cumprod()
momentum = (close * holding).shift(5) / (close * holding).shift(60) - 1

# A share that has stopped trading is worth what its holder got, or else its last close.
last = close.apply(lambda prices: prices.last_valid_index())
payoff = close.ffill().iloc[-1]
payoff.update(actions[actions.type == "delisting"].set_index("security_id").value)
worth = opens * holding
for security in close:
    worth.loc[worth.index > last[security], security] = payoff[security] * holding.loc[last[security], security]
label = worth.shift(-11) / (opens * holding).shift(-1) - 1


def figures(security, day):
    known = filings[(filings.security_id == security) & (filings.filed_at < day)].sort_values("filed_at")
    split = shares.loc[day, security] / shares[security].asof(known.filed_at).fillna(1).to_numpy()
    eps = known.assign(value=known.value / split)[known.field == "eps"].groupby("period_end").value.last()
    count = known.assign(value=known.value * split)[known.field == "shares"].groupby("period_end").value.last()
    if eps.empty:
        return np.nan, np.nan
    # Earnings are filed as year to date.
    end = eps.index.max()
    year, before = pd.Timestamp(end.year - 1, 12, 31), end - pd.DateOffset(years=1)
    return eps[end] + (0 if end.month == 12 else eps.get(year, np.nan) - eps.get(before, np.nan)), count.iloc[-1]


study = pd.concat({"close": close.stack(), "sector": sector.stack(), "momentum": momentum.stack(), "fwd": label.stack()}, axis=1)
study = study.dropna(subset="close")
study[["eps", "count"]] = [figures(security, day) for day, security in study.index]
study["size"] = study.close * study["count"]
study["value"] = study.eps * study["count"] / study["size"]
for name in ["momentum", "value"]:
    study[f"{name}_rank"] = study.groupby(["date", "sector"])[name].rank(pct=True)
study["excess"] = study.fwd - study.groupby("date").fwd.transform("mean")

panel = parquet.read_table(exported).to_pandas()
panel = panel.assign(date=pd.to_datetime(panel.session)).set_index(["date", "security_id"]).sort_index()
study = study.sort_index()
assert list(panel.index) == list(study.index)
for name in ["momentum", "size", "value", "momentum_rank", "value_rank", "fwd", "excess"]:
    np.testing.assert_allclose(panel[name], study[name], rtol=1e-10, atol=1e-13, err_msg=name)
    assert study[name].count() > len(study) / 2, name
print(len(study))
