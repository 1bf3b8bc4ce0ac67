/** Writes three vendors' files to ./vendor. With --late, it also writes the split that was announced late. */

import fs from "node:fs";
import { dirname, join } from "node:path";
import { fileURLToPath } from "node:url";
import { csv, OHLCV, splitAdjusted, stock, weekdays } from "./market.mjs";

function write(name, rows, columns) {
  const file = join(dirname(fileURLToPath(import.meta.url)), "vendor", name);
  fs.mkdirSync(dirname(file), { recursive: true });
  fs.writeFileSync(file, csv(rows, columns));
}

const dates = weekdays("2025-01-02", "2025-06-30");
const market = {
  ACME: stock("ACME", dates, { "2025-03-10": 4 }),
  BOLT: stock("BOLT", dates),
  CRUX: stock("CRUX", dates, { "2025-05-12": 2 }),
};
const all = Object.values(market).flat();
const is = (bar, symbol, date) => bar.symbol === symbol && bar.date === date;

for (const [symbol, bars] of Object.entries(market)) {
  // The most trusted vendor lacks one bar, and has the day's high for the close of another.
  const flawed = bars
    .filter((bar) => !is(bar, "ACME", "2025-02-12"))
    .map((bar) => (is(bar, "BOLT", "2025-04-15") ? { ...bar, close: bar.high } : bar));
  write(`alpha/${symbol}.csv`, flawed, OHLCV);
  write(`beta/${symbol.toLowerCase()}.us.csv`, splitAdjusted(bars), OHLCV);
}
write("gamma/prices.csv", all, ["symbol", ...OHLCV]);

const actions = all.filter(({ split, dividend }) => split !== 1 || dividend > 0);
const late = (bar) => is(bar, "CRUX", "2025-05-12");
const columns = ["symbol", "date", "split", "dividend"];
write(
  "actions/history.csv",
  actions.filter((bar) => !late(bar)),
  columns,
);
if (process.argv.includes("--late")) write("actions/late.csv", actions.filter(late), columns);
