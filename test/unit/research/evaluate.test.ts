import { describe, expect, it } from "vitest";
import { rankIcSql } from "../../../shared/derive/skill/ic.ts";
import { meanWithError } from "../../../shared/derive/skill/mean.ts";
import { PREDICTED_SCORES } from "../../../shared/derive/skill/scores.ts";
import { evaluate } from "../../../shared/index.ts";
import { random } from "../../support/bars.ts";
import { cliOf } from "../../support/cli.ts";
import { sql } from "../../support/project.ts";
import { dailySlots, intradaySlots, market, walk } from "./market.ts";
import { normalOf, SERIES, sectored, sendScores } from "./scored.ts";

it("ties share a rank, and a time with few members or one value has no IC", async () => {
  const rows = `from (values (1, 1, 10), (1, 2, 30), (1, 2, 20), (1, 3, 40), (1, null, 0), (1, 9, 'nan'::double),
    (2, 1, 1), (2, 2, 2), (3, 7, 1), (3, 7, 2), (3, 7, 3)) t(time, score, label)`;
  // The ranks less their mean are -1.5, 0, 0, 1.5 and -1.5, 0.5, -0.5, 1.5.
  expect(await sql(rankIcSql(rows))).toEqual([
    { time: 1, ic: expect.closeTo(4.5 / Math.sqrt(4.5 * 5), 14), members: 4 },
  ]);
});

it("a live score counts when its row has another id, or has left the panel", async () => {
  const tables = `
    _panel(security_id, symbol, ts_event) as (values ('a', 'A', 1), ('new', 'B', 1)),
    _scores(security_id, symbol, ts_event, session, score, live) as (
      values ('a', 'A', 1, 1, 1, true), ('old', 'B', 1, 1, 2, true), ('gone', 'C', 1, 1, 3, true))`;
  const rows = await sql(`with ${tables} from (${PREDICTED_SCORES}) order by score`);
  expect(rows.map(({ security_id }) => security_id)).toEqual(["a", "new", "gone"]);
});

describe("the error of a mean", () => {
  it.each([
    [1, 12],
    [1, 100],
    [5, 250],
    [21, 100],
    [21, 500],
  ])("noise is beyond twice it in about 5 of 100, at horizon %i over %i dates", (horizon, dates) => {
    const normal = normalOf(random(`${horizon}/${dates}`));
    let beyond = 0;
    for (let seed = 0; seed < 1000; seed++) {
      // The worst case, a score that never changes: each IC is then a sum over the label's bars.
      const walked = [0];
      for (let i = 0; i < dates + horizon; i++) walked.push(walked[i] + normal());
      const ics = Array.from({ length: dates }, (_, i) => walked[i + horizon] - walked[i]);
      const { mean, stderr } = meanWithError(ics, horizon);
      if (Math.abs(mean) > 2 * stderr) beyond++;
    }
    expect(beyond).toBeGreaterThan(30);
    expect(beyond).toBeLessThan(75);
  });

  it("is not stated for fewer dates than two labels span", () => {
    expect(meanWithError([1, 2, 3, 4, 5], 3)).toEqual({ mean: 3, stderr: null, dates: 5 });
    expect(meanWithError([], 1)).toEqual({ mean: null, stderr: null, dates: 0 });
  });
});

const SLOTS = dailySlots("2025-06-02", "2025-06-30");
const DAYS = SLOTS.map(({ session }) => session);

/** The nth symbol gains n tenths of a percent a bar, so the labels are always in the symbols' order. */
function steady(symbols, { slots = SLOTS, ...rest } = {}) {
  const bars = symbols.flatMap((symbol, n) =>
    slots.map((slot, i) => {
      const price = 100 * (1 + (n + 1) / 1000) ** i;
      return {
        symbol,
        ...slot,
        open: price,
        high: price * 1.01,
        low: price * 0.99,
        close: price * 1.001,
        volume: 9000 + i,
      };
    }),
  );
  const panel = { features: { mom: { return: 1 } }, labels: { fwd: { horizon: 1 } } };
  const own = market({ bars, panel, others: { outside: SERIES }, ...rest });
  return Object.assign(own, {
    bars,
    evaluate: (address, options) => own.withLake((lake) => evaluate(lake, address, options)),
  });
}

/** Scores in the order of `symbols`, lowest first. */
const ranked = (symbols, period, at = `${period}T21:00:00Z`) =>
  [...symbols].map((symbol, i) => `${symbol},${period},${at},alpha,${i + 1}`);

describe("outside scores", () => {
  it("the docs' example of turnover, with the mean label of each quantile", async () => {
    const own = steady([..."ABCDEFGHIJ"]);
    sendScores(
      own,
      ["ABCDEFGHIJ", "ABCDEFGIHJ", "ABCDEFGIJH"].flatMap((order, i) => ranked(order, DAYS[i])),
    );
    await own.build();
    const found = await own.evaluate("outside", { to: DAYS[2] });
    expect(found).toMatchObject({ column: "alpha", rows: 30, coverage: 1, missingLabels: 0, turnover: 0.25 });
    expect(found.quantiles.map(({ turnover }) => turnover)).toEqual([0, 0, 0, 0.25, 0.25]);
    const thousandths = [1.5, 3.5, 5.5, (7.5 + 8 + 8) / 3, (9.5 + 9 + 9) / 3];
    expect(found.quantiles.map(({ mean }) => mean * 1000)).toEqual(thousandths.map((own) => expect.closeTo(own, 3)));
    // Spearman's 1 - 6 d² / (n³ - n), where d² is 0, 2 and 6.
    expect(found.ic).toMatchObject({ mean: expect.closeTo(1 - (6 * 8) / 990 / 3, 12), dates: 3 });
  });

  it("a score counts from when it came out, until it is too old, and an old period's revision does not replace it", async () => {
    const own = steady([..."ABC"]);
    // A row of June is available at 22:30 UTC.
    sendScores(own, [
      ...ranked("CBA", "2025-06-02", "2025-06-02T22:30:00Z"),
      ...ranked("ABC", "2025-06-03", "2025-06-03T22:30:01Z"),
      ...ranked("BCA", "2025-06-02", "2025-06-05T12:00:00Z"),
    ]);
    const rows = await own.build();
    expect(rows[0].ts_available).toBe("2025-06-02T22:30:00Z");
    const on = async (day) => (await own.evaluate("outside", { from: day, to: day })).ic.mean;
    expect([await on(DAYS[0]), await on(DAYS[1]), await on(DAYS[2]), await on(DAYS[3])]).toEqual([-1, -1, 1, 1]);
    expect(await own.evaluate("outside")).toMatchObject({ tolerance: "5d", to: "2025-06-06" });
    expect(await own.evaluate("outside", { tolerance: "7d" })).toMatchObject({ to: "2025-06-10" });
  });

  it("a score goes to the security that had the ticker, and a symbol that none had is named", async () => {
    const securities = ["a,A,2025-01-02,", "b,B,2025-01-02,", "c,OLD,2025-01-02,2025-06-03", "c,C,2025-06-04,"];
    const own = steady([..."ABC"], { securities });
    own.setBars(own.bars.map((bar) => (bar.symbol === "C" && bar.session < DAYS[2] ? { ...bar, symbol: "OLD" } : bar)));
    sendScores(own, ranked(["A", "B", "OLD", "X"], DAYS[1]));
    await own.build();
    const { status, stderr, json } = await cliOf(own)("evaluate", "outside", "--json");
    expect([status, stderr]).toEqual([0, "1 symbol of outside had no row in panel: X.\n"]);
    expect(json()).toMatchObject({ rows: 12, ic: { mean: 1, dates: 4 } });
  });

  it("a planted signal is found, and is gone once its labels no longer overlap", async () => {
    const own = sectored({ panel: { labels: { fwd: { horizon: 1 } } }, others: { outside: SERIES } });
    const rows = (await own.build()).filter(({ fwd }) => fwd !== null);
    const normal = normalOf(random("planted"));
    sendScores(
      own,
      rows.map((row) => `${row.symbol},${row.session},${row.ts_available},alpha,${row.fwd + 0.03 * normal()}`),
    );
    await own.build();
    const { ic, decay } = (await cliOf(own)("evaluate", "outside", "--json")).json();
    expect(ic.mean).toBeGreaterThan(4 * ic.stderr);
    expect(Math.abs(decay[2].mean)).toBeLessThan(2 * decay[2].stderr);
  });
});

describe("a panel's feature", () => {
  it("ties stay in one quantile, and only closed windows count as missing labels", async () => {
    const features = { high: { sql: "if(symbol < 'D', 0, 1)" } };
    const own = steady([..."ABCDEF"], { others: {}, panel: { features, labels: { fwd: { horizon: 1 } } } });
    // No label enters at the bar that is lacking.
    own.setBars(own.bars.toSpliced(10, 1));
    await own.build();
    const found = await own.evaluate("panel");
    expect(found.quantiles.map(({ rows }) => rows)).toEqual([0, 60, 0, 60, 0]);
    expect(found).toMatchObject({ turnover: 0, missingLabels: 1 / (6 * 18), live: null });
  });

  it("of an intraday panel has an IC at each bar", async () => {
    const slots = intradaySlots("2025-06-02", "2025-06-03", 30);
    const own = steady([..."ABC"], { slots, others: {}, keys: { interval: "30m" } });
    await own.build();
    // The first bar has no return, and the last three no label.
    expect((await own.evaluate("panel")).ic).toEqual({ mean: 1, stderr: 0, dates: 26 - 1 - 3 });
  });

  it("is read as it was built, and a stale panel exits 1 unless a version is named", async () => {
    const own = steady([..."ABC"], { others: {} });
    await own.build();
    const cli = cliOf(own);
    const { panel } = (await cli("evaluate", "panel", "--json")).json();
    own.setPanel({ features: { other: { return: 2 } }, labels: { fwd: { horizon: 4 } } });
    const stale = await cli("evaluate", "panel");
    expect([stale.status, stale.stderr]).toEqual([1, expect.stringMatching(/^panel is stale .* barlake status panel/)]);
    expect(stale.stdout).toMatch(/^mom of panel against fwd \(1 bar\).*Labels missing: 0.0%.*all +1.000 ± 0.000 +17/s);
    await own.build();
    const pinned = await cli("evaluate", panel, "--json");
    expect([pinned.status, pinned.json()]).toMatchObject([0, { column: "mom", horizon: 1, panel }]);
  });

  it("says so when the panel has an error", async () => {
    const features = { mom: { return: 1 }, beta: { beta: 3, to: "NONE" } };
    const bars = [..."ABC"].flatMap((symbol) => walk(symbol, SLOTS));
    const own = market({ bars, panel: { features, labels: { fwd: { horizon: 1 } } } });
    await own.run();
    const { status, stderr } = await cliOf(own)("evaluate", "panel", "--column", "mom");
    expect([status, stderr]).toEqual([1, expect.stringContaining("has standing errors (unknown-market)")]);
  });

  it("refuses what it cannot answer", async () => {
    const own = sectored({ symbols: 4, panel: { labels: { fwd: { horizon: 1 }, far: { horizon: 2 } } } });
    const refusal = async (...words) => {
      const { status, stderr } = await cliOf(own)("evaluate", ...words);
      expect(status, stderr).toBe(2);
      return stderr;
    };
    expect(await refusal("panel")).toContain("panel has no rows");
    await own.build();
    const asked = ["panel", "--label", "fwd", "--column"];
    expect(await refusal("bars")).toContain("holds no scores");
    expect(await refusal("panel")).toContain("with --label: ");
    expect(await refusal(...asked.slice(0, 3))).toContain("with --column: mom, coarse");
    expect(await refusal(...asked, "far")).toContain("far is a label");
    expect(await refusal(...asked, "sector")).toContain('no numeric feature "sector"');
    expect(await refusal(...asked, "mom", "--by", "coarse")).toContain('no text feature "coarse"');
    expect(await refusal(...asked, "mom", "--tolerance", "3d")).toContain("is for a series");
    expect(await refusal(...asked, "mom", "--from", "2025-09-01")).toContain("No member of panel has a value of mom");
  });
});
