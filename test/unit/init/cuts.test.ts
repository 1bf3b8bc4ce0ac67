import { expect, test } from "vitest";
import { compilePattern } from "../../../shared/dataset/pattern.ts";
import { csv, intraday, iso, LAYOUT } from "../../support/bars.ts";
import { DATES, HOUR, history, init, symbolsOf } from "./support.ts";

test("files of a session whose times of day pass midnight get {session}", async () => {
  const days = ["2025-06-24", "2025-06-25"].map((date) => {
    const close = Date.parse(`${date}T21:00Z`);
    return intraday("ESU5", date, { hours: { open: close - 23 * HOUR, close } });
  });
  const inChicago = (bar) => ({ ...bar, ts: iso(Date.parse(bar.ts) - 5 * HOUR).slice(11, 19) });
  const files = Object.fromEntries(days.map((bars) => [`ESU5_${bars[0].session}.csv`, csv(bars.map(inChicago))]));
  const { settings, load } = await init(files, ["--timezone", "America/Chicago"]);
  expect(settings).toMatchObject({ calendar: "CME_EQUITY", source: { path: "{symbol}_{session}.csv" } });
  expect(await load()).toEqual(days.flat());
});

test.each([
  ["one symbol", ["AAA"], ["AAA"]],
  ["symbols that come in another order", ["AAA", "BBB", "CCC"], ["CCC", "AAA", "BBB"]],
])("the mornings and afternoons of %s are measured together", async (_, early, late) => {
  const half = (date, symbols, from, to) =>
    csv(
      symbols.flatMap((symbol) => intraday(symbol, date, { minutes: 1 }).slice(from, to)),
      LAYOUT.intradayMany,
    );
  // Either half alone has more bars than a calendar is judged on.
  const files = DATES.flatMap((date) => [
    [`${date}_am.csv`, half(date, early, 0, 195)],
    [`${date}_pm.csv`, half(date, late, 195, 390)],
  ]);
  const { settings, stdout } = await init(Object.fromEntries(files), ["--timezone", "America/New_York"]);
  expect(settings.calendar).toBe("XNYS");
  expect(settings).not.toHaveProperty("missingBars");
  expect(stdout).not.toContain("poor fit");
});

test("a Hive dataset's folders give the symbol, and its later months load", async () => {
  const month = (mm) =>
    history(
      "X",
      DATES.filter((date) => date.startsWith(`2025-${mm}`)),
    );
  const { settings, load } = await init({ "symbol=ACME/year=2025/month=06/data.csv": month("06") });
  expect(settings.source.path).toBe("symbol={symbol}/year=*/month=*/data.csv");
  expect(symbolsOf(await load())).toEqual(["ACME"]);
});

test.each([
  ["ACME_20250712_153000.csv", "ACME_20250801_091507.csv", DATES],
  ["ACME 2025-07-12 15.30.csv", "ACME 2025-08-01 09.15.csv", DATES],
  ["ACME_2025-06-16T16-05-00.csv", "ACME_2025-06-17T16-07-31.csv", DATES.slice(0, 1)],
])("the time of day in %s does not keep out %s", async (name, later, dates) => {
  const { settings } = await init({ [name]: history("ACME", dates) });
  expect(compilePattern([settings.source.path]).match(later)?.symbol).toBe("ACME");
});

test("a symbol after a date is not taken for a time of day", async () => {
  const { load } = await init({ "20250712_0700.csv": history("X") });
  expect(symbolsOf(await load())).toEqual(["0700"]);
});
