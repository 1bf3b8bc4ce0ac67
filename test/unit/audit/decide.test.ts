import { userInfo } from "node:os";
import fc from "fast-check";
import { describe, expect, test } from "vitest";
import { csv, daily, edited, intraday, LAYOUT, sessions } from "../../support/bars.ts";
import { cliOf } from "../../support/cli.ts";
import { dailyDataset, project } from "../../support/project.ts";
import { deliver, nova, WEEK, week } from "../check/support.ts";

const DAY = WEEK[2];
const halted = (symbol) => intraday(symbol, DAY).toSpliced(30, 6);
const inconsistent = (bars, index = 0) => edited(bars, index, { high: 99.99, low: 99 });

async function started(lake) {
  await lake.run();
  const cli = cliOf(lake);
  const decide =
    (command) =>
    (...args) =>
      cli(command, "bars", ...args, "--reason", "checked with the exchange");
  const rowsOn = async (day) => (await lake.rows("bars")).filter(({ session }) => session === day);
  return { lake, cli, accept: decide("accept"), retract: decide("retract"), rowsOn };
}

async function expectQuiet({ lake, cli }) {
  expect((await cli("check")).status).toBe(0);
  expect((await lake.run()).bars).toMatchObject({ attention: false, problems: [], gaps: [], loaded: 0 });
}

function history(bars, keys = {}) {
  const lake = project({ datasets: { bars: dailyDataset({ start: WEEK[0], end: WEEK[4], ...keys }) } });
  const send = (next, symbol = "A") => lake.write(`${symbol}.csv`, csv(next, LAYOUT.daily));
  send(bars);
  return Object.assign(lake, { send });
}

describe("accept", () => {
  test("loads a halt at once, and records who, when and why", async () => {
    const lake = week();
    deliver(lake, "NOVA", DAY, halted("NOVA"));
    const it = await started(lake);
    const before = Date.now();
    const receipt = (await it.accept(DAY, "--json")).json();
    expect(receipt).toMatchObject({
      by: userInfo().username,
      reason: "checked with the exchange",
      effects: [{ effect: "loaded", session: DAY, symbol: "NOVA", rows: 72, rules: ["missing-bars"] }],
    });
    expect(Date.parse(receipt.at)).toBeGreaterThanOrEqual(before);
    expect(await it.rowsOn(DAY)).toEqual(halted("NOVA"));
    await expectQuiet(it);
  });

  test("silences the empty bars that a market-wide halt then shows", async () => {
    const symbols = ["A", "B", "C", "D"];
    const lake = week({}, symbols);
    for (const symbol of symbols) deliver(lake, symbol, DAY, halted(symbol));
    const it = await started(lake);
    for (const symbol of ["A", "B"]) await it.accept(DAY, "--symbol", symbol);
    expect((await it.accept(DAY, "--symbol", "C")).stdout).toContain("no longer reports empty-bars");
    await it.accept(DAY);
    expect(await it.rowsOn(DAY)).toHaveLength(4 * 72);
    await expectQuiet(it);
  });

  test("holds when the history comes again, and lapses when the values change", async () => {
    const bars = inconsistent(daily("A", WEEK), 2);
    const it = await started(history(bars.slice(0, 4)));
    await it.accept(DAY);
    it.lake.send(bars);
    expect((await it.lake.run()).bars).toMatchObject({ attention: false, problems: [] });
    it.lake.send(edited(bars, 2, { high: 99.98 }));
    expect((await it.lake.run()).bars).toMatchObject({ quarantined: 1 });
    expect(await it.rowsOn(DAY)).toEqual([bars[2]]);
  });

  test("silences a warning", async () => {
    const it = await started(history(edited(daily("A", WEEK), 4, { volume: 10 })));
    expect((await it.accept(WEEK[4])).stdout).toContain("no longer reports low-volume for A");
    await expectQuiet(it);
  });

  test("loads a price that was held for confirmation", async () => {
    const it = await started(history([...daily("A", WEEK.slice(0, 4)), ...daily("A", [WEEK[4]], { price: 5 })]));
    expect(await it.rowsOn(WEEK[4])).toEqual([]);
    await it.accept(WEEK[4]);
    expect(await it.rowsOn(WEEK[4])).toHaveLength(1);
    await expectQuiet(it);
  });

  test.each([
    [[`${WEEK[1]}..${WEEK[3]}`]],
    [[WEEK[1], "--to", WEEK[3]]],
    [["2025-01-01..2099-01-01", "--symbol", "NOVA"]],
  ])("marks gaps as real over a range, and later data still loads: %j", async (range) => {
    const lake = week();
    for (const day of [WEEK[1], WEEK[3]]) lake.remove(`NOVA_${day}.csv`);
    const it = await started(lake);
    expect((await it.accept(...range)).stdout).toContain("marked 2 gaps as real");
    await expectQuiet(it);
    deliver(lake, "NOVA", WEEK[1]);
    expect((await lake.run()).bars.loaded).toBe(1);
  });

  test("a gap is one symbol's, and excuses no other", async () => {
    const lake = week({ symbols: ["A", "B", "C"] }, ["A", "B", "C"]);
    for (const symbol of ["A", "B"]) lake.remove(`${symbol}_${DAY}.csv`);
    const it = await started(lake);
    await it.accept(DAY, "--symbol", "A");
    expect((await lake.run()).bars.gaps).toMatchObject([{ missing: ["B"] }]);
    expect((await it.cli("check")).stdout).toContain("no rows for B");
    await it.accept(DAY);
    await expectQuiet(it);
  });

  test("records nothing if one slice of a range cannot be loaded, and --keep settles that one", async () => {
    const it = await started(nova());
    const { status, stderr } = await it.accept("2025-06-16..2025-07-11");
    expect(status).toBe(2);
    expect(stderr).toMatch(/2025-06-24 NOVA .* repeated-ts.*accept --keep/s);
    expect((await it.lake.run()).bars).toMatchObject({ quarantined: 3, unpublished: 1 });
    await it.accept("2025-06-24", "--keep");
    await it.accept("2025-06-16..2025-07-11");
    expect(await it.lake.rows("bars")).toHaveLength(1056 + 77 + 78);
    await expectQuiet(it);
  });

  test.each([
    ["missing-values", DAY, csv(edited(intraday("NOVA", DAY), 3, { close: "" }))],
    ["empty-file", DAY, ""],
    ["closed-day", "2025-06-28", csv(intraday("NOVA", "2025-06-28"))],
  ])("cannot load %s; --keep and retract stop the reports", async (rule, day, text) => {
    for (const way of ["keep", "retract"]) {
      const lake = week({ end: "2025-06-29" });
      await lake.run();
      lake.write(`NOVA_${day}.csv`, text);
      const it = await started(lake);
      expect(await it.accept(day)).toMatchObject({ status: 2, stderr: expect.stringContaining(rule) });
      expect((await (way === "keep" ? it.accept(day, "--keep") : it.retract(day))).status).toBe(0);
      expect(await it.rowsOn(DAY)).toHaveLength(way === "retract" && day === DAY ? 0 : 78);
      await expectQuiet(it);
    }
  });

  test("--file settles a problem with no session, until the file changes", async () => {
    const lake = history(daily("A", WEEK));
    lake.write("B.csv", "<html>Not found</html>");
    const it = await started(lake);
    expect((await it.accept("--file", "b.csv")).stderr).toContain('Did you mean "B.csv"?');
    expect((await it.accept("--file", "B.csv")).status).toBe(0);
    await expectQuiet(it);
    lake.write("B.csv", "<html>Forbidden</html>");
    expect((await lake.run()).bars.attention).toBe(true);
  });
});

describe("retract", () => {
  test("takes rows out, with their older versions and other files' copies, until the values change", async () => {
    const versions = [0, 1, 2].map((seed) => daily("A", WEEK).with(2, daily("A", [DAY], { seed })[0]));
    const lake = history([], { path: "*.csv", symbols: ["A"] });
    lake.send(versions[0]);
    lake.send(versions[0], "B");
    await lake.run();
    lake.send(versions[1], "B");
    const it = await started(lake);
    expect((await it.retract(DAY, "--by", "ops")).stdout).toMatch(
      /removed 1 row for A on 2025-06-25\nRecorded for ops/,
    );
    expect(await it.rowsOn(DAY)).toEqual([]);
    lake.write("B.csv", `${csv(versions[1], LAYOUT.daily)}\n`);
    await expectQuiet(it);
    lake.send(versions[2], "B");
    await lake.run();
    expect(await it.rowsOn(DAY)).toEqual([versions[2][2]]);
  });

  test("accept brings back what was loaded, not the refused version behind it", async () => {
    const lake = week();
    await lake.run();
    deliver(lake, "NOVA", DAY, inconsistent(intraday("NOVA", DAY)));
    const it = await started(lake);
    await it.retract(DAY);
    expect(lake.files("lago")).toHaveLength(4);
    await expectQuiet(it);
    expect((await it.accept(DAY)).stdout).toContain("restored 78 rows");
    expect(await it.rowsOn(DAY)).toEqual(intraday("NOVA", DAY));
    await expectQuiet(it);
    expect((await it.accept(DAY)).status).toBe(2);
  });

  test("accepting a session leaves what was retracted by symbol", async () => {
    const lake = week({}, ["A", "B"]);
    deliver(lake, "B", DAY, halted("B"));
    const it = await started(lake);
    await it.retract(DAY, "--symbol", "A");
    await it.accept(DAY);
    expect(await it.rowsOn(DAY)).toEqual(halted("B"));
    expect((await it.accept(DAY)).stderr).toContain("what was decided about A stands. Add --symbol");
    await it.accept(DAY, "--symbol", "A");
    expect(await it.rowsOn(DAY)).toHaveLength(78 + 72);
  });

  test("after any series of decisions, each slice is as the last one about it said", async () => {
    const days = sessions("2025-06-26", "2025-07-02");
    const step = fc.tuple(fc.boolean(), fc.constantFrom("A", "B"), fc.nat(4), fc.nat(4));
    const property = fc.asyncProperty(fc.array(step, { minLength: 1, maxLength: 6 }), async (steps) => {
      const lake = history(daily("A", days), { start: days[0], end: days[4], symbols: ["A", "B"] });
      lake.send(daily("B", days), "B");
      const it = await started(lake);
      const held = new Set(days.flatMap((day) => [`A ${day}`, `B ${day}`]));
      for (const [accepts, symbol, ...ends] of steps) {
        const [from, to] = ends.sort();
        const size = held.size;
        for (const day of days.slice(from, to + 1)) held[accepts ? "add" : "delete"](`${symbol} ${day}`);
        const { status } = await it[accepts ? "accept" : "retract"](`${days[from]}..${days[to]}`, "--symbol", symbol);
        expect(status).toBe(held.size === size ? 2 : 0);
      }
      expect(new Set((await lake.rows("bars")).map(({ symbol, session }) => `${symbol} ${session}`))).toEqual(held);
      await expectQuiet(it);
    });
    await fc.assert(property, { seed: 1, numRuns: 8 });
  });
});

test("with nothing to decide, or a wrong line, it says why", async () => {
  const lake = week({ end: "2025-06-30" }, ["A", "B"]);
  expect((await cliOf(lake)("accept", "bars", DAY, "--reason", "x")).stderr).toContain("has never been run");
  const { accept, retract, cli } = await started(lake);
  for (const [result, why] of [
    [await accept(DAY), "no problem stands"],
    [await accept("2025-06-28"), "XNYS has no session on that day"],
    [await accept("2025-06-02"), "starts on 2025-06-23"],
    [await accept("2025-06-30", "--symbol", "A"), "Leave out --symbol"],
    [await retract(DAY, "--symbol", "a"), "case-sensitive"],
    [await retract("2025-06-30"), "no rows are loaded"],
    [await retract(), "Name a session"],
    [await retract("25/06/2025"), "write a date such as"],
    [await retract(`${DAY}..${WEEK[0]}`), "before it starts"],
    [await retract(`${DAY}..`), "write a date such as"],
    [await retract(DAY, "--file", "x"), "one or the other"],
    [await cli("retract", "bars", DAY), "--reason"],
    [await cli("retract", "bars", DAY, "--reason", " "), "--reason is empty"],
    [await cli("retract", "bar", DAY, "--reason", "x"), 'Did you mean "bars"'],
  ]) {
    expect(result).toMatchObject({ status: 2, stderr: expect.stringContaining(why) });
  }
  expect(await lake.rows("bars")).toHaveLength(10 * 78);
});
