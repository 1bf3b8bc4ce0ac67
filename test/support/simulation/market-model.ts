/**
 * What a lake of histories, splits and decisions should hold. It shares no code with barlake.
 *
 * A file holds only the versions that were fetched. A decision is `{ command, symbol, session, seq, seen }`, where `seq`
 * is its place among its partition's, and `seen` counts the file's `versions` and the `decisions` that were in effect
 * when the person looked.
 */

import { isAt, SPLIT } from "./market-vendor.ts";

/** What was sent for a slice, newest first. Nothing on an earlier basis counts. */
function offersFor(spot, versions) {
  const basis = versions.findLast((slices) => slices.length > 0)?.[0].basis;
  const current = versions.filter((slices) => slices[0]?.basis === basis);
  return current.flat().filter(isAt(spot)).reverse();
}

/** A decision is about values, whichever delivery carries them. */
const valuesOf = (slice) => JSON.stringify(slice);

function winnerOf(offers, rulings) {
  for (const offer of offers) {
    const ruling = rulings.get(valuesOf(offer));
    if (ruling === "taken out" || ruling === "barred") return undefined;
    if (!offer.broken || ruling === "accepted") return offer;
  }
}

/** By values: "accepted", "taken out" of the lake, or "barred" from entering it. */
function rulingsOn(spot, versions, decisions) {
  const rulings = new Map();
  const rule = (offer, ruling) => offer && rulings.set(valuesOf(offer), ruling);
  for (const { command, seen } of decisions) {
    const offers = offersFor(spot, versions.slice(0, seen.versions));
    const inEffect = decisions.filter(({ seq }) => seq <= seen.decisions);
    const seenRulings = rulingsOn(spot, versions, inEffect);
    const [newest, loaded] = [offers[0], winnerOf(offers, seenRulings)];
    if (command === "retract") {
      rule(newest, "barred");
      rule(loaded, "taken out");
      continue;
    }
    const passedOver = loaded ? offers.slice(0, offers.indexOf(loaded)) : offers;
    const isReported = newest.broken && !seenRulings.has(valuesOf(newest));
    const restored = passedOver.find((offer) => rulings.get(valuesOf(offer)) === "taken out");
    const wanted = (!isReported && restored) || newest;
    for (const offer of offers.slice(0, offers.indexOf(wanted))) {
      if (rulings.get(valuesOf(offer)) === "barred") rule(offer, "released");
    }
    rule(wanted, "accepted");
  }
  return rulings;
}

function loadedFrom(files, decisions) {
  return files.flatMap(({ versions }) => {
    const spots = new Map(versions.flat().map((slice) => [slice.session, slice]));
    return [...spots.values()].flatMap((spot) => {
      const rulings = rulingsOn(spot, versions, decisions.filter(isAt(spot)));
      return winnerOf(offersFor(spot, versions), rulings) ?? [];
    });
  });
}

function lineOf({ symbol, ts, open, high, low, close, volume, session }, shares = 1) {
  const prices = [open, high, low, close].map((price) => price / shares);
  return [symbol, Date.parse(ts), ...prices, volume * shares, Date.parse(session)].join();
}

/** The rows of `splits`, of the raw `bars` that name them, and of `adjusted`. Both arguments are by dataset. */
export function rawModel(files, decisions) {
  const splits = loadedFrom(files.splits, decisions.splits);
  const ratio = splits[0]?.value ?? 1;
  const bars = loadedFrom(files.bars, decisions.bars).filter((bar) => !isAt(SPLIT)(bar) || ratio === SPLIT.ratio);
  const adjusted = bars.map((bar) => {
    const shares = bar.symbol === SPLIT.symbol && bar.session < SPLIT.session ? ratio : 1;
    return [lineOf(bar, shares), 1 / shares, shares].join();
  });
  return {
    splits: splits.map(({ symbol, session, type, value }) => [symbol, Date.parse(session), type, value].join()),
    bars: bars.map((bar) => lineOf(bar)),
    adjusted,
  };
}

/** The rows of `bars` that the vendor adjusts, and of `ranges`: each symbol's count and extremes. */
export function adjustingModel(files, decisions) {
  const bars = loadedFrom(files.bars, decisions.bars);
  const ranges = [...new Set(bars.map(({ symbol }) => symbol))].map((symbol) => {
    const closes = bars.filter((bar) => bar.symbol === symbol).map(({ close }) => close);
    return [symbol, closes.length, Math.min(...closes), Math.max(...closes)].join();
  });
  return { bars: bars.map((bar) => lineOf(bar)), ranges };
}
