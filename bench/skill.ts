// How often the mean IC of pure noise is beyond twice its stated error. It should be about 5 times in 100.
// Usage: npx tsx bench/skill.ts [SEEDS]

import { centredRanks } from "../shared/derive/model/ranks.ts";
import { noProducts, productsOf, ridgeScores, solveRidge } from "../shared/derive/model/ridge.ts";
import { meanWithError } from "../shared/derive/skill/mean.ts";
import { random } from "../test/support/bars.ts";

const SEEDS = Number(process.argv[2] ?? 2000);
const [SYMBOLS, HORIZONS, LENGTHS] = [20, [1, 5, 21], [100, 250, 1000]];
const [PAST, MIN_SESSIONS, RETRAIN] = [60, 252, 63];
const FIRST = PAST + MIN_SESSIONS + 23;
const DATES = FIRST + 1000;
const EVERYONE = Array.from({ length: SYMBOLS }, (_, i) => i);

const eachDate = (make) => Array.from({ length: DATES }, (_, date) => make(date));

function correlation(a, b) {
  let [both, left, right] = [0, 0, 0];
  for (let i = 0; i < SYMBOLS; i++) [both, left, right] = [both + a[i] * b[i], left + a[i] ** 2, right + b[i] ** 2];
  return both / Math.sqrt(left * right);
}

/** The ranks of the scores on each date, by a fit on all labels that had ended. */
function walkForward(features, labels, horizon) {
  const products = noProducts(features.length);
  let [fit, learnt] = [undefined, PAST];
  return eachDate((date) => {
    if (date < FIRST) return undefined;
    const ranksOn = (day) => features.map((feature) => feature[day]);
    if ((date - FIRST) % RETRAIN === 0) {
      for (; learnt + 1 + horizon <= date; learnt++) {
        const more = productsOf(ranksOn(learnt), labels[learnt], EVERYONE);
        for (let i = 0; i < more.length; i++) products[i] += more[i];
      }
      fit = solveRidge(products, features.length, 1);
    }
    return centredRanks(ridgeScores(fit, ranksOn(date)));
  });
}

const beyond = {};
for (let seed = 0; seed < SEEDS; seed++) {
  const next = random(seed);
  const normal = () => Math.sqrt(-2 * Math.log(1 - next())) * Math.cos(2 * Math.PI * next());
  const prices = [new Float64Array(SYMBOLS)];
  while (prices.length < DATES + 23) prices.push(prices.at(-1).map((price) => price + normal()));
  const change = (from, to) => prices[to].map((price, i) => price - prices[Math.max(0, from)][i]);
  const noise = (persistence) => {
    let values = Float64Array.from(EVERYONE, normal);
    return eachDate(() => {
      if (persistence < 1)
        values = values.map((value) => persistence * value + Math.sqrt(1 - persistence ** 2) * normal());
      return centredRanks(values);
    });
  };
  const [fresh, slow, fixed] = [0, 0.95, 1].map(noise);
  const returns = [5, 20, PAST].map((bars) => eachDate((date) => centredRanks(change(date - bars, date))));
  for (const horizon of HORIZONS) {
    const labels = eachDate((date) => change(date + 1, date + 1 + horizon));
    const ranks = labels.map(centredRanks);
    const scores = {
      "fresh each date": fresh,
      "autocorrelated by 0.95": slow,
      "never changing": fixed,
      "the last 60 bars' return": returns[2],
      "ridge on noise": walkForward([fresh, slow, fixed], labels, horizon),
      "ridge on past returns": walkForward(returns, labels, horizon),
    };
    for (const [name, own] of Object.entries(scores)) {
      const ics = own.slice(FIRST).map((score, i) => correlation(score, ranks[FIRST + i]));
      beyond[name] ??= {};
      for (const dates of LENGTHS) {
        const { mean, stderr } = meanWithError(ics.slice(0, dates), horizon);
        const cell = `h ${horizon}, n ${dates}`;
        beyond[name][cell] = (beyond[name][cell] ?? 0) + Number(Math.abs(mean) > 2 * stderr);
      }
    }
  }
}
for (const row of Object.values(beyond))
  for (const cell in row) row[cell] = Math.round((1000 * row[cell]) / SEEDS) / 10;
console.table(beyond);
