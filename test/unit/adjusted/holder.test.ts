/** Whatever happens during a halt, and however the vendor shows it, a label is what one share's holder made. */

import { expect, test } from "vitest";
import { groupBy } from "../../../shared/base/collections.ts";
import { csv, LAYOUT, random, sessions } from "../../support/bars.ts";
import { adjustedProject, barsOf, told } from "./support.ts";

const DAYS = sessions("2025-06-20", "2025-07-15");
/** The halt is of the sessions from the first of these up to the second. */
const [HALTS, RESUMES] = [4, 10];

/** A share closes at 100, is halted, and then trades 1% above what its actions leave of that, or pays out 80% of it. */
function story(id, next) {
  const pick = (...choices) => choices[Math.floor(next() * choices.length)];
  const [isFilled, isDelisted, renamed] = [pick(true, true, false), pick(true, false), pick(5, 7, 10, DAYS.length)];
  const types = ["split", "dividend", "spinoff"].filter(() => pick(true, true, false));
  const events = types.map((type) => ({ type, day: pick(4, 5, 6, 7, 8) })).sort((a, b) => a.day - b.day);
  let [price, shares, cash] = [100, 1, 0];
  for (const event of events) {
    event.value =
      event.type === "split"
        ? pick(2, 4, 0.2)
        : price * (event.type === "dividend" ? pick(0.02, 0.25) : pick(0.01, 0.1));
    if (event.type === "split") [price, shares] = [price / event.value, shares * event.value];
    else [price, cash] = [price - event.value, cash + event.value * shares];
  }
  if (isDelisted) events.push({ type: "delisting", day: 9, value: 0.8 * price });
  const label = isDelisted ? (cash + 0.8 * price * shares) / 100 - 1 : 0.01;
  const ticker = (day) => `${day < renamed ? "OLD" : "NEW"}${id}`;
  return { id, isFilled, isDelisted, renamed, events, price, shares, cash, label, ticker };
}

function barsOfStory({ isFilled, isDelisted, price, shares, ticker }, prices) {
  const before = prices === "raw" ? 100 : 100 / shares;
  return DAYS.flatMap((day, i) => {
    const isHalted = i >= HALTS && i < RESUMES;
    if (isHalted ? !isFilled : isDelisted && i >= RESUMES) return [];
    const [bar] = barsOf(ticker(i), [i < RESUMES ? before : 1.01 * price], [day]);
    return [isHalted ? { ...bar, high: before, low: before, volume: 0 } : bar];
  });
}

test.each(["raw", "split-adjusted"])("with %s prices", { timeout: 120_000 }, async (prices) => {
  const next = random(7);
  const stories = Array.from({ length: 60 }, (_, id) => story(id, next));
  const master = { kind: "securities", source: { type: "files", path: "master.csv" } };
  const [features, labels] = [{ r: { return: 1 } }, { fwd: { horizon: 11 } }];
  const panel = { kind: "research", from: "bars", securities: "master", features, labels };
  const ex = { kind: "adjusted", from: "bars", actions: "acts", securities: "master", dividends: "ex-close" };
  const basis = { prices, ...(prices !== "raw" && { adjustedAsOf: "2025-07-31" }) };
  const lake = adjustedProject(
    {},
    stories.flatMap(({ events, ticker }) =>
      events.map(({ day, type, value }) => `${ticker(day)} ${DAYS[day]} ${type} ${value}`),
    ),
    {
      securities: "master",
      bars: { start: DAYS[0], end: DAYS.at(-1), rules: { "thin-session": "off" }, ...basis },
      others: { master, panel, ex },
    },
  );
  for (const [symbol, bars] of groupBy(
    stories.flatMap((own) => barsOfStory(own, prices)),
    ({ symbol }) => symbol,
  ))
    lake.write(`bars/${symbol}.csv`, csv(bars, LAYOUT.daily));
  const listings = stories.flatMap(({ id, renamed }) =>
    DAYS[renamed]
      ? [`${id},OLD${id},2020-01-01,${DAYS[renamed - 1]}`, `${id},NEW${id},${DAYS[renamed]},`]
      : [`${id},OLD${id},2020-01-01,`],
  );
  lake.write("master.csv", `security_id,symbol,valid_from,valid_to\n${listings.join("\n")}\n`);

  const problems = Object.values(await lake.run()).flatMap((own) => own.problems);
  expect(problems.filter(({ severity }) => severity === "error")).toEqual([]);
  const bySecurity = async (name) => groupBy(await lake.rows(name), ({ security_id }) => Number(security_id));
  const [rows, byPrevious, byEx] = [await bySecurity("panel"), await bySecurity("adj"), await bySecurity("ex")];
  const gainIn = (bars) => {
    const closes = bars.toSorted((a, b) => a.session.localeCompare(b.session)).map(({ close }) => close);
    return closes.at(-1) / closes[0] - 1;
  };
  const near = (value) => expect.closeTo(value, 9);
  for (const own of stories) {
    const { id, label, price, shares, cash } = own;
    const about = JSON.stringify(own);
    expect(rows.get(id)[0].fwd, about).toEqual(near(label));
    if (own.isFilled) for (const { r } of rows.get(id).slice(HALTS, RESUMES)) expect(r, about).toEqual(near(0));
    if (own.isDelisted) continue;
    expect(gainIn(byPrevious.get(id)), about).toEqual(near(0.01));
    expect(gainIn(byEx.get(id)), about).toEqual(near((1.01 * price * shares + cash) / 100 - 1));
  }
});

test("a payment that earlier ones in its halt leave no room for is not applied", async () => {
  const lake = adjustedProject({ X: [100, null, null, 40], OK: [9, 9, 9, 9] }, [
    "X 2025-06-25 spinoff 60",
    "X 2025-06-26 dividend 50",
  ]);
  expect(told((await lake.run()).adj)).toEqual(["error dividend-above-price X"]);
  expect(await lake.column("X", "close")).toEqual([40, 40]);
});
