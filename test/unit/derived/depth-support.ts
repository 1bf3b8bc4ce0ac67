import { project } from "../../support/project.ts";
import { at, csv, DAY } from "../ticks/support.ts";

export function lakeOf(files, keys = {}, depth = {}) {
  const source = { type: "files", path: "*.csv" };
  const book = { kind: "book", calendar: "XNYS", start: DAY, end: DAY, source, ...keys };
  const lake = project({ datasets: { book, depth: { kind: "depth", from: "book", interval: "1h", ...depth } } });
  lake.setClock("2025-07-01");
  /** Gives the rules that stand, and each time's levels as `hour:bid×size…`, with hours counted from the first open. */
  async function deliver(more) {
    for (const [name, content] of Object.entries(more)) lake.write(`${name}.csv`, content);
    const outcome = await lake.run();
    const shown = new Map();
    for (const { symbol, ts, bid, bid_size } of await lake.rows("depth")) {
      const key = `${symbol}${(Date.parse(ts) - Date.parse(at(0))) / 3_600_000}`;
      shown.set(key, [...(shown.get(key) ?? []), `${bid}×${bid_size}`]);
    }
    return {
      rules: [...new Set([...outcome.book.problems, ...outcome.depth.problems].map(({ rule }) => rule))],
      levels: [...shown].map(([key, levels]) => `${key}:${levels}`).join(" "),
    };
  }
  return { lake, deliver, first: deliver(files) };
}

export const outcomeOf = (files, keys = {}) => lakeOf(files, keys).first;
export const HOUR = 3600;
/** Each row is `hours number action size symbol`, of the bid at 10. */
export const numbered = (...rows) =>
  csv(
    "time,symbol,sequence,action,side,price,size",
    rows.map((row) => {
      const [hours, number, action, size, symbol = "A"] = row.split(" ");
      return [at(Math.round(hours * HOUR)), symbol, number, action, "bid", 10, size];
    }),
  );
export const sizes = (symbol, ...own) =>
  own.flatMap((size, hour) => (size ? [`${symbol}${hour}:10×${size}`] : [])).join(" ");

/** The rules that stand, and one symbol's levels of the first session. */
export const firstDay = ({ rules, levels }, symbol = "A") => [
  rules,
  levels
    .split(" ")
    .filter((time) => new RegExp(`^${symbol}\\d:`).test(time))
    .join(" "),
];
