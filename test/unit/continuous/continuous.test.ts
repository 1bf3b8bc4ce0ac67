import fs from "node:fs";
import { join } from "node:path";
import { describe, expect, test } from "vitest";
import { parse } from "yaml";
import { partitionLog } from "../../../shared/dataset/logs.ts";
import { listHeads } from "../../../shared/store/commit.ts";
import { hoursOf, iso, sessions } from "../../support/bars.ts";
import { cliOf } from "../../support/cli.ts";
import { contract, DAYS, ENERGY, flat, futures, JUNE, MARCH, randomCurve } from "./support.ts";

const BOTH = [...MARCH, ...JUNE];
const heldFor = (march, june) => [...Array(march).fill("NQH5"), ...Array(june).fill("NQM5")];
const without = (bars, symbol, i) => bars.filter((bar) => bar.symbol !== symbol || bar.session !== DAYS[i]);

/** The lines of YAML that a remedy gives. */
const advised = ({ remedy }) => parse(/`(.*)`/.exec(remedy)[1]);

describe("a roll by volume", () => {
  test.each([
    ["difference", [110, 111, 112, 115], [10, 10, 10, 0]],
    ["ratio", [(100 * 112) / 102, (101 * 112) / 102, 112, 115], [112 / 102, 112 / 102, 112 / 102, 1]],
    ["none", [100, 101, 102, 115], [0, 0, 0, 0]],
  ])("comes on the session after volume moved, with adjust: %s", async (adjust, closes, adjustments) => {
    const { rows, problems, column } = await futures(BOTH, { adjust }).build();
    expect([problems, column("contract"), column("volume")]).toEqual([[], heldFor(3, 4), [90, 80, 40, 80, 90, 90, 90]]);
    expect(Object.keys(rows[0]).join()).toBe("symbol,ts,open,high,low,close,volume,session,contract,adjustment");
    expect(new Set(column("symbol"))).toEqual(new Set(["NQ"]));
    for (const price of ["open", "high", "low", "close"])
      expect(column(price).slice(0, 4)).toEqual(closes.map((close) => expect.closeTo(close, 10)));
    expect(column("adjustment").slice(0, 4)).toEqual(adjustments);
  });

  test.each([2, 3])("holds from a start on session %i what it would hold with none", async (i) => {
    const { problems, column } = await futures(BOTH, { start: DAYS[i] }).build();
    expect([problems, column("contract")]).toEqual([[], heldFor(3, 4).slice(i)]);
  });

  test.each([5, 500])("begins with the nearest contract, whatever the first session's volume: %i", async (volume) => {
    const bars = [...contract("NQH5", [100, 101, 102], 50), ...contract("NQM5", [110, 111, 112], [volume, 500, 500])];
    const { problems, column } = await futures(bars).build();
    expect([problems, column("contract")]).toEqual([[], volume < 50 ? heldFor(2, 1) : heldFor(1, 2)]);
  });

  test("begins a session later if that contract hardly trades, so that no roll from it has a price", async () => {
    const bar = (symbol, i, time, volume) => flat(symbol, DAYS[i], 100, volume, { ts: `${DAYS[i]}T${time}:00Z` });
    const bars = [bar("NQH5", 0, "15:00", 1), ...[0, 1, 2].map((i) => bar("NQM5", i, "20:00", 500))];
    const keys = { interval: "1m", missingBars: "allow", label: "start" };
    const lake = futures(bars, {}, { keys });
    const { problems, column } = await lake.build();
    expect(problems).toMatchObject([{ rule: "unpriced-roll", severity: "warning", session: DAYS[0] }]);
    expect([column("session"), column("contract")]).toEqual([DAYS.slice(1, 3), heldFor(0, 2)]);
    lake.setSeries(advised(problems[0]));
    expect((await lake.build()).problems).toEqual([]);
  });

  test("by open interest, which is known a session later, begins two sessions later", async () => {
    const bar = (symbol, i, time, oi) => flat(symbol, DAYS[i], 100, 1, { ts: `${DAYS[i]}T${time}:00Z`, oi });
    const bars = [0, 1, 2, 3].flatMap((i) => [bar("NQH5", i, "15:00", 1), bar("NQM5", i, "20:00", 500)]);
    const keys = { interval: "1m", missingBars: "allow", label: "start", keep: ["oi"] };
    const { problems, column } = await futures(bars, { roll: "open-interest" }, { keys }).build();
    expect(problems).toMatchObject([{ rule: "unpriced-roll", severity: "warning", session: DAYS[0] }]);
    expect([column("session"), column("contract")]).toEqual([DAYS.slice(2, 4), heldFor(0, 2)]);
  });

  test("never goes back, and a tie is no roll", async () => {
    const bars = [
      ...contract("NQH5", [100, 100, 100, 100, 100], [50, 50, 10, 90, 90]),
      ...contract("NQM5", [110, 110, 110, 110, 110], [10, 50, 20, 10, 10]),
    ];
    expect((await futures(bars).build()).column("contract")).toEqual(heldFor(3, 2));
  });

  test("that one session's blip set off is reported once the old contract has led for five more", async () => {
    const bars = [
      ...contract("NQH5", Array(7).fill(100), [50, 10, 50, 50, 50, 50, 50]),
      ...contract("NQM5", Array(7).fill(110), 20),
    ];
    expect((await futures(bars).build()).problems).toMatchObject([{ rule: "early-roll", session: DAYS[2] }]);
    expect((await futures(bars.filter(({ session }) => session < DAYS[6])).build()).problems).toEqual([]);
  });

  test("leaves out spreads, however busy, and other products", async () => {
    const others = [...contract("NQH5-NQM5", [-8, -9, -10, -12, -10], 500), ...contract("ESM5", [50, 50, 50], 900)];
    const keys = { rules: { "non-positive-price": "off", "thin-session": "off", "low-volume": "off" } };
    const lake = futures([...BOTH, ...others], { contracts: { NQ: "NQ*" } }, { keys });
    const { outcomes, problems, column } = await lake.build();
    expect([outcomes.bars.rows, problems, column("contract")]).toEqual([20, [], heldFor(3, 4)]);
  });

  test("goes from a year of 9 to one of 0, and takes a symbol ten years on for another contract", async () => {
    const sessions = [
      ["2009-12-01", 1700, "NQZ9"],
      ["2009-12-02", 1700, "NQZ9", "NQH0"],
      ["2010-03-01", 1800, "NQH0", "NQZ8"],
      ["2018-12-03", 7000, "NQZ8", "NQZ9"],
      ["2019-12-02", 8300, "NQZ9", "NQH0"],
      ["2019-12-03", 8300, "NQH0"],
    ];
    const bars = sessions.flatMap(([session, level, ...symbols]) =>
      symbols.map((symbol, i) => flat(symbol, session, level + i, 1 + i)),
    );
    const { problems, column } = await futures(bars).build();
    expect([problems, column("contract")]).toEqual([[], ["NQZ9", "NQZ9", "NQH0", "NQZ8", "NQZ9", "NQH0"]]);
    expect(column("adjustment")).toEqual([4, 4, 3, 2, 1, 0]);
  });

  test("is not set off by a missing bar of the contract held", async () => {
    const { problems, column } = await futures(without(BOTH, "NQH5", 1)).build();
    expect(column("contract")).toEqual(heldFor(2, 4));
    expect(problems).toMatchObject([{ rule: "held-without-bars", severity: "warning", session: DAYS[1] }]);
  });

  test("does not pass over a busier contract that lacks its bar", async () => {
    const bars = [
      ...contract("NQH5", [100, 100, 100, 100, 100], [90, 80, 5, 4, 3]),
      ...contract("NQM5", [110, 110, null, 110, 110], 70),
      ...contract("NQU5", [120, 120, 120, 120, 120], 10),
    ];
    expect((await futures(bars).build()).column("contract")).toEqual(heldFor(4, 1));
  });

  test("of intraday bars goes by the whole session, and is priced on the last bar that both have", async () => {
    const bars = (symbol, day, closes, volumes) =>
      closes.map((close, i) =>
        flat(symbol, DAYS[day], close, volumes[i], { ts: iso(hoursOf(DAYS[day]).open + i * 6e4) }),
      );
    const keys = { interval: "1m", missingBars: "allow", label: "start" };
    const all = [
      ...[...bars("NQH5", 0, [100, 100], [9, 1]), ...bars("NQM5", 0, [110, 110], [1, 5])],
      ...[...bars("NQH5", 1, [100, 101], [1, 6]), ...bars("NQM5", 1, [110, 112, 120], [4, 2, 2])],
      ...bars("NQM5", 2, [121], [5]),
    ];
    const { problems, column } = await futures(all, {}, { keys }).build();
    expect([problems, column("contract"), column("close")]).toEqual([[], heldFor(4, 1), [111, 111, 111, 112, 121]]);
  });
});

test("open interest decides once it is published, a session later, and kept prices are adjusted like the others", async () => {
  const interest = { NQH5: [90, 40, 30, 20, 10], NQM5: [10, 60, 70, 80, 90, 90, 90] };
  const bars = BOTH.map((bar) => ({
    ...bar,
    oi: interest[bar.symbol][DAYS.indexOf(bar.session)],
    settle: bar.close + 1,
  }));
  const keys = { keep: { open_interest: { from: "oi" }, settle: { type: "price" } } };
  const { column } = await futures(bars, { roll: "open-interest" }, { keys }).build();
  // June leads in the second session, which is known during the third. The gap is the third's: 112 − 102.
  expect(column("contract")).toEqual(heldFor(3, 4));
  expect([column("settle").slice(0, 4), column("open_interest").slice(0, 4)]).toEqual([
    [111, 112, 113, 116],
    [90, 40, 30, 80],
  ]);
  const startingOn = async (start) =>
    (await futures(bars, { roll: "open-interest", start }, { keys }).build()).column("contract")[0];
  expect([await startingOn(DAYS[2]), await startingOn(DAYS[3])]).toEqual(["NQH5", "NQM5"]);
});

describe("a schedule", () => {
  const weekend = { [DAYS[0]]: "NQH5", "2025-03-01": "NQM5" };
  const listed = { held: { kind: "universe", source: { type: "files", path: "held.txt" } } };

  test.each([
    ["in the YAML", { schedule: { NQ: weekend } }],
    ["in a universe", { schedule: "held" }],
    ["by the first of the month", { months: "HMUZ" }],
    ["by the third Friday", { months: "HMUZ", daysBefore: 18, of: "third-friday" }],
  ])("%s rolls on the first session from its date", async (_, roll) => {
    const lake = futures(BOTH, { roll }, { others: listed });
    lake.write("held.txt", "symbol,valid_from\nNQH5,2025-01-02\nESM5,2025-01-03\nNQM5,2025-03-01\n");
    const { problems, column } = await lake.build();
    expect([problems, column("contract"), column("adjustment")[0]]).toEqual([[], heldFor(4, 3), 12]);
  });

  test.each([
    ["NQH5,2025-02-26", "names no contract for 2025-02-25"],
    ["NQM5,2025-01-02\nNQH5,2025-02-27", "goes back on 2025-02-27, from the contract of 2025-06 to that of 2025-03"],
    ["NQM5,2025-01-02\nNQH5,2025-01-02", "has two contracts from 2025-01-02"],
    ["NQA5,2025-01-02", "lists NQA5, which names no month"],
  ])("of %j is an error", async (lines, message) => {
    const lake = futures(BOTH, { roll: { schedule: "held" } }, { others: listed });
    lake.write("held.txt", `symbol,valid_from\n${lines}\n`);
    const { problems, rows } = await lake.build();
    expect([problems, rows]).toMatchObject([[{ rule: "bad-schedule", message: expect.stringContaining(message) }], []]);
  });
});

describe("a roll with no price for both contracts", () => {
  const ending = contract("NQH5", [100, 101, 102], 900);

  test("is an error that ends the series, and a date beside the volume settles it", async () => {
    const lake = futures([...ending, ...JUNE]);
    const stopped = await lake.build();
    expect(stopped.problems).toMatchObject([{ rule: "unpriced-roll", severity: "error", symbol: "NQ" }]);
    expect(stopped.problems[0].message).toMatch(/NQH5 is held .* no bars from 2025-02-28 on/);
    expect(stopped.column("close")).toEqual([100, 101, 102]);
    expect((await cliOf(lake)("run", "--from", DAYS[6])).status).toBe(1);

    const checked = await cliOf(lake)("check", "series");
    expect([checked.status, checked.stdout]).toEqual([1, expect.stringMatching(/FAIL +errors.*unpriced-roll/s)]);

    lake.setSeries(advised(stopped.problems[0]));
    const settled = await lake.build();
    expect([settled.problems, settled.column("close")]).toEqual([[], [110, 111, 112, 115, 114, 116, 117]]);
    expect((await cliOf(lake)("check", "series")).status).toBe(0);
  });

  test("by a cycle of months is settled by the line that it gives", async () => {
    const lake = futures(without(BOTH, "NQM5", 3), { roll: { months: "HM" } });
    lake.setSeries(advised((await lake.build()).problems[0]));
    const { rules, column } = await lake.build();
    expect([rules, column("close")]).toEqual([["held-without-bars"], [110, 111, 112, 114, 116, 117]]);
  });

  test.each([
    ["an earlier", without(BOTH, "NQH5", 2), DAYS[2], 9],
    ["a later", [...MARCH, ...JUNE.slice(3)], DAYS[4], 12],
  ])("by a schedule is settled by %s date in place of its own", async (_, bars, date, gap) => {
    const scheduled = (more) => ({ roll: { schedule: { NQ: { [DAYS[0]]: "NQH5", ...more } } } });
    const lake = futures(bars, scheduled({ [DAYS[3]]: "NQM5" }));
    const [problem] = (await lake.build()).problems;
    expect(problem.remedy).toContain(`under roll.schedule.NQ, write \`${date}: NQM5\`, in place of ${DAYS[3]}`);
    lake.setSeries(scheduled(advised(problem)));
    const { problems, column } = await lake.build();
    expect([problems, column("adjustment")[0]]).toEqual([[], gap]);
  });

  test.each([
    [5, [], [110, 111]],
    [6, ["unpriced-roll"], [100]],
  ])("of intraday bars that share none, and end %i minutes apart, gives %j", async (minutes, rules, closes) => {
    const bar = (symbol, day, minute, close, volume) =>
      flat(symbol, DAYS[day], close, volume, { ts: iso(hoursOf(DAYS[day]).open + minute * 6e4) });
    const bars = [bar("NQH5", 0, minutes, 100, 9), bar("NQM5", 0, 0, 110, 1), bar("NQM5", 1, 0, 111, 9)];
    const roll = { schedule: { NQ: { [DAYS[0]]: "NQH5", [DAYS[1]]: "NQM5" } } };
    const keys = { interval: "1m", missingBars: "allow", label: "start" };
    const built = await futures(bars, { roll }, { keys }).build();
    expect([built.rules, built.column("close")]).toEqual([rules, closes]);
  });

  test("is settled by start where the contracts never traded together", async () => {
    const lake = futures([...ending, ...JUNE.slice(3)], { adjust: "none" });
    const stopped = await lake.build();
    expect(stopped.rules).toEqual(["unpriced-roll"]);
    lake.setSeries(advised(stopped.problems[0]));
    const { problems, column } = await lake.build();
    expect([problems, column("close")]).toEqual([[], [115, 114, 116, 117]]);
  });

  test.each(["NQH5", "NQM5"])("names %s, which lacks its bar on the eve of a scheduled roll", async (symbol) => {
    const { problems, column } = await futures(without(BOTH, symbol, 3), { roll: { months: "HM" } }).build();
    expect(problems).toMatchObject([{ message: expect.stringContaining(`no price for ${symbol} on 2025-02-28`) }]);
    expect(new Set(column("contract"))).toEqual(new Set(["NQH5"]));
  });

  test("includes a ratio of a price below zero", async () => {
    const bars = BOTH.map((bar) =>
      bar.symbol === "NQH5" ? flat(bar.symbol, bar.session, -bar.close, bar.volume) : bar,
    );
    const keys = { rules: { "non-positive-price": "off", "thin-session": "off", "low-volume": "off" } };
    const { problems, column } = await futures(bars, { adjust: "ratio" }, { keys }).build();
    expect([problems, column("close")]).toMatchObject([[{ rule: "unpriced-roll" }], [-100, -101, -102]]);
  });
});

test.each([
  ["no-contracts", { NQ: "NQ???" }, [], "It has symbols such as NQH5, NQM5", 0],
  ["unknown-contract", { NQ: "NQ*" }, [flat("NQ.c.0", DAYS[2], 100, 1)], "NQ.c.0 fits", 2],
  ["ambiguous-contract", { NQ: "*NQ??" }, [flat("MNQH5", DAYS[2], 100, 1)], "MNQH5 and NQH5 fit", 2],
])("%s is an error", async (rule, contracts, more, message, length) => {
  const { problems, rows } = await futures([...BOTH, ...more], { contracts }).build();
  expect(problems).toMatchObject([{ rule, severity: "error", message: expect.stringContaining(message) }]);
  expect(rows).toHaveLength(length);
});

describe("a root with no contract while the bars go on", () => {
  const days = sessions("2025-02-18", "2025-03-05");
  const barsOf = (symbol, own) => own.map((day) => flat(symbol, day, 100, 50));
  const contracts = { NQ: "NQ??", ES: "ES??" };
  const beside = (own) => futures([...barsOf("ESH5", days), ...barsOf("NQH5", own)], { contracts });

  test("is an error at once if its symbols have changed, which a second pattern settles", async () => {
    const lake = futures([...barsOf("NQH5", days.slice(0, -1)), ...barsOf("NQH25", days.slice(-1))]);
    const message = expect.stringContaining("bars of NQH25: NQ has no bars from 2025-03-05 on");
    expect((await lake.build()).problems).toMatchObject([{ rule: "root-without-bars", severity: "error", message }]);
    lake.setSeries({ contracts: { NQ: ["NQ??", "NQ???"] } });
    const { problems, rows } = await lake.build();
    expect([problems, rows.length]).toEqual([[], days.length]);
  });

  test("is no problem for six sessions, and after seven an error that its end settles", async () => {
    expect((await beside(days.slice(0, -6)).build()).problems).toEqual([]);
    const lake = beside(days.slice(0, -7));
    const { problems } = await lake.build();
    expect(problems).toMatchObject([{ rule: "root-without-bars", severity: "error", symbol: "NQ" }]);
    lake.setSeries({ contracts, ...advised(problems[0]) });
    const settled = await lake.build();
    expect([settled.problems, settled.rows.length]).toEqual([[], 2 * days.length - 7]);
  });

  test("is a warning once it has bars again", async () => {
    const { problems } = await beside(days.toSpliced(2, 7)).build();
    expect(problems).toMatchObject([{ rule: "root-without-bars", severity: "warning", session: days[2] }]);
  });
});

test("a series has no bar and no roll after its end", async () => {
  const { problems, column } = await futures(BOTH, { end: DAYS[2] }).build();
  expect([problems, column("close")]).toEqual([[], [100, 101, 102]]);
});

test("explain names the contract and the gap, and only the files that bear on the session", async () => {
  const lake = futures(BOTH);
  lake.setBars([]);
  for (const day of DAYS)
    lake.setBars(
      BOTH.filter(({ session }) => session === day),
      `${day}.csv`,
    );
  await lake.run();
  const { contracts, upstream } = (await cliOf(lake)("explain", "series", DAYS[0], "--json")).json();
  expect(contracts).toEqual([
    { root: "NQ", contract: "NQH5", from: DAYS[0], gap: null, pricedOn: null },
    { root: "NQ", contract: "NQM5", from: DAYS[3], gap: 10, pricedOn: DAYS[2] },
  ]);
  const files = upstream.flatMap(({ deliveries }) => deliveries.map(({ file }) => file));
  expect(files.sort()).toEqual([`${DAYS[0]}.csv`, `${DAYS[2]}.csv`]);
});

test("bars with no volume cannot be rolled by it", async () => {
  const lake = futures(BOTH, {}, { keys: { columns: { volume: null } } });
  expect(await lake.build()).toMatchObject({ rules: ["nothing-to-roll-by"], rows: [] });
});

test.each([
  [{ contracts: {} }, "contracts is empty"],
  [{ roll: "expiry" }, '"volume"|"open-interest"'],
  [{ roll: {} }, "needs by, months or schedule"],
  [{ roll: { by: "volume", daysBefore: 5 } }, "months is missing"],
  [{ roll: "open-interest" }, "keep: { open_interest: { from: HEADER } }"],
  [{ roll: { schedule: { NO: {} } } }, 'Did you mean "NQ"?'],
  [{ roll: { schedule: {} } }, "has nothing for NQ"],
  [{ roll: { schedule: { NQ: { "2025-01-02": "ESH5" } } } }, "ESH5, which is no single contract of NQ??"],
  [{ roll: { schedule: { NQ: { "2025-02-03": "NQH5", "2025-01-02": "NQM5" } } } }, "goes back on 2025-02-03"],
  [{ roll: { schedule: "bars" } }, "Name a dataset of universe"],
  [{ start: "2026-01-05" }, "is after the end of bars"],
  [{ end: { NO: "2025-03-03" } }, "has NO, which is no root"],
  [{ end: "2025-01-02" }, "is before the start"],
  [{ from: "twice" }, "does not hold single contracts as they traded"],
])("%j is refused", async (keys, message) => {
  const others = { twice: { kind: "continuous", from: "bars", contracts: { NQ: "NQ??" }, adjust: "none" } };
  await expect(futures(BOTH, keys, { others }).run()).rejects.toThrow(message);
});

test("a night with no roll builds only its own partition, and a roll all that it adjusts", async () => {
  const days = sessions("2025-01-30", "2025-03-06");
  const barsOn = (session) => [
    flat("NQH5", session, 100, 50),
    flat("NQM5", session, 110, session < "2025-03-05" ? 9 : 90),
  ];
  const lake = futures(days.slice(0, -3).flatMap(barsOn), {}, { keys: { end: undefined } });
  const entries = (dataset) =>
    lake.withLake(async ({ ports }) =>
      [...(await listHeads(ports, partitionLog(dataset))).values()].map(({ seq }) => seq),
    );
  const seen = [];
  for (const day of days.slice(-4)) {
    if (seen.length > 0) lake.setBars(barsOn(day), `${day}.csv`);
    lake.setClock(`${day}T23:45:00Z`);
    expect((await lake.build()).problems).toEqual([]);
    seen.push([await entries("series.sessions"), await entries("series")].join(" "));
  }
  expect(seen).toEqual(["1,1,1 1,1,1", "1,1,2 1,1,2", "1,1,3 1,1,3", "1,1,4 2,2,4"]);
});

test("check, explain, report, rebuild and lineage know it, with prices adjusted to below zero", async () => {
  const lake = futures([...contract("NQH5", [20, 35, 60, 60], [9, 9, 1, 1]), ...contract("NQM5", [10, 17, 30, 30], 5)]);
  expect((await lake.build()).column("close")).toEqual([-10, 5, 30, 30]);
  const cli = cliOf(lake);
  const checked = await cli("check", "series");
  expect(checked.status, checked.stdout).toBe(0);
  const { upstream } = (await cli("explain", "series", DAYS[1], "--symbol", "NQ", "--json")).json();
  expect(upstream.flatMap(({ deliveries }) => deliveries.map(({ file }) => file))).toEqual(["bars.csv"]);
  expect((await cli("lineage", "--mermaid")).stdout).not.toContain("rolls");
  await cli("report", "--out", join(lake.dir, "report.html"));
  expect(fs.readFileSync(join(lake.dir, "report.html"), "utf8")).toMatch(
    /NQM5 <span class="note">since 2025-02-28.*1 roll .*-30 /,
  );

  const before = lake.bytes("lago");
  for (const path of lake.files("historial").filter((own) => /^series.*parquet$/.test(own)))
    fs.rmSync(join(lake.lake, "historial", path));
  expect((await cli("check", "series")).status).toBe(1);
  expect([(await cli("rebuild")).status, (await cli("check", "series")).status]).toEqual([0, 0]);
  expect(lake.bytes("lago")).toEqual(before);
});

test.each([
  [1, "difference"],
  [2, "ratio"],
])("seed %i: removing the future changes no choice of contract and no return, by %s", async (seed, adjust) => {
  const days = sessions("2025-01-02", "2025-03-31");
  const bars = randomCurve(seed, days);
  const closeOf = (symbol, session) => bars.find((bar) => bar.symbol === symbol && bar.session === session).close;
  const move = (from, to) => (adjust === "ratio" ? to / from : to - from);
  const stepsOf = (rows) =>
    rows.flatMap(({ symbol, session, contract, close }, i) =>
      rows[i - 1]?.symbol === symbol ? { session, contract, move: move(rows[i - 1].close, close) } : [],
    );
  const near = (step) => ({ ...step, move: expect.closeTo(step.move, 10) });

  const whole = stepsOf((await futures(bars, { ...ENERGY, adjust }).build()).rows);
  const rolls = whole.filter(({ contract }, i) => i > 0 && contract > whole[i - 1].contract);
  expect(rolls.length).toBeGreaterThan(6);
  const own = ({ session, contract }) =>
    move(closeOf(contract, days[days.indexOf(session) - 1]), closeOf(contract, session));
  expect(whole).toEqual(whole.map((step) => near({ ...step, move: own(step) })));

  // On the session of a roll, its own volumes are turned upside down as well.
  for (const cut of [rolls[1].session, days[days.indexOf(rolls[2].session) - 1], rolls.at(-1).session]) {
    const known = bars.filter(({ session }) => session <= cut);
    const altered = known.map((bar) => (bar.session === cut ? { ...bar, volume: 2000 - bar.volume } : bar));
    const { rows, problems } = await futures(altered, { ...ENERGY, adjust }).build();
    expect([problems, stepsOf(rows)]).toEqual([[], whole.filter(({ session }) => session <= cut).map(near)]);
  }
});
