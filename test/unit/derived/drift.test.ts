import { describe, expect, it } from "vitest";
import { sum } from "../../../shared/base/collections.ts";
import { NO_SIGHT } from "../../../shared/derive/monitor/judge/history.ts";
import { chooseReferences } from "../../../shared/derive/monitor/judge/references.ts";
import {
  alertsFrom,
  drawn,
  judged,
  planted,
  simulate,
  stormy,
  twice,
  twiceInNoise,
  until,
} from "../../support/drift.ts";

const SLOW = 120_000;
const CHANGE = 70;
const SEEDS = [1, 2, 3, 4, 5];

const changed = (input, factor) => (own, at) => (own === input && at >= CHANGE ? factor : 1);
const found = (episodes) => episodes.map(({ breaks }) => breaks[0].at);

it(
  "raises under one false alarm a year on twenty features",
  () => {
    const alarms = sum(SEEDS, (seed) => judged(simulate(seed, { sessions: 2 * 252 })).length);
    expect(alarms / (2 * SEEDS.length)).toBeLessThan(1);
  },
  SLOW,
);

it.each([
  ["price", 100],
  ["price", 0.01],
  ["volume", 10],
  ["volume", 0.01],
  ["volume", Number.NaN],
  ["rate", 0.01],
  ["signal", 0],
  ["filings", 1000],
  ["filings", 0.1],
  ["filings", Number.NaN],
  ["slope", 10],
  ["slope", 0.1],
])(
  "tells once of %s times %d, within ten sessions, whether or not it is then accepted",
  (input, factor) => {
    const panel = simulate(8, { sessions: 170, unit: changed(input, factor) });
    const early = judged(until(panel, CHANGE + 10));
    expect(early).toHaveLength(1);
    expect(found(early)[0]).toBeGreaterThanOrEqual(CHANGE);
    expect(found(judged(panel))).toEqual(found(early));
    expect(judged(panel, [early[0].hash]).map(({ isAccepted }) => isAccepted)).toEqual([true]);
  },
  SLOW,
);

describe("a fault of the filings", () => {
  const FROM = 100;
  const filed = (seed, only, input, factor, members) =>
    planted(seed, { sessions: 220, only }, { input, factor, from: FROM, members });
  /** A false alarm before it has been accepted, and the alert itself is too, or is not. */
  const once = (panel, from, sessions) => {
    const earlier = judged(until(panel, FROM)).map(({ hash }) => hash);
    const alerts = (own, accepted) => judged(own, accepted).filter(({ isAccepted }) => !isAccepted);
    const [at, ...others] = found(alerts(panel, earlier));
    expect([at >= from && at < from + sessions, others]).toEqual([true, []]);
    expect(alerts(panel, [...earlier, alerts(until(panel, at + 1), earlier)[0].hash])).toEqual([]);
  };

  it.each([
    ["sales", 10],
    ["sales", 0.001],
    ["sales", Number.NaN],
    ["earnings_yield", 100],
    ["earnings_yield", 10],
    ["earnings_yield", 0.1],
    ["earnings_yield", Number.NaN],
  ])("is told once and within ten sessions: %s times %d", (only, factor) => {
    for (const seed of SEEDS) once(filed(seed, only, "filings", factor), FROM, 10);
  });

  it.each([10, 100, 0.01])("is told once, with the first of 5 companies in 40 to file times %d", (factor) => {
    for (const seed of SEEDS) {
      const panel = filed(seed, "sales", "sales", factor, 5);
      expect(found(judged(panel)).filter((at) => at >= FROM)).toEqual([panel.change]);
    }
  });

  it("is told when they stop, within ten sessions of the first figure to expire", () => {
    // A figure is 63 sessions old when the next is missed, and stands for 84.
    for (const seed of SEEDS) once(filed(seed, "sales", "feed", Number.NaN), FROM + 22, 10);
  });

  it("is told after a week of omissions was accepted", () => {
    const omits = (at) => (at >= CHANGE && at < CHANGE + 5) || at >= 120;
    const unit = (input, at) => (input === "filings" && omits(at) ? Number.NaN : 1);
    const panel = simulate(1, { sessions: 200, only: "sales", unit });
    const [, second] = judged(panel, [judged(until(panel, CHANGE + 5))[0].hash]);
    expect(second.breaks[0].at - 120).toBeLessThan(10);
  });

  it.each([
    ["a filing in that unit", { first: { sales: 100 }, second: { sales: 100 }, gap: 12 }],
    ["a few omissions", { first: { sales: Number.NaN }, second: { sales: Number.NaN }, gap: 12 }],
    ["a change by another factor", { first: { sales: 10 }, lasts: true, second: { sales: 1000 }, gap: 3 }],
    ["a change of another field", { first: { sales: 100 }, lasts: true, second: { sales: 100, eps: 100 }, gap: 12 }],
    ["a filing with other earnings", { first: { eps: 1000 }, second: { sales: 100, eps: 100 }, gap: 2 }],
  ])("is told once and within ten sessions soon after the acceptance of %s", (_, faults) => {
    for (const seed of [2, 3, 4]) {
      const { alerts, change } = twice(seed, faults);
      expect(alerts.map((at) => at >= change && at < change + 10)).toEqual([true]);
    }
  });

  it("is told of a second field that breaks a week after the first was accepted", () => {
    const faults = { first: { sales: 100 }, lasts: true, second: { sales: 100, eps: 100 }, gap: 5 };
    expect(seeds(20).filter((seed) => twice(seed, faults).alerts.length !== 1)).toEqual([]);
  });

  it.each([100, Number.NaN])(
    "is told once of sales times %d for good, if sound filings followed a few such",
    (sales) => {
      const panels = seeds(20).map((seed) => twice(seed, { first: { sales }, second: { sales }, gap: 5 }));
      expect(panels.filter(({ between, alerts }) => between > 1 && alerts.length !== 1)).toEqual([]);
    },
  );

  it("is told by the time half of the members have lost a field, if one sound filing followed the accepted omissions", () => {
    const sights = (spared) =>
      Array.from({ length: 140 }, (_, at) => {
        const lost = Number(at >= FROM && at !== spared);
        return { ...NO_SIGHT, members: 40, valued: 40, varied: 1, moved: 1 - lost, lost };
      });
    const alerts = (spared) => {
      const watched = [{ name: "own", isFiled: true, isInput: true, inputs: ["a"], behind: { in: "figures" } }];
      const history = { days: seeds(140), features: [{ sights: sights(spared), ics: [] }] };
      return alertsFrom({ watch: { watched }, history }, FROM + 8);
    };
    expect([alerts(FROM + 8), alerts(undefined)]).toEqual([[FROM + 28], []]);
  });

  it.each([120, 128, 190])("is told of earnings at a tenth by how far they fall, in panel %i", (seed) => {
    const panel = planted(seed, { sessions: 100, only: "eps" }, { input: "eps", factor: 0.1, from: 80 });
    expect(alertsFrom(panel, panel.change).map((at) => at < panel.change + 10)).toEqual([true]);
  });

  it("is not over when everyone's sales fall after four companies' rose", () => {
    const unit = (input, at, member) => (input !== "sales" ? 1 : at >= 133 ? 0.01 : at >= 70 && member < 4 ? 100 : 1);
    const [{ breaks }] = judged(simulate(1, { sessions: 200, only: "sales", unit }));
    const standing = breaks.filter(({ type, back, undoes }) => type === "jumps" && !back && !undoes);
    expect(standing.map(({ isFall }) => isFall)).toEqual([false, true]);
  });
});

it.each([
  ["their return", () => 1, [[CHANGE, 100]]],
  [
    "a fall of 15 others",
    (member) => (member < 3 ? 100 : member < 18 ? 0.01 : 1),
    [
      [CHANGE, undefined],
      [100, undefined],
    ],
  ],
])("tells whether a rise in the prices of three members is ended by %s", (_, later, expected) => {
  const unit = (input, at, member) =>
    input !== "price" || at < CHANGE ? 1 : at >= 100 ? later(member) : member < 3 ? 100 : 1;
  const episodes = judged(simulate(8, { sessions: 105, only: "ranked", unit }));
  expect(episodes.map(({ breaks: [{ at, back }] }) => [at, back])).toEqual(expected);
});

it.each([
  ["price", "ranked", 100],
  ["volume", "traded", 10],
  ["signal", "signal", 0.01],
])("tells once and soon of %s in another unit for 5 of 40, through %s", (input, only, factor) => {
  const unit = (own, at, member) => (own === input && at >= CHANGE && member < 5 ? factor : 1);
  for (const seed of SEEDS) {
    const alerts = found(judged(simulate(seed, { sessions: 120, only, unit })));
    expect(alerts.map((at) => at >= CHANGE && at < CHANGE + 10)).toEqual([true]);
  }
});

it("tells of noise in another unit for 5 of 40, where values near zero hide it from a mean of logarithms", () => {
  const panel = planted(1008, { sessions: 90, only: "signal" }, { input: "signal", factor: 10, from: 80, members: 5 });
  expect(found(judged(panel)).map((at) => at >= 80)).toEqual([true]);
});

it("tells within ten sessions of 19 in 20 series with wild spells that are 10 times smaller", () => {
  const isTold = (seed) => alertsFrom(stormy(seed, 90, { change: 80, factor: 0.1 }), 80).length > 0;
  expect(seeds(100).filter(isTold).length).toBeGreaterThanOrEqual(95);
});

it("does not take a series that wanders through zero in its new unit for one that is back", () => {
  const panel = planted(1001, { sessions: 160, only: "slope" }, { input: "slope", factor: 100, from: 80 });
  expect(judged(panel).flatMap(({ breaks }) => breaks.map(({ at, back }) => [at, back]))).toEqual([[80, undefined]]);
});

it("takes a return to the old unit as the end of a change, unless the change was accepted", () => {
  const panel = simulate(8, { sessions: 140, only: "shares", unit: (_, at) => (at >= CHANGE && at < 100 ? 1000 : 1) });
  const [episode, ...others] = judged(panel);
  expect([episode.breaks[0].back > 100, others]).toEqual([true, []]);
  expect(judged(panel, [episode.hash]).map(({ isAccepted }) => isAccepted)).toEqual([true]);
  expect(found(judged(panel, [judged(until(panel, 90))[0].hash]))).toEqual([CHANGE, 100]);
});

it.each([
  [1000, 10],
  [10, 0.01],
])("does not take a change from %d to %d times for the end of the first", (first, second) => {
  const unit = (input, at) => (input !== "price" || at < CHANGE ? 1 : at < 100 ? first : second);
  const episodes = judged(simulate(8, { sessions: 140, only: "price", unit }));
  expect(episodes.map(({ breaks: [{ onset, back }] }) => [onset, back])).toEqual([
    [CHANGE, undefined],
    [100, undefined],
  ]);
});

it("tells of noise that is 10 times smaller six releases after it was accepted at a hundredth", () => {
  const isTold = (seed) => twiceInNoise(seed, 0.01, 0.1, 6)?.length > 0;
  expect(seeds(20).filter(isTold).length).toBeGreaterThanOrEqual(15);
});

it("tells of another feature's later fault apart", () => {
  const unit = (input, at) => (input === "signal" && at >= 90 ? Number.NaN : changed("volume", 100)(input, at));
  expect(found(judged(simulate(8, { sessions: 100, unit })))).toEqual([CHANGE, 92]);
});

const A = { sql: "a" };
const seeds = (count) => Array.from({ length: count }, (_, seed) => seed);
const from = (start, before, after) => (at, i, draw) => (at < start ? before : after)(at, i, draw);
const noise = (_at, _i, draw) => draw();
const none = () => Number.NaN;
const release = (period) => (at, _, draw) => draw(at - (at % period), 0);
const times = (factor, read) => (at, i, draw) => factor * read(at, i, draw);

describe("after a problem is accepted", () => {
  const level = (_, i, draw) => (i + 1) * (1 + draw() / 10);
  it.each([
    ["another input goes null", { sql: "b" }, none, 3],
    ["another input goes null", { sql: "b" }, none, 5],
    ["another input changes its unit", { sql: "b" }, times(100, level), 1],
    ["another input changes its unit at its own lag", { sql: "lag(b, 12) over w" }, times(100, level), 12],
    ["the same input goes null", A, none, 3],
  ])("it is a new one if %s", (_, definition, after, later) => {
    const panel = drawn(1, 100, {
      fa: [A, from(CHANGE, level, times(100, level))],
      fb: [definition, from(CHANGE + later, level, after)],
    });
    const [{ hash }] = judged(until(panel, CHANGE + 1));
    expect(judged(panel, [hash]).map(({ isAccepted }) => isAccepted)).toEqual([true, false]);
  });

  it("it is the same one when the nulls reach a mean and a lag of the input", () => {
    const panel = drawn(1, 100, {
      own: [A, from(CHANGE, noise, none)],
      mean: [{ sql: "avg(a) over (w rows 9 preceding)" }, from(CHANGE + 9, noise, none)],
      lagged: [{ sql: "lag(a, 16) over w" }, from(CHANGE + 16, noise, none)],
    });
    expect(judged(panel, [judged(until(panel, CHANGE + 3))[0].hash])).toMatchObject([{ breaks: { length: 3 } }]);
  });
});

it("tells once of a volume of zero, and of the mean that it empties", () => {
  const panel = simulate(8, { sessions: 110, unit: changed("volume", 0) });
  expect(found(judged(panel))).toEqual([CHANGE + 2]);
  expect(judged(panel, [judged(until(panel, CHANGE + 3))[0].hash])).toHaveLength(1);
  const alone = simulate(8, { sessions: 110, only: "traded", unit: changed("volume", 0) });
  expect(found(judged(alone))).toEqual([CHANGE + 2]);
});

const weekly = (at, _, draw) => (at % 5 === 4 ? draw() : Number.NaN);
const rate = (period) => (at) => 4 + 0.2 * Math.sin(Math.floor(at / period) / 9);
const flag = (_at, _i, draw) => Number(draw() > 0.52);
const partly = (factor) => (_, i, draw) => draw() * (i < 16 ? factor : 1);

it.each([
  ["weekly values that stop", weekly, none, 10],
  ["values in one session of three", noise, (at, _, draw) => (at % 3 ? Number.NaN : draw()), 10],
  ["values that come and go at random", noise, (at, _, draw) => (draw(at, 0) > -0.4 ? Number.NaN : draw()), 20],
  ["a daily rate of zero", rate(1), () => 0, 10],
  ["a monthly rate of zero", rate(21), () => 0, 10],
  ["a fixed rate of zero", () => 4, () => 0, 10],
  ["a flag that is never set", flag, () => 0, 10],
  ["a monthly rate in another unit", rate(21), times(0.01, rate(21)), 1],
  ["a daily series about zero, 100 times smaller", release(1), times(0.01, release(1)), 10],
  ["a daily series about zero, 100 times larger", release(1), times(100, release(1)), 10],
  ["a daily series about zero, 10 times smaller", release(1), times(0.1, release(1)), 10],
  ["a daily series about zero, 10 times larger", release(1), times(10, release(1)), 10],
  ["a weekly series about zero, 100 times smaller", release(5), times(0.01, release(5)), 3 * 5],
  ["a weekly series about zero, 10 times smaller", release(5), times(0.1, release(5)), 10 * 5],
  ["noise that is 10 times larger for 16 of 40", noise, partly(10), 10],
  ["noise that is 100 times larger for 16 of 40", noise, partly(100), 10],
  ["noise that is 100 times smaller for 16 of 40", noise, partly(0.01), 10],
])("tells once and soon of %s", (_, before, after, sessions) => {
  for (const seed of seeds(6)) {
    const alerts = found(judged(drawn(seed, 160, { own: [A, from(105, before, after)] })));
    expect(alerts.map((at) => at >= 105 && at < 105 + sessions)).toEqual([true]);
  }
});

it.each([
  ["monthly releases about zero", release(21)],
  ["monthly releases that may round to zero", (at, i, draw) => Math.round(2 + 2 * release(21)(at, i, draw)) / 10],
  ["daily releases about zero", release(1)],
  ["values on random days", (at, _, draw) => (draw(at, 0) > 0.8 ? draw() : Number.NaN)],
  ["a rare flag", (_at, _i, draw) => Number(draw() > 2.6)],
])("raises under one false alarm in ten years on %s", (_, read) => {
  expect(sum(seeds(20), (seed) => judged(drawn(seed, 252, { own: [A, read] })).length)).toBeLessThan(2);
});

it("raises under one false alarm in three years on a daily series that is skewed", () => {
  const skewed = (at, i, draw) => Math.exp(release(1)(at, i, draw));
  expect(sum(seeds(20), (seed) => judged(drawn(seed, 252, { own: [A, skewed] })).length)).toBeLessThan(20 / 3);
});

describe("a signal", () => {
  const run = (seed, edge) => found(judged(simulate(seed, { sessions: 400, only: "signal", horizon: 1, edge })));

  it("is found dead once", () => {
    for (const seed of [1, 2, 3]) {
      const [at, ...others] = run(seed, (at) => (at < 200 ? 0.2 : 0));
      expect([at >= 200 && at < 240, others]).toEqual([true, []]);
    }
  });

  it("is not dead while it lasts, or if it never had skill", () => {
    expect([1, 2, 3].flatMap((seed) => [...run(seed, () => 0.2), ...run(seed, () => 0)])).toEqual([]);
  });
});

it("takes no reference while a feature warms up", () => {
  const sights = Array.from({ length: 330 }, (_, at) => ({
    ...NO_SIGHT,
    members: 40,
    valued: Math.min(40, Math.max(0, at - 252)),
  }));
  const history = { days: sights.map((_, at) => at), features: [{ sights, ics: [] }] };
  const watch = { watched: [{ name: "eps" }], reference: 20 };
  // 32 values are the first to be four fifths of 40.
  expect(chooseReferences(watch, history, [])).toEqual([[0, 284, 303]]);
  expect(judged({ watch, history })).toEqual([]);
});

describe("a change of unit that reaches other members later", () => {
  const panel = () => {
    const unit = (input, at, member = 0) =>
      input === "price" && member < 10 && at >= CHANGE + (member < 5 ? 0 : 7) ? 100 : 1;
    return simulate(8, { sessions: CHANGE + 40, only: "price", unit });
  };

  it("is part of the problem that stands", () => {
    expect(found(judged(panel()))).toEqual([CHANGE]);
  });

  it("is told at once if that was accepted", () => {
    const [{ hash }] = judged(until(panel(), CHANGE + 2));
    expect(found(judged(panel(), [hash]))).toEqual([CHANGE, CHANGE + 7]);
  });
});

it.each([10, 0.1])("tells of prices times %d in five more members, 12 sessions after five were accepted", (factor) => {
  for (const [gap, expected] of [
    [12, [true]],
    [Infinity, []],
  ]) {
    const unit = (input, at, member = 0) =>
      input === "price" && member < 10 && at >= CHANGE + (member < 5 ? 0 : gap) ? factor : 1;
    const panel = simulate(8, { sessions: CHANGE + 50, only: "price", unit });
    const later = alertsFrom(panel, CHANGE, alertsFrom(panel, CHANGE)[0] + 1);
    expect(later.map((at) => at >= CHANGE + gap && at < CHANGE + gap + 10)).toEqual(expected);
  }
});

it.each([
  ["a formula", {}, [52]],
  ["an input", { isInput: true }, [52, 122]],
])("tells when %s is constant for a spell", (_, traits, expected) => {
  const sights = Array.from({ length: 160 }, (_, at) => {
    const isOff = (at >= 50 && at < 60) || (at >= 120 && at < 130);
    return { ...NO_SIGHT, members: 40, valued: 40, varied: isOff ? 0 : 1, size: 1, middle: 1 };
  });
  const history = { days: seeds(160), features: [{ sights, ics: [] }] };
  expect(found(judged({ watch: { watched: [{ name: "own", ...traits }] }, history }))).toEqual(expected);
});
