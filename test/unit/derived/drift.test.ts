import { describe, expect, it } from "vitest";
import { sum } from "../../../shared/base/collections.ts";
import { NO_SIGHT } from "../../../shared/derive/monitor/judge/history.ts";
import { chooseReferences } from "../../../shared/derive/monitor/judge/references.ts";
import { judged, simulate, until } from "../../support/drift.ts";

const SLOW = 120_000;
const CHANGE = 70;

const changed = (input, factor) => (own, at) => (own === input && at >= CHANGE ? factor : 1);
const found = (episodes) => episodes.map(({ breaks }) => breaks[0].at);

it(
  "raises under one false alarm a year on twenty features",
  () => {
    const alarms = [1, 2, 3, 4].map((seed) => judged(simulate(seed, { sessions: 504 })).length);
    expect(sum(alarms, Number)).toBeLessThan(8 / 4);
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
])(
  "tells once of %s times %d, within ten sessions, whether or not it is then accepted",
  (input, factor) => {
    const panel = simulate(7, { sessions: 170, unit: changed(input, factor) });
    const early = judged(until(panel, CHANGE + 10));
    expect(early).toHaveLength(1);
    expect(found(early)[0]).toBeGreaterThanOrEqual(CHANGE);
    expect(found(judged(panel))).toEqual(found(early));
    expect(judged(panel, [early[0].hash]).map(({ isAccepted }) => isAccepted)).toEqual([true]);
  },
  SLOW,
);

it("takes a return to the old unit as the end of a change, unless the change was accepted", () => {
  const panel = simulate(7, { sessions: 140, only: "shares", unit: (_, at) => (at >= CHANGE && at < 100 ? 1000 : 1) });
  const [episode, ...others] = judged(panel);
  expect([episode.breaks[0].back > 100, others]).toEqual([true, []]);
  expect(judged(panel, [episode.hash]).map(({ isAccepted }) => isAccepted)).toEqual([true]);
  expect(found(judged(panel, [judged(until(panel, 90))[0].hash]))).toEqual([CHANGE, 100]);
});

it("tells of another feature's later fault apart", () => {
  const unit = (input, at) => (input === "signal" && at >= 90 ? Number.NaN : changed("volume", 100)(input, at));
  expect(found(judged(simulate(7, { sessions: 100, unit })))).toEqual([CHANGE, 92]);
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
