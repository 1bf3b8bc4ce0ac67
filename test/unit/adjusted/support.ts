import { join } from "node:path";
import { partitionLog } from "../../../shared/dataset/logs.ts";
import { readHead } from "../../../shared/store/commit.ts";
import { revisionKey } from "../../../shared/store/keys.ts";
import { WHOLE } from "../../../shared/table/partitioning.ts";
import { csv, hoursOf, iso, LAYOUT, sessions } from "../../support/bars.ts";
import { dailyDataset, parquetRows, project } from "../../support/project.ts";

/** Ten sessions over the turn of a month, with the holiday of 07-04 among them. */
export const DAYS = sessions("2025-06-24", "2025-07-08");

/** Bars with the given closes, from the first of `days` on. A null leaves its session out. */
export function barsOf(symbol, closes, days = DAYS) {
  return closes.flatMap((close, i) => {
    const ts = iso(hoursOf(days[i]).open);
    const bar = { symbol, ts, open: close, high: close * 1.25, low: close * 0.75, close, volume: 1000 };
    return close === null ? [] : [{ ...bar, session: days[i] }];
  });
}

export const actionsDataset = (path, keys = {}) => ({
  kind: "actions",
  prices: "raw",
  source: { type: "files", path },
  ...keys,
});

/** From lines of `symbol date type value`. */
export const actionsCsv = (lines) => `${["symbol ex_date type value", ...lines].join("\n").replaceAll(" ", ",")}\n`;

export const vendorDataset = (path, keys = {}) =>
  dailyDataset({ start: DAYS[0], end: DAYS.at(-1), path, prices: "raw", ...keys });

/** `bars` and `acts`, with `adj` made from them. `bars`, `acts` and `others` add keys; the rest go to `adj`. */
export function adjustedProject(closes, lines, { bars = {}, acts = {}, others = {}, ...keys } = {}) {
  const lake = project({
    datasets: {
      bars: vendorDataset("bars/{symbol}.csv", { actions: "acts", ...bars }),
      acts: actionsDataset("actions.csv", acts),
      adj: { kind: "adjusted", from: "bars", actions: "acts", ...keys },
      ...others,
    },
  });
  const deliver = (symbol, own) => lake.write(`bars/${symbol}.csv`, csv(barsOf(symbol, own), LAYOUT.daily));
  const announce = (own) => lake.write("actions.csv", actionsCsv(own));
  for (const [symbol, own] of Object.entries(closes)) deliver(symbol, own);
  announce(lines);
  lake.setClock("2025-08-01T12:00:00Z");
  const column = async (symbol, name = "price_factor") =>
    (await lake.rows("adj")).filter((row) => row.symbol === symbol).map((row) => Number(row[name].toPrecision(12)));
  return { ...lake, deliver, announce, column };
}

export const told = ({ problems }) => problems.map(({ symbol, rule, severity }) => `${severity} ${rule} ${symbol}`);

/** The hidden helper's rows, as `id date type value`. */
export async function judgedRows(lake) {
  const { body } = await lake.withLake(({ ports }) => readHead(ports, partitionLog("adj.judged"), WHOLE));
  const rows = body.file ? await parquetRows(join(lake.lake, revisionKey("adj.judged", WHOLE, body.file.sha256))) : [];
  return rows.map(({ dated, last_bar, proceeds, ...row }) => Object.values(row).map(String).join(" "));
}
