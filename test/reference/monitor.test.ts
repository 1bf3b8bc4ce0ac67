import fs from "node:fs";
import { expect, test } from "vitest";
import { vendorSnippet } from "../support/docs.ts";
import { project } from "../support/project.ts";
import { reference } from "../support/reference.ts";

const FOLDERS = { vendors: ["aapl", "ko", "msft", "nvda"], "more-vendors": ["amzn", "orcl"] };

const features = {
  ...Object.fromEntries([1, 5, 20, 60].map((length) => [`ret_${length}`, { return: length }])),
  mom: { return: 252, skip: 21 },
  vol_20: { volatility: 20 },
  vol_60: { volatility: 60 },
  beta: { beta: 60 },
  traded: { dollarVolume: 20 },
  traded_60: { dollarVolume: 60 },
  price: { sql: "close" },
  shares: { sql: "volume" },
  size: { sql: "ln(close * volume)" },
  swing: { sql: "abs(ret_1)" },
  squared: { sql: "ret_1 * ret_1" },
  reach: { sql: "(high - low) / close" },
  gap: { sql: "open / lag(close) over w - 1" },
  trend: { sql: "close / avg(close) over (w rows 19 preceding) - 1" },
  busy: { sql: "volume / avg(volume) over (w rows 19 preceding)" },
  ranked: { rank: "ret_5" },
};

test("twenty features of six stocks drift once in 26 years, in March 2020", async () => {
  const symbols = Object.values(FOLDERS).flatMap((names) => names.map((name) => name.toUpperCase()));
  const source = { type: "files", path: "{symbol}.csv" };
  // The prices are adjusted, and so have no splits. They are called raw so that features may read them.
  const bars = {
    ...vendorSnippet("stooq_daily"),
    source,
    symbols,
    start: "2000-01-03",
    end: "2025-12-31",
    prices: "raw",
  };
  const panel = { kind: "research", from: "bars", features, labels: { fwd: { horizon: 5 } } };
  const lake = project({ datasets: { bars, panel, watch: { kind: "monitor", from: "panel" } } });
  for (const [folder, names] of Object.entries(FOLDERS)) {
    for (const name of names)
      lake.write(`${name.toUpperCase()}.csv`, fs.readFileSync(reference(`${folder}/stooq/${name}_us_d.csv`), "utf8"));
  }
  const { problems } = (await lake.run()).watch;
  expect(problems.map(({ message }) => message)).toEqual([expect.stringMatching(/^from about 2020-0[23].*squared/)]);
}, 900_000);
