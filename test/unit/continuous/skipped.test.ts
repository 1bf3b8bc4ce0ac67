import { expect, test } from "vitest";
import { parse } from "yaml";
import { parseDay } from "../../../shared/base/day.ts";
import { asPublished, choose } from "../../../shared/derive/continuous/choose.ts";
import { contract, DAYS, futures } from "./support.ts";

const _ = null;
const MONTHS = { H: 2, J: 3, M: 5, U: 8, Z: 11 };

/** Each session's contract, and then the one that stops the series. `volumes` are by month code, from 2025-01-06 on. */
function held(volumes, { by = "volume", start = 0, from = "2025-01-06" } = {}) {
  const given = Object.values(volumes)[0].map((__, i) =>
    Object.entries(volumes)
      .filter(([, own]) => own[i] !== null)
      .map(([code, own]) => ({
        day: parseDay(from) + i,
        contract: code,
        month: 2025 * 12 + MONTHS[code],
        activity: own[i],
      })),
  );
  const all = by === "volume" ? given : asPublished(given);
  const sessions = all.slice(start);
  const { legs, skip } = choose("NQ", sessions, all.slice(0, start), { by, scheduled: () => -Infinity });
  const on = ([{ day }]) => legs.find(({ first, last }) => first <= day && day <= (last ?? day))?.contract ?? "-";
  return `${sessions.map(on).join("")} ${skip?.last.contract ?? ""}`.trim();
}

const H = [90, 90, 90, 5, 4, 3, 2];
const U = Array(7).fill(10);

test.each([
  ["one missing bar is waited out", { H, M: [70, 70, 70, _, 70, 70, 70], U }, "HHHHHMM"],
  ["two are an error", { H, M: [70, 70, 70, _, _, 70, 70], U }, "HHHHH-- M"],
  ["so are rows that stopped long before", { H, M: [70, _, _, _, _, _, _], U }, "HHHH--- M"],
  ["and a roll that falls short of the missing contract", { H, J: U, M: [70, _, _, _, _, _, _] }, "HHHH--- M"],
  ["a hole that is over by the roll is none", { H, M: [70, _, _, 70, 70, 70, 70], U }, "HHHHMMM"],
  ["and rows that stopped on a thin session", { H, M: [70, 9, _, _, _, _, _], U }, "HHHH--- M"],
  ["a contract that was the thinner is passed over", { H, M: [8, 9, _, _, _, _, _], U }, "HHHHUUU"],
  [
    "as is a far one that traded while the next did not",
    { H, U: [_, 9, 9, 9, 9, 9, 9], Z: [1, _, _, _, _, _, _] },
    "HHHHUUU",
  ],
])("%s", (__, volumes, expected) => {
  expect(held(volumes)).toBe(expected);
  // A night sees only the sessions so far, and holds the same.
  for (let n = 1; n < 7; n++) {
    const cut = Object.fromEntries(Object.entries(volumes).map(([code, own]) => [code, own.slice(0, n)]));
    expect(held(cut).slice(0, n)).toBe(expected.slice(0, n));
  }
});

test("by open interest, one missing bar is waited out too", () => {
  const volumes = { H: [90, 90, 5, 4, 3, 2, 1], M: [70, 70, 70, _, 70, 70, 70], U };
  expect(held(volumes, { by: "open-interest" })).toBe("HHHHHHM");
});

test("a series does not begin past a busier contract that lacks its bars, unless that may have expired", () => {
  const volumes = { H: [90, _, _, _, _, _, _], U };
  expect([held(volumes, { start: 4 }), held(volumes, { start: 4, from: "2025-02-20" })]).toEqual(["--- H", "UUU"]);
});

test("the error names the missing bars, and each of its remedies settles it", async () => {
  const others = [...contract("NQH5", Array(7).fill(100), H), ...contract("NQU5", Array(7).fill(120), 10)];
  const lake = futures([...others, ...contract("NQM5", [110, 110], 70)]);
  const { problems, column } = await lake.build();
  const message = expect.stringMatching(`NQM5 lacks bars after ${DAYS[1]}.* no bars from ${DAYS[4]} on`);
  expect([problems, column("session")]).toMatchObject([
    [{ rule: "skipped-contract", severity: "error", message }],
    DAYS.slice(0, 4),
  ]);

  lake.setSeries(parse(/`(.*)`/.exec(problems[0].remedy)[1]));
  const passed = await lake.build();
  expect([passed.problems, passed.column("contract").slice(3, 5)]).toEqual([[], ["NQH5", "NQU5"]]);

  lake.setSeries({});
  lake.setBars([...others, ...contract("NQM5", Array(7).fill(110), 70)]);
  const loaded = await lake.build();
  expect([loaded.problems, loaded.column("contract").slice(3, 5)]).toEqual([[], ["NQH5", "NQM5"]]);
});
