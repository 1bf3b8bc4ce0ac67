/** An invented market that trades on weekdays. The same arguments always give the same prices. */

const DAY = 86_400_000;

export function weekdays(from, to) {
  const dates = [];
  for (let time = Date.parse(from); time <= Date.parse(to); time += DAY) {
    if (new Date(time).getUTCDay() % 6 !== 0) dates.push(new Date(time).toISOString().slice(0, 10));
  }
  return dates;
}

/** One stock's bars as they traded, with a dividend each quarter. `splits` maps a date to its ratio. */
export function stock(symbol, dates, splits = {}) {
  let state = [...symbol].reduce((seed, letter) => (seed * 131 + letter.charCodeAt(0)) % 1_000_003, 1) + 1;
  const random = () => {
    state = (state * 48_271) % 2_147_483_647;
    return state / 2_147_483_647;
  };
  const cents = (price) => Math.round(price * 100) / 100;
  let close = 200 + 200 * random();
  const paysOn = Math.floor(65 * random());
  return dates.map((date, i) => {
    const split = splits[date] ?? 1;
    const dividend = i % 65 === paysOn ? cents((0.005 * close) / split) : 0;
    const open = cents(close / split - dividend);
    close = cents(open * (0.9851 + 0.03 * random()));
    const [high, low] = [cents(Math.max(open, close) * 1.004), cents(Math.min(open, close) * 0.996)];
    return { symbol, date, open, high, low, close, volume: Math.round(1e6 * (1 + random())), split, dividend };
  });
}

/** The bars as a vendor that adjusts for splits shows them. */
export function splitAdjusted(bars) {
  const adjusted = [];
  let shares = 1;
  for (const bar of bars.toReversed()) {
    const prices = ["open", "high", "low", "close", "dividend"].map((key) => [key, +(bar[key] / shares).toFixed(4)]);
    adjusted.push({ ...bar, ...Object.fromEntries(prices), volume: bar.volume * shares });
    shares *= bar.split;
  }
  return adjusted.reverse();
}

export const OHLCV = ["date", "open", "high", "low", "close", "volume"];

export function csv(rows, columns) {
  return `${[columns, ...rows.map((row) => columns.map((name) => row[name]))].join("\n")}\n`;
}
