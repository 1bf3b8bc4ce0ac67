/** Actions whose decimal point has moved. */

import { expect, test } from "vitest";
import { adjustedProject, DAYS, told } from "./support.ts";

/** Each case is a symbol's closes and actions. Gives the symbols that ask. */
async function asking(cases: Record<string, [number[], ...string[]]>) {
  const all = Object.entries(cases);
  const lake = adjustedProject(
    Object.fromEntries(all.map(([symbol, [closes]]) => [symbol, closes])),
    all.flatMap(([symbol, [, ...lines]]) => lines.map((line) => `${symbol} ${line}`)),
  );
  const errors = told((await lake.run()).adj).filter((line) => line.startsWith("error"));
  return errors.map((line) => line.replace("error unexplained-action ", "")).sort();
}

test("a delisting asks if it is the last close over a power of ten, and a wipe-out does not", async () => {
  const paid = (close, value): [number[], string] => [[close, close], `${DAYS[2]} delisting ${value}`];
  const cases = {
    TENTH: paid(138.12, 14),
    CENTS: paid(138.12, 1.3812),
    SMALL: paid(5.23, 0.0523),
    NOTHING: paid(138.12, 0),
    PENNY: paid(1, 0.01),
    DIME: paid(10, 0.1),
    LOSS: paid(138.12, 5),
  };
  const rest = [...paid(100, 10), `${DAYS[2]} spinoff 90`] as [number[], ...string[]];
  expect(await asking({ ...cases, REST: rest })).toEqual(["CENTS", "SMALL", "TENTH"]);
});

test("a payment asks if the price fell by ten or a hundred times as much", async () => {
  const fall = (action, ...others): [number[], ...string[]] => [[138, 138, 96.6], `${DAYS[2]} ${action}`, ...others];
  const cases = {
    TENTH: fall("spinoff 4.14"),
    CENTS: fall("spinoff 0.414"),
    SPECIAL: fall("dividend 4.14"),
    RIGHT: fall("spinoff 41.4"),
    CRASH: fall("spinoff 10"),
    REGULAR: fall("dividend 4.14", "2025-03-26 dividend 4.1"),
  };
  expect(await asking(cases)).toEqual(["CENTS", "SPECIAL", "TENTH"]);
});

test("a dividend asks if it is a thousandth of its neighbours", async () => {
  const around = ["2024-12-26 dividend 0.51", "2025-03-26 dividend 0.51"];
  expect(await asking({ K: [[138, 138, 138], ...around, `${DAYS[2]} dividend 0.00051`] })).toEqual(["K"]);
});

test("dividends ask if their rate steps by the ratio of a large split", async () => {
  const around = (ratio, ...values): [number[], ...string[]] => [
    [700, 700, 700, 700 / ratio, 700 / ratio],
    `${DAYS[3]} split ${ratio}`,
    ...["2025-03-26", DAYS[1], DAYS[4]].map((day, i) => `${day} dividend ${values[i]}`),
  ];
  const cases = {
    PAID: around(7, 3.05, 3.29, 0.47),
    RESTATED: around(7, 0.44, 0.47, 0.55),
    TWICE: around(4, 3.2, 3.2, 0.21),
    KEPT: around(2, 0.5, 0.5, 0.6),
    DOUBLED: around(7, 0.7, 0.7, 0.2),
  };
  expect(await asking(cases)).toEqual(["RESTATED", "TWICE"]);
});
