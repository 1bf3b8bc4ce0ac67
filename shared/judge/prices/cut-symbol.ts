/** The rule `incomplete-session` for a busy symbol whose own file is cut short, while other symbols' files are not. */

import { groupBy } from "../../base/collections.ts";
import { type Day, MINUTE } from "../../base/day.ts";
import { some } from "../../base/text.ts";
import { type Verdict, verdict } from "../../dataset/rules.ts";
import { DAYS_AFTER, DAYS_BEFORE } from "../neighbourhood.ts";
import type { Endings } from "./endings.ts";
import { tolerated } from "./lacking-symbol.ts";
import { FEWEST_NEIGHBOURS } from "./neighbours.ts";
import type { PriceDataset } from "./settings.ts";
import type { Share, Silence, Tape, Tapes } from "./tapes.ts";
import { alikeAmong, during, isFarLonger, longest, mayLackHours, silencesIn } from "./tapes.ts";
import type { Timelines } from "./timelines.ts";

/** In a wide market, some stock's opening auction is late every day. */
const LATE_OPENING = 30 * MINUTE;

export function cutSymbols(
  dataset: PriceDataset,
  { tapeOn, tapesFrom }: Tapes,
  { timelines, endings }: { timelines: Timelines; endings: Endings },
): (day: Day) => Verdict[] {
  function cutIn({ session }: Tape, symbol: string, shares: Share[]): Silence | undefined {
    const { day, open, close } = session;
    const telling = silencesIn(session, shares).filter(
      (silence) => mayLackHours(dataset, silence) && (silence.start > 0 || silence.length >= LATE_OPENING),
    );
    if (telling.length === 0) return undefined;
    const withSymbol = (tapes: Tape[]): Tape[] => tapes.filter(({ bySymbol }) => bySymbol.has(symbol));
    const before = tapesFrom(day, -1, DAYS_BEFORE);
    const [earlier, later] = [withSymbol(before), withSymbol(tapesFrom(day, 1, DAYS_AFTER))];
    const isListing = earlier.length === 0 && before.length > 0;
    const isEnding =
      later.length === 0 &&
      (endings.hasEnded(symbol, day, timelines.around(symbol, day).earlier) || endings.mayExpire(symbol, day));
    const others = alikeAmong(earlier.length < FEWEST_NEIGHBOURS ? [...earlier, ...later] : earlier, session);
    const usual = others.map((tape) => silenceOf(tape, symbol));
    return telling.find(
      (silence) =>
        !(isListing && silence.start === 0) &&
        !(isEnding && silence.end === close - open) &&
        isFarLonger(silence, usual),
    );
  }

  return (day) => {
    const tape = tapeOn(day);
    if (!tape || tape.bySymbol.size < 2) return [];
    const alone = tape.shares.filter(({ bySymbol }) => bySymbol.size === 1);
    const cut = [...groupBy(alone, ({ bySymbol }) => [...bySymbol.keys()][0]!)].flatMap(([symbol, shares]) => {
      const hasOnlyOwn =
        shares.flatMap(({ bySymbol }) => bySymbol.get(symbol)!).length === tape.bySymbol.get(symbol)!.length;
      const silence = hasOnlyOwn && cutIn(tape, symbol, shares);
      if (!silence) return [];
      const { name } = shares.find(({ start, end }) => end === silence.start || start === silence.end) ?? shares[0]!;
      return [`${symbol} (${name}) ${during(tape.session, silence)}`];
    });
    if (cut.length === 0) return [];
    const message = `the session is not complete: there is no row of ${some(cut, (text) => text)}, unlike in other sessions`;
    const remedy =
      "Ask the vendor for the whole file. If the symbol was halted or has stopped trading, run barlake accept.";
    const verdicts = verdict(dataset.rules, "incomplete-session", message, { remedy });
    return tolerated(dataset, verdicts, cut.length / tape.bySymbol.size);
  };
}

/** Only its length is of use, since a shared file does not say how many of its rows are the symbol's. */
function silenceOf({ session, bySymbol }: Tape, symbol: string): Silence {
  return longest(
    silencesIn(
      session,
      bySymbol.get(symbol)!.map((stretch) => ({ ...stretch, rows: 0 })),
    ),
  );
}
