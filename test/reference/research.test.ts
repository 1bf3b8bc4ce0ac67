import { expect, test } from "vitest";
import { vendorSnippet } from "../support/docs.ts";
import { project } from "../support/project.ts";
import { reference } from "../support/reference.ts";

const files = (kind, path, keys) => ({ kind, source: { type: "files", path }, ...keys });

const MASTER = files("securities", "lean/map_files/{symbol}.csv", {
  header: ["valid_to", "symbol", "exchange"],
  rename: { upperCase: true },
});
const SPLITS = files("actions", "fmp/splits_AAPL.json", { prices: "raw" });

function lean(symbols, start, end) {
  const spelt = Object.fromEntries(symbols.map((symbol) => [symbol, symbol.toLowerCase()]));
  return { ...vendorSnippet("lean_daily"), symbols: spelt, start, end, prices: "raw" };
}

/** Gives a way to find the panel's row of a symbol and session. `jumps` are the sessions of actions that it is not told of. */
async function build(others, keys, jumps = []) {
  const panel = { kind: "research", from: "bars", features: { ret: { return: 1 } }, ...keys };
  const lake = project({ inbox: reference("vendors"), datasets: { ...others, panel } });
  const { problems } = (await lake.run()).panel;
  expect(problems).toMatchObject(
    jumps.map((session) => ({ rule: "jump-without-split", severity: "warning", session })),
  );
  const rows = await lake.rows("panel");
  const find = (symbol, session) => rows.find((row) => row.symbol === symbol && row.session === session);
  return Object.assign(find, { rows });
}

test("GOOG and GOOGL are the right two series across 2014-04-03", async () => {
  const bars = lean(["GOOG", "GOOGL", "GOOCV"], "2014-03-03", "2014-04-30");
  const features = { close: { sql: "close" }, before: { sql: "lag(close) over w" }, ret: { return: 1 } };
  // Holders got a share of the new class, and no action says so.
  const row = await build({ bars, master: MASTER }, { securities: "master", features }, ["2014-04-03"]);
  expect(row("GOOGL", "2014-04-03")).toMatchObject({
    security_id: row("GOOG", "2014-04-02").security_id,
    before: null,
    ret: null,
  });
  expect(row("GOOG", "2014-04-03")).toMatchObject({
    security_id: row("GOOCV", "2014-04-02").security_id,
    close: expect.closeTo(569.74, 6),
    ret: expect.closeTo(0, 1),
  });
});

test("AAA is two securities, and the first stays in the past", async () => {
  const bars = lean(["AAA"], "2007-01-03", "2020-12-31");
  const row = await build({ bars, master: MASTER }, { securities: "master", labels: { fwd: { horizon: 1 } } }, [
    "2007-05-15",
  ]);
  const [last, first] = [row("AAA", "2007-05-18"), row("AAA", "2020-09-09")];
  expect(last.security_id).not.toBe(first.security_id);
  expect([last.fwd, first.ret]).toEqual([null, null]);
  const between = row.rows.filter(({ session }) => session > last.session && session < first.session);
  expect(between.filter(({ symbol }) => symbol === "AAA")).toEqual([]);
});

test("Apple's net income for fiscal 2009 is restated only once the restatement is known", async () => {
  const filings = files("fundamentals", "sec/companyfacts_*_{symbol}.json", { fields: ["NetIncomeLoss"] });
  const features = { income: { fundamental: "NetIncomeLoss" } };
  const bars = lean(["AAPL"], "2009-10-01", "2010-06-30");
  const row = await build({ bars, filings }, { fundamentals: "filings", features });
  const days = ["2009-10-27", "2009-10-28", "2010-01-25", "2010-01-26", "2010-06-30"];
  expect(days.map((day) => row("AAPL", day).income)).toEqual([null, 5704e6, 5704e6, 8235e6, 8235e6]);
  expect(row("AAPL", "2010-01-25").income_age).toBe(90);
});

test.each([
  ["Lean's raw", lean(["AAPL"], "2014-05-01", "2014-06-30")],
  ["Nasdaq.com's split-adjusted", { ...vendorSnippet("nasdaq_daily"), symbols: ["AAPL"], start: "2014-05-01" }],
])("AAPL's return on 2014-06-09 is small, and its level as it traded, from %s bars", async (_, bars) => {
  const features = { ret: { return: 1 }, close: { sql: "close" } };
  const row = await build({ bars, splits: SPLITS }, { actions: "splits", features, labels: { fwd: { horizon: 5 } } });
  expect(row("AAPL", "2014-06-09").ret).toBeCloseTo((93.7 * 7) / 645.57 - 1, 3);
  expect(row("AAPL", "2014-06-06").close).toBeCloseTo(645.57, 0);
  expect(Math.abs(row("AAPL", "2014-06-04").fwd)).toBeLessThan(0.05);
});

test("the S&P 500 has its 500 members, whoever has bars", async () => {
  const members = files("universe", "index-membership/sp500_ticker_start_end.csv", { exclusiveEnd: true });
  const row = await build(
    { bars: lean(["AAPL", "AAA"], "2021-01-04", "2021-01-29"), members },
    { universe: "members", missingMembers: 1 },
  );
  const inIt = row.rows.filter(({ session, in_universe }) => session === "2021-01-15" && in_universe);
  expect(Math.abs(inIt.length - 505)).toBeLessThan(5);
  expect([row("MSFT", "2021-01-15").ret, row("AAA", "2021-01-15").in_universe]).toEqual([null, false]);
});
