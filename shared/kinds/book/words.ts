/** Vendors' words for actions and sides. */

import { ACTIONS, type Action } from "./events.ts";
import type { BookSettings } from "./settings.ts";

/** `delete` takes off a whole order or level, and `snapshot` states one as part of a snapshot. */
export type Meaning = Action | "delete" | "snapshot";

const ofAll: Record<string, Meaning> = {
  ...Object.fromEntries(ACTIONS.map((action) => [action, action])),
  reset: "clear",
  resume: "halt",
  remove: "delete",
  delete: "delete",
  snap: "snapshot",
  snapshot: "snapshot",
  // Databento's.
  a: "add",
  c: "cancel",
  m: "modify",
  r: "clear",
  t: "trade",
  f: "fill",
  n: "none",
};

const OF_ORDERS = new Map(
  Object.entries<Meaning>({ ...ofAll, new: "add", insert: "add", update: "modify", change: "modify" }),
);
const OF_LEVELS = new Map(
  Object.entries<Meaning>({ ...ofAll, new: "set", insert: "set", update: "set", change: "set" }),
);

/** Its types from 1 on. The sixth is an auction's cross, and the seventh the start or end of a halt. */
const LOBSTER: Meaning[] = ["add", "cancel", "cancel", "execute", "trade", "trade", "halt"];

const SIDE_WORDS = new Map<string, number>([
  ...["bid", "bids", "b", "buy", "1"].map((word) => [word, 0] as const),
  ...["ask", "asks", "a", "offer", "sell", "s", "-1"].map((word) => [word, 1] as const),
  ...["n", "none", "null", "nan"].map((word) => [word, -1] as const),
]);

/** pandas writes 1 as 1.0 in a column with gaps. */
function plain(word: string): string {
  return word.toLowerCase().replace(/^(-?\d)\.0$/, "$1");
}

function given<T>(words: Record<string, T> | undefined, word: string): T | undefined {
  return words && Object.hasOwn(words, word) ? words[word] : undefined;
}

/** LOBSTER's type of a message, from 1, if the word is one and `words` does not say otherwise. */
export function lobsterType({ words }: BookSettings, word: string): number | undefined {
  return /^[1-7]$/.test(plain(word)) && !given(words?.action, word) ? Number(word) : undefined;
}

export function meaningOfAction(settings: BookSettings, word: string, hasOrders: boolean): Meaning | undefined {
  const type = hasOrders ? lobsterType(settings, word) : undefined;
  if (type) return LOBSTER[type - 1];
  return given(settings.words?.action, word) ?? (hasOrders ? OF_ORDERS : OF_LEVELS).get(plain(word));
}

/** Its place in `SIDES`, or -1 for none. */
export function meaningOfSide({ words }: BookSettings, word: string): number | undefined {
  const own = given(words?.side, word);
  return SIDE_WORDS.get(own === undefined ? plain(word) : (own ?? "none"));
}

export function isLobsterSide(word: string): boolean {
  return /^-?1$/.test(plain(word));
}

export function meaningOfTruth(word: string): boolean | undefined {
  return /^(true|t|yes|y|1)$/.test(plain(word)) || (/^(false|f|no|n|0)$/.test(plain(word)) ? false : undefined);
}
