/** Asks about the actions that a master cannot give to one security for certain. */

import { groupBy } from "../../base/collections.ts";
import { formatDay } from "../../base/day.ts";
import { type Court, raise } from "./doubts.ts";
import { isTrusted, type Stated } from "./history.ts";
import { UNLISTED } from "./securities.ts";
import type { Sessions } from "./sessions.ts";

const RULE = "ambiguous-owner";

/** A share may trade off the exchange for so many days between the end of its listing and its delisting. */
const WINDING_UP = 92;

/** So many days after the last holder's bars, a delisting is taken for that of a next holder which has traded. */
const PAID_WITHIN = 366;

export function doubtOwners(court: Court, actions: Stated[], sessions: Sessions): void {
  doubtRenamed(court, actions, sessions);
  for (const action of actions) doubtEnded(court, action, sessions);
  doubtSuccessors(court, actions, sessions);
}

/** An action under a ticker that a security took later is that security's, unless something else traded under it then. */
function doubtRenamed(court: Court, actions: Stated[], { strangers }: Sessions): void {
  const byTicker = groupBy(strangers, ({ symbol }) => symbol);
  for (const action of actions) {
    const { id, symbol, day, held } = action;
    const others = byTicker.get(symbol);
    if (held || !others || id.startsWith(UNLISTED) || !isTrusted(action)) continue;
    if (day < others[0]!.day || day > others.at(-1)!.day) continue;
    const evidence = `may be that of ${id}, which had the ticker at another time, or of what then traded as ${symbol}`;
    const hint = `It is taken for that of ${id}. If it is the other's, add that security to the master.`;
    raise(court, { action, rule: RULE, evidence, hint });
  }
}

/** What follows the end of a listing is that security's, unless something has traded under the ticker since. */
function doubtEnded(court: Court, action: Stated, { byId }: Sessions): void {
  const { id, symbol, day, type, ended } = action;
  if (ended === null || (type === "delisting" && day - ended <= WINDING_UP)) return;
  const since = byId.get(UNLISTED + symbol)?.find((own) => own.day > ended && own.day < day);
  if (!since) return;
  if (!byId.has(id)) action.id = since.id;
  else if (isTrusted(action)) {
    const evidence = `may be that of ${id}, whose listing ended on ${formatDay(ended)}, or of what traded as ${symbol} from ${formatDay(since.day)}`;
    const hint = `It is taken for that of ${id}. If it is the other's, add that security to the master.`;
    raise(court, { action, rule: RULE, evidence, hint });
  }
}

/** A delisting in the time of a ticker's next holder may be the late one of the last, if that has no other. */
function doubtSuccessors(court: Court, actions: Stated[], { byId, byTicker }: Sessions): void {
  const delistings = actions.filter(({ type }) => type === "delisting");
  const delisted = new Set(delistings.map(({ id }) => id));
  for (const action of delistings) {
    const { id, symbol, day, ended } = action;
    if (!isTrusted(action) || ended !== null) continue;
    const last = byTicker.get(symbol)?.findLast((own) => own.day < day && own.id !== id);
    if (!last || last.id.startsWith(UNLISTED) || delisted.has(last.id) || byId.get(last.id)!.at(-1) !== last) continue;
    if (day - last.day > PAID_WITHIN && byId.get(id)?.some((own) => own.day < day)) continue;
    const evidence = `may be that of ${id}, which then held the ticker, or of ${last.id}, whose bars end on ${formatDay(last.day)}`;
    const hint = `It is taken for that of ${id}. If it is the other's, date it before the ticker changed hands.`;
    raise(court, { action, rule: RULE, evidence, hint });
  }
}
