/** Simulated panels for the shuffled-label test. */

import { random } from "../../support/bars.ts";

/**
 * Returns with heavy tails, a market factor, spells of volatility and, at times, a true signal. The features are the
 * last return, the price level, a slow average and the signal. `leak` adds the date's market return with that much noise.
 */
export function simulated(seed, { dates, symbols, leak } = {}) {
  const next = random(seed);
  const normal = () => Math.sqrt(-2 * Math.log(1 - next())) * Math.cos(2 * Math.PI * next());
  const heavy = () => normal() / Math.sqrt((normal() ** 2 + normal() ** 2 + normal() ** 2 + normal() ** 2) / 4);
  const [beta, edge] = [next.pick([0, 0.5, 1, 2]), next.pick([0, 0.05, 0.3])];
  const stocks = Array.from({ length: symbols ?? next.pick([10, 20, 50]) }, () => ({
    level: normal(),
    last: 0,
    slow: 0,
  }));
  let mood = 0;
  return Array.from({ length: dates ?? next.pick([30, 60, 120, 250]) }, () => {
    mood = 0.9 * mood + 0.2 * normal();
    const market = beta * heavy();
    const section = stocks.map((stock) => {
      const signal = normal();
      const label = 0.01 * Math.exp(mood) * (market + heavy() + edge * signal);
      const features = [stock.last, stock.level, stock.slow, signal];
      Object.assign(stock, { last: label, level: stock.level + label, slow: 0.9 * stock.slow + Math.abs(label) });
      return { features, label };
    });
    if (leak === undefined) return section;
    const ahead = (section.reduce((total, { label }) => total + label, 0) / section.length) * (1 + leak * normal());
    return section.map(({ features, label }) => ({ features: [...features, ahead], label }));
  });
}
