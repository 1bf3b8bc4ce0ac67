/** What to write in barlake.yaml to get past a roll that has no price, under the settings that it has. */

import type { Month } from "../../base/contracts.ts";
import { type Day, formatDay } from "../../base/day.ts";
import { firstChoice, type Leg, leaderOf, type Rule, type Unpriced } from "./choose.ts";
import type { Eve } from "./prices.ts";
import { yamlText } from "./problems.ts";
import type { Entry, Roll } from "./settings.ts";
import type { Traded } from "./traded.ts";

export interface Stopped {
  root: string;
  roll: Roll;
  rule: Rule;
  /** The root's own, from the YAML or a universe. */
  entries: Entry[];
  sessions: Traded[][];
  legs: Leg[];
  unpriced: Unpriced;
  arePriced(eves: Eve[]): Promise<boolean[]>;
}

/** A roll on `day` to the second contract of `eve`. */
interface Move {
  day: Day;
  eve: Eve;
}

export async function remedyOf(stopped: Stopped): Promise<string> {
  const move = await pricedMove(stopped);
  const ways = ["Load any bars that are missing."];
  if (move)
    ways.push(
      `Or roll after ${formatDay(move.eve[0].day)}, when both have a price: ${linesOf(stopped, move.day, move.eve[1], move.eve[0].month!)}`,
    );
  else {
    const start = nextStart(stopped);
    if (start !== undefined) ways.push(`Or begin the dataset after the gap: write \`start: ${formatDay(start)}\``);
  }
  return ways.join(" ");
}

/** The nearest earlier roll that has a price, or else the nearest later one that a schedule could wait for. */
async function pricedMove({ roll, entries, sessions, legs, unpriced, arePriced }: Stopped): Promise<Move | undefined> {
  const { day: stop, held } = unpriced;
  const later = sessions.find(([own]) => own!.day === stop)!.filter(({ month }) => month! > held);
  const wanted = unpriced.wanted ?? (later.length > 0 ? leaderOf(later) : undefined);
  const since = legs.find(({ month }) => month === held)?.first ?? Infinity;
  const mayWait = !roll.by && !roll.cycle && wanted !== undefined;
  const until = mayWait ? (entries.find(([, month]) => month > wanted)?.[0] ?? Infinity) - 1 : stop;
  const moves = sessions.slice(1).flatMap(([own], i): Move[] => {
    const [old, next] = [held, wanted].map((one) => sessions[i]!.find(({ month }) => month === one));
    return old && next && old.day >= since && own!.day <= until ? [{ day: own!.day, eve: [old, next] }] : [];
  });
  const priced = await arePriced(moves.map(({ eve }) => eve));
  const sound = moves.filter((_, i) => priced[i]);
  return sound.findLast(({ day }) => day <= stop) ?? sound[0];
}

/** How to schedule `next` from `day` on. Earlier entries for a contract after `held` must go. */
export function linesOf(
  { root, roll, entries }: Pick<Stopped, "root" | "roll" | "entries">,
  day: Day,
  next: Traded,
  held: Month = next.month!,
): string {
  const isInTheWay = ([from, month]: Entry): boolean =>
    from < day ? month > held : from === day || month <= next.month!;
  const dates = entries.filter(isInTheWay).map(([from]) => formatDay(from));
  const instead = dates.length > 0 ? `, in place of ${dates.join(" and ")}` : "";
  if (roll.listed) return `in ${roll.listed}, list ${next.contract} from ${formatDay(day)}${instead}`;

  const entry = `${formatDay(day)}: ${yamlText(next.contract)}`;
  if (roll.entries && Object.hasOwn(roll.entries, root))
    return `under roll.schedule.${root}, write \`${entry}\`${instead}`;
  const own = `${yamlText(root)}: { ${entry} }`;
  if (roll.entries) return `under roll.schedule, write \`${own}\``;
  const { by, cycle } = roll;
  const keys = Object.entries({ ...(by && { by }), ...cycle }).map(([key, value]) => `${key}: ${value}`);
  return `write \`roll: { ${keys.join(", ")}, schedule: { ${own} } }\``;
}

/** The first session from the stop on in which a series would begin with a bar of a later contract. */
function nextStart({ sessions, rule, unpriced }: Stopped): Day | undefined {
  const begins = (session: Traded[], i: number): boolean => {
    const first = firstChoice(session, sessions[i - 1], rule);
    return session[0]!.day >= unpriced.day && first > unpriced.held && session.some(({ month }) => month === first);
  };
  return sessions.find(begins)?.[0]?.day;
}
