import { csv, LAYOUT, random, sessions } from "../../support/bars.ts";
import { project } from "../../support/project.ts";

/** Seven sessions across the end of a month. */
export const DAYS = sessions("2025-02-25", "2025-03-05");

export const flat = (symbol, session, close, volume, more = {}) => ({
  ...{ symbol, session, open: close, high: close, low: close, close, volume },
  ...more,
});

/** A contract's daily bars from the first of `DAYS` on. A null close is a session with no bar. */
export const contract = (symbol, closes, volumes) =>
  closes.flatMap((close, i) => (close === null ? [] : flat(symbol, DAYS[i], close, volumes[i] ?? volumes)));

/** June overtakes March on the third session, at a gap of 10. */
export const MARCH = contract("NQH5", [100, 101, 102, 103, 104], [90, 80, 40, 20, 10]);
export const JUNE = contract("NQM5", [108, 110, 112, 115, 114, 116, 117], [10, 20, 60, 80, 90, 90, 90]);

/** A project with the contracts `bars`, their continuous `series`, and `others`. */
export function futures(bars, series = {}, { keys = {}, others = {} } = {}) {
  const lake = project();
  const layout = [...(keys.interval ? LAYOUT.intradayMany : LAYOUT.dailyMany), ...(keys.keep ? ["oi", "settle"] : [])];
  const dates = bars.map(({ session }) => session).sort();
  const source = {
    ...{ kind: "bars", interval: "1d", calendar: "XNYS", start: dates[0], end: dates.at(-1) },
    source: { type: "files", path: "*.csv" },
    rules: { "thin-session": "off", "low-volume": "off" },
    ...keys,
  };
  const self = Object.assign(lake, {
    setBars: (next, name = "bars.csv") => lake.write(name, csv(next, layout)),
    setSeries(next, more = others) {
      const own = { kind: "continuous", from: "bars", contracts: { NQ: "NQ??" }, ...next };
      lake.configure({ datasets: { bars: source, series: own, ...more } });
    },
    /** Runs, and gives the series' rows and problems. */
    async build() {
      const outcomes = await lake.run();
      const { problems } = outcomes.series;
      const rows = (await lake.rows("series")).sort((a, b) => a.symbol.localeCompare(b.symbol));
      const column = (name) => rows.map((row) => row[name]);
      return { outcomes, rows, problems, column, rules: problems.map(({ rule }) => rule) };
    },
  });
  self.setSeries(series);
  self.setBars(bars);
  return self;
}

/** Monthly contracts of two roots, each in contango or not, whose volume wanders from one to the next. */
export function randomCurve(seed, days) {
  const next = random(seed);
  return ["CL", "NG"].flatMap((root) =>
    [..."GHJKMN"].flatMap((code, k) => {
      let close = 60 + 8 * next();
      const peak = 12 * k + 4 * next();
      return days.map((session, i) => {
        const open = close + next.below(5) / 4 - 0.5;
        close = open + next.below(9) / 4 - 1;
        const volume = Math.round(1 + 1000 * (0.5 + next()) * Math.exp(-Math.abs(i - peak) / 8));
        const range = { open, high: Math.max(open, close), low: Math.min(open, close) };
        return flat(`${root}${code}5`, session, close, volume, range);
      });
    }),
  );
}

export const ENERGY = { contracts: { CL: "CL??", NG: "NG??" } };
