import { expect, test } from "vitest";
import { parse } from "yaml";
import { hoursOf, iso } from "../../support/bars.ts";
import { contract, DAYS, flat, futures } from "./support.ts";

const INTRADAY = { keys: { interval: "1m", missingBars: "allow", label: "start" } };
const STEADY = [10, 10.25, 10, 9.75, 10, 10.25, 10, 10, 9.75, 10];

/** March stays at 1,000. June is `gaps` above it in the minutes of the second session, and is held from the third. */
function minutes(gaps, march = gaps.map(() => 1000)) {
  const bars = (symbol, day, closes, volume) =>
    closes.map((close, i) => flat(symbol, DAYS[day], close, volume, { ts: iso(hoursOf(DAYS[day]).open + i * 6e4) }));
  const june = gaps.map((gap) => 1000 + gap);
  return [
    ...[...bars("NQH5", 0, [1000], 90), ...bars("NQM5", 0, [1010], 10)],
    ...[...bars("NQH5", 1, march, 1), ...bars("NQM5", 1, june, 9)],
    ...bars("NQM5", 2, [1011], 90),
  ];
}

/** June leads in the sixth session, at a gap of `last`. */
const days = (last) => [
  ...contract("NQH5", [1000, 1020, 990, 1000, 1030, 1000], [90, 90, 90, 90, 90, 10]),
  ...contract("NQM5", [1010, 1030.5, 999.5, 1010, 1040, 1000 + last, 1012], 50),
];

/** The same in minutes: the last session has a gap of `last` throughout. */
const sessions = (last) =>
  days(last).flatMap((bar) => [0, 1, 2, 3, 4].map((i) => ({ ...bar, ts: iso(hoursOf(bar.session).open + i * 6e4) })));

test.each([
  ["its last thirty minutes", minutes([...Array(10).fill(STEADY).flat(), ...Array(30).fill(40)]), INTRADAY, 40],
  ["one session's minutes", sessions(40), INTRADAY, 40],
  ["the new contract's last minute", minutes([...STEADY, 40]), INTRADAY, 40],
  ["its last two", minutes([...STEADY, 40, 40]), INTRADAY, 40],
  ["the old one's", minutes([...STEADY, 10], [...STEADY.map(() => 1000), 1030]), INTRADAY, -20],
  ["a daily close", days(40), {}, 40],
])("a gap that rests on %s alone asks, and a stated gap settles it", async (_, bars, options, gap) => {
  const lake = futures(bars, {}, options);
  const { problems, column } = await lake.build();
  expect(problems).toMatchObject([{ rule: "outlying-gap", severity: "error", symbol: "NQ" }]);
  expect(problems[0].message).toMatch(new RegExp(`a gap of ${gap}, .* about 10 apart`));
  expect(column("contract")).not.toContain("NQM5");

  lake.setSeries(parse(/`(.*)`/.exec(problems[0].remedy)[1]));
  const settled = await lake.build();
  expect([settled.problems, settled.rows[0].adjustment, settled.rows.at(-1).contract]).toEqual([[], 10, "NQM5"]);
});

test("a leap that was real is stated too, and a corrected bar needs nothing", async () => {
  const lake = futures(days(40), { gaps: { NQ: { [DAYS[5]]: 40 } }, adjust: "ratio" });
  expect((await lake.build()).rows[0].adjustment).toBe(1.04);
  lake.setSeries({});
  lake.setBars(days(11));
  const { problems, rows } = await lake.build();
  expect([problems, rows[0].adjustment]).toEqual([[], 11]);
});

test.each([
  ["builds up over the bars", [10, 12, 11, 16, 22, 19, 30, 45, 41, 70, 120]],
  ["was wrong at the open", [40, 40, 40, ...STEADY]],
  ["is back from one wrong bar", [...STEADY, 40, 10]],
  ["moves by little of the price", [10, 10, 10, 10, 14]],
])("a spread that %s does not ask", async (_, gaps) => {
  const { problems, rows } = await futures(minutes(gaps), {}, INTRADAY).build();
  expect([problems, rows[0].adjustment]).toEqual([[], gaps.at(-1)]);
});

test("a gap of no root is refused", async () => {
  await expect(futures(days(10), { gaps: { ES: {} } }).build()).rejects.toThrow(/has ES, which is no root/);
});
