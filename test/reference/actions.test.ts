/** Real actions raise no false alarm, and the faults that real files have are found. */

import fs from "node:fs";
import { expect, test } from "vitest";
import { groupBy } from "../../shared/base/collections.ts";
import { vendorSnippet } from "../support/docs.ts";
import { project } from "../support/project.ts";
import { reference } from "../support/reference.ts";
import { actionsCsv, actionsDataset, barsCsv, barsDataset, lean, realHistories } from "./histories.ts";
import { CALENDARS } from "./support.ts";

const told = ({ problems }) => problems.map(({ session, symbol, rule }) => `${session} ${symbol} ${rule}`);

/** The furthest that the adjusted closes are from the vendor's, once both agree on the last. */
function worstError(rows, bars) {
  expect(rows.map(({ session }) => session)).toEqual(bars.map(({ day }) => day));
  const scale = rows.at(-1).close / bars.at(-1).adjusted;
  return Math.max(...rows.map(({ close }, i) => Math.abs(close / scale / bars[i].adjusted - 1)));
}

test.each(Object.entries(realHistories()))("%s gives every vendor's adjusted closes", async (dividends, histories) => {
  const adj = { kind: "adjusted", from: "bars", actions: "acts", dividends };
  const bars = barsDataset("bars.csv", { actions: "acts" });
  const lake = project({ datasets: { bars, acts: actionsDataset("actions.csv"), adj } });
  const { V, ...others } = histories;
  lake.write("bars.csv", barsCsv(others));
  lake.write("actions.csv", actionsCsv(others));
  expect(told((await lake.run()).adj)).toEqual([]);
  const rows = groupBy(await lake.rows("adj"), ({ symbol }) => symbol);
  // Alpha Vantage gives four decimals of prices down to 0.8.
  for (const [symbol, own] of Object.entries(others))
    expect(worstError(rows.get(symbol), own.bars), symbol).toBeLessThan(3e-4);
});

test("Visa's fifth dividend of 2012 is applied only where Alpha Vantage's own adjusted close comes with it", async () => {
  const { V } = realHistories()["ex-close"];
  const path = "daily_adjusted_{symbol}.csv";
  const adjusted = (actions) => ({ kind: "adjusted", from: "bars", actions, dividends: "ex-close" });
  const lake = project({
    datasets: {
      bars: barsDataset(path, { start: "2008-03-19", end: "2020-09-01", actions: "acts" }),
      acts: actionsDataset(path),
      list: actionsDataset("list.csv"),
      adj: adjusted("acts"),
      listed: adjusted("list"),
    },
  });
  lake.write("daily_adjusted_V.csv", fs.readFileSync(reference("more-vendors/alphavantage/daily_adjusted_V.csv")));
  lake.write("list.csv", actionsCsv({ V }));
  const { acts, adj, listed } = await lake.run();
  const repeat = { session: "2012-08-23", rule: "repeated-action" };
  expect(acts.problems).toEqual([]);
  expect(adj).toMatchObject({ attention: false, problems: [{ ...repeat, severity: "warning" }] });
  expect(listed.problems).toMatchObject([{ ...repeat, severity: "error" }]);
  expect(worstError(await lake.rows("adj"), V.bars)).toBeLessThan(1e-5);
});

test("Lean's map files carry one factor through UW, WMI and WM, and leave the earlier WM alone", async () => {
  const waste = lean("more-vendors", "wm", ["uw"], ["wmi"], ["wm", "2009-08-05"]);
  const tickerOn = (day) => (day <= "1998-07-16" ? "UW" : day <= "2009-08-04" ? "WMI" : "WM");
  const lake = project();
  const actions = waste.actions.map((action) => ({ ...action, symbol: tickerOn(action.day) }));
  lake.write("actions.csv", actionsCsv({ WM: { actions } }));
  const inFolder = (path) => ({ type: "files", path });
  const datasets = {
    bars: { ...vendorSnippet("lean_daily"), symbols: ["UW", "WMI", "WM"], start: "1998-01-02", end: "2021-03-31" },
    master: { kind: "securities", header: ["valid_to", "symbol", "exchange"], rename: { upperCase: true } },
    acts: actionsDataset("actions.csv"),
    adj: { kind: "adjusted", from: "bars", actions: "acts", securities: "master" },
  };
  datasets.master.source = inFolder("lean/map_files/{symbol}.csv");
  lake.configure({ datasets });
  for (const path of ["daily/uw", "daily/wmi", "daily/wm", "map_files/wm"])
    lake.write(`lean/${path}.csv`, fs.readFileSync(reference(`more-vendors/lean/${path}.csv`)));
  // The earlier WM's splits are not among the actions.
  const found = told((await lake.run()).adj).filter((line) => !/^200[1-8].* WM jump/.test(line));
  expect(found).toEqual(["null WM unlisted-bars"]);
  const rows = groupBy(await lake.rows("adj"), (row) => row.security_id);
  const own = rows.get("wm").sort((a, b) => a.session.localeCompare(b.session));
  expect(worstError(own, waste.bars)).toBeLessThan(3e-4);
  expect(new Set(rows.get(null).map((row) => `${row.symbol} ${row.price_factor}`))).toEqual(new Set(["WM 1"]));
});

/** Yahoo's files: the folder, the calendar, and what is found. A twin that ends in `-fixed` is the repaired one. */
const YAHOO = {
  "1398-HK-1d-bad-div-fixed": ["vendors", "XHKG"],
  "4063-T-1d-bad-div-fixed": ["vendors", "XTKS"],
  "4063-T-1d-bad-div": ["vendors", "XTKS", "2023-03-30 unexplained-action"],
  "4063-T-1d-bad-stock-split-fixed": ["vendors", "XTKS"],
  "4063-T-1d-bad-stock-split": ["vendors", "XTKS", "2023-03-29 split-like-jump"],
  "8TRA-DE-1d-missing-div-adjust-fixed": ["vendors", "XETR"],
  "CNE-L-1d-bad-stock-split-fixed": ["vendors", "XLON"],
  "CNE-L-1d-bad-stock-split": ["vendors", "XLON", ...["09", "10", "16"].map((day) => `2023-05-${day} split-like-jump`)],
  "TEP-PA-1d-bad-div-fixed": ["more-vendors", "XPAR"],
  "TEP-PA-1d-bad-div": ["more-vendors", "XPAR", "2023-04-20 repeated-action"],
  "SCR-TO-1d-bad-div-fixed": ["more-vendors", "XTSE"],
  "SCR-TO-1d-bad-div": [
    "more-vendors",
    "XTSE",
    ...["03-14", "06-14", "09-14"].map((day) => `2023-${day} unexplained-action`),
  ],
};

test.each(Object.entries(YAHOO))("Yahoo's %s", async (name, [folder, calendar, ...expected]) => {
  const acts = actionsDataset(`yahoo/${name}.csv`, { prices: "split-adjusted", symbols: ["A"] });
  const bars = { ...acts, kind: "bars", interval: "1d", calendar, start: "2022-01-03", end: "2024-11-15" };
  const adj = { kind: "adjusted", from: "bars", actions: "acts" };
  const lake = project({ inbox: reference(folder), calendars: CALENDARS, datasets: { bars, acts, adj } });
  const outcomes = await lake.run();
  const found = [
    ...outcomes.bars.problems.filter(({ rule }) => rule === "split-like-jump"),
    ...outcomes.adj.problems.filter(({ severity }) => severity === "error"),
  ];
  expect(found.map(({ session, rule }) => `${session} ${rule}`)).toEqual(expected);
});
