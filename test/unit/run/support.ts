import { sessions } from "../../support/bars.ts";
import { cliOf } from "../../support/cli.ts";
import { dailyDataset, project } from "../../support/project.ts";

export const DAYS = sessions("2025-06-02", "2025-06-06");

/** A daily history with one price a day. */
export function history(closes, days = DAYS) {
  const rows = closes.map((close, i) => `${days[i]},${close},${close},${close},${close},1000\n`);
  return `date,open,high,low,close,volume\n${rows.join("")}`;
}

export const actions = (...rows) => `symbol,ex_date,type,value\n${rows.map((row) => `${row}\n`).join("")}`;

/** Bars that name their actions, and feed `adjusted`. They are listed before what they read. */
export function market(more = {}) {
  const lake = project({
    datasets: {
      adjusted: { kind: "adjusted", from: "bars", actions: "events" },
      bars: dailyDataset({ path: "bars/{symbol}.csv", start: DAYS[0], end: DAYS[4], prices: "raw", actions: "events" }),
      events: { kind: "actions", prices: "raw", source: { type: "files", path: "events.csv" } },
      ...more,
    },
  });
  const closes = async (dataset) => (await lake.rows(dataset)).map(({ close }) => close);
  return { ...lake, cli: cliOf(lake), closes };
}

export const rulesOf = ({ problems }) => problems.map(({ rule }) => rule);
