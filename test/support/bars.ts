/** Seeded vendor files. Session times are plain arithmetic, so that no expectation leans on barlake's calendar. */

const MINUTE = 60_000;
const DAY = 86_400_000;

/** Numbers in [0, 1) that depend only on `seed`, a number or a text. */
export function random(seed) {
  let state = 2166136261;
  for (const character of String(seed)) state = Math.imul(state ^ character.codePointAt(0), 16777619);
  const next = () => {
    state = (state + 0x9e3779b9) | 0;
    let mixed = Math.imul(state ^ (state >>> 16), 0x21f0aaad);
    mixed = Math.imul(mixed ^ (mixed >>> 15), 0x735a2d97);
    return ((mixed ^ (mixed >>> 15)) >>> 0) / 2 ** 32;
  };
  const below = (n) => Math.floor(next() * n);
  return Object.assign(next, {
    below,
    chance: (share) => next() < share,
    pick: (items) => items[below(items.length)],
  });
}

const HOLIDAYS = "01-01 01-09 01-20 02-17 04-18 05-26 06-19 07-04 09-01 11-27 12-25".split(" ");
const HALF_DAYS = ["07-03", "11-28", "12-24"];

function monthAndDay(date) {
  if (!date.startsWith("2025-")) throw new Error(`Only New York's 2025 is known here, not ${date}`);
  return date.slice(5);
}

/** Monday to Friday, both ends included. */
export function weekdays(from, to) {
  const dates = [];
  for (let time = Date.parse(from); time <= Date.parse(to); time += DAY) {
    if (new Date(time).getUTCDay() % 6 !== 0) dates.push(new Date(time).toISOString().slice(0, 10));
  }
  return dates;
}

/** New York's sessions, within 2025. */
export function sessions(from, to) {
  return weekdays(from, to).filter((date) => !HOLIDAYS.includes(monthAndDay(date)));
}

/** When New York opened and closed on a date of 2025, in milliseconds. */
export function hoursOf(date) {
  const summer = date >= "2025-03-09" && date < "2025-11-02";
  const open = Date.parse(`${date}T${summer ? 13 : 14}:30:00Z`);
  return { open, close: open + (HALF_DAYS.includes(monthAndDay(date)) ? 210 : 390) * MINUTE };
}

/** `2025-06-16T13:30:00Z`. */
export function iso(time) {
  return new Date(time).toISOString().replace(".000", "");
}

function bar(next, symbol, session, ts, { price = 100, volume = 10_000 }) {
  const near = (share) => Number((price * (1 + share)).toPrecision(6));
  const prices = {
    open: near(next() / 100),
    high: near(0.01 + next() / 100),
    low: near(-next() / 100),
    close: near(next() / 100),
  };
  return { symbol, ts, ...prices, volume: Math.round(volume * (0.9 + next() / 5)), session };
}

/**
 * One symbol's bars for one session, shaped as `project.rows()` gives them.
 * Options: `minutes` (5), `hours` (New York's), `price` (100), `volume` (10,000 a bar), `seed` (another gives other values).
 */
export function intraday(symbol, session, options = {}) {
  const { minutes = 5, hours = hoursOf(session), seed = 0 } = options;
  const next = random(`${symbol}/${session}/${seed}`);
  const bars = [];
  for (let time = hours.open; time < hours.close; time += minutes * MINUTE) {
    bars.push(bar(next, symbol, session, iso(time), options));
  }
  return bars;
}

/** One symbol's daily bars. A date's values do not depend on the other dates. Options: `price`, `volume`, `seed`. */
export function daily(symbol, dates, options = {}) {
  return dates.map((date) => {
    const ts = date.startsWith("2025-") ? iso(hoursOf(date).open) : `${date}T00:00:00Z`;
    return bar(random(`${symbol}/${date}/${options.seed ?? 0}`), symbol, date, ts, options);
  });
}

const VALUES = ["open", "high", "low", "close", "volume"];

/** The columns of common vendor files. `date` is the bar's session. */
export const LAYOUT = {
  intraday: ["ts", ...VALUES],
  daily: ["date", ...VALUES],
  intradayMany: ["symbol", "ts", ...VALUES],
  dailyMany: ["symbol", "date", ...VALUES],
};

/** A vendor's CSV text. Bar `i` is on line `i + 2`. */
export function csv(bars, columns = LAYOUT.intraday) {
  const quoted = (text) => (/[",\n]/.test(text) ? `"${text.replaceAll('"', '""')}"` : text);
  const line = (bar) => columns.map((name) => quoted(String(bar[name === "date" ? "session" : name] ?? "")));
  return [columns, ...bars.map(line)].map((cells) => `${cells.join()}\n`).join("");
}

/** The bars, with some values of one changed. */
export function edited(bars, index, changes) {
  return bars.with(index, { ...bars.at(index), ...changes });
}
