/**
 * Puts a security's actions before the checks again for each night: those up to that date, with the bars as the lake then
 * had them. Nights that had the same of both are judged once, and those that had all that there is now are not judged again.
 */

import { groupBy } from "../../../base/collections.ts";
import type { Day } from "../../../base/day.ts";
import type { Span } from "../../../base/span.ts";
import { inSpan } from "../../../base/span.ts";
import type { Calendar } from "../../../calendar/types.ts";
import type { Case } from "../../actions/checks.ts";
import { checkSecurity, placeActions } from "../../actions/checks.ts";
import type { Court } from "../../actions/doubts.ts";
import { effectIn, postponed } from "../../actions/halts.ts";
import type { JudgedRow, KeySession, Stated, Swings } from "../../actions/history.ts";
import { between, isTrusted } from "../../actions/history.ts";
import type { JudgedSettings } from "../../actions/judging.ts";
import { FEWEST_MOVES } from "../../actions/moves.ts";
import { RECENT_DAYS } from "../../actions/sessions.ts";
import type { Computation } from "../../kind.ts";
import { readCutoffs, sessionsByEra } from "./earlier-sessions.ts";
import { cutAt } from "./eras.ts";

/** A row of judged.ts. */
export interface Judged {
  id: string;
  day: Day;
  type: string;
  value: number | null;
  dated: Day;
}

/** What the nights of a span made of an action, a jump or a silence. Unless it `stands`, they did not have it. */
export interface Verdict extends Judged, Span {
  stands: boolean;
}

export interface Reaches {
  /** The helper of earlier-marks.ts, and for how many days before a night it knows that night's bars. */
  earlier: string;
  recalled: number;
  /** For how many days an action bears on features. */
  reach: number;
}

/** One security, with its actions as they were before any check of their prices. */
interface Trial {
  court: Court;
  given: Case;
  actions: Stated[];
  sessions: KeySession[];
}

/** No swing leaves an action less room than the first, or more than the second. */
const EXTREMES: Swings[] = [0, 1].map((swing) => ({ moves: FEWEST_MOVES, swing }));

/** `rows` are the latest verdicts on `given`. Gives those that nights had instead, and the nights that are `unsure`. */
export async function retry(
  computation: Computation<JudgedSettings & Reaches>,
  judged: Court,
  given: Case,
  rows: JudgedRow[],
): Promise<{ verdicts: Verdict[]; unsure: Day[] }> {
  const { recalled, reach } = computation.settings;
  const cutoffs = await readCutoffs(computation);
  const nights = [...cutoffs.keys()];
  const court: Court = { ...judged, isUsed: () => false, accepted: new Set(), problems: [] };
  const actionsOf = groupBy(nights.length > 0 ? placeActions(court, given) : [], ({ id }) => id);
  const rowsOf = groupBy(rows, ({ id }) => id);
  const verdicts: Verdict[] = [];
  const unsure = new Set<Day>();
  for await (const { id, era, sessions } of sessionsByEra(computation, given, cutoffs)) {
    const trial = { court, given, actions: actionsOf.get(id) ?? [], sessions };
    const turns = turnsOf(trial);
    for (const span of cutAt(era, turns)) {
      if (era.cutoff === undefined && turns.every((day) => day <= span.from)) continue;
      const own = nights.filter((day) => inSpan(day, span));
      if (own.length === 0) continue;
      const [from, to] = [own[0]!, own.at(-1)!];
      const [then, ...bounds] = stagesOf(trial, from).map((stage) => judge(stage, to));
      const doubt = (day: Day, after: Day): void => {
        for (const night of own) if (night > after && night - day <= reach) unsure.add(night);
      };
      for (const { day } of bounds.flatMap((other) => differences(then!, other))) doubt(day, -Infinity);
      const latest = inEffect(rowsOf.get(id) ?? [], given.byId.get(id)!, given, to);
      for (const row of differences(then!, latest)) {
        const eve = (row.stands ? sessions : given.byId.get(id)!).findLast(({ day }) => day < row.day)?.day ?? row.day;
        const last = era.cutoff === undefined ? to : Math.min(to, eve + recalled);
        if (from <= last) verdicts.push({ ...row, from, to: last });
        if (row.type === "jump" || row.type === "silence") doubt(row.day, last);
      }
    }
  }
  return { verdicts, unsure: [...unsure] };
}

/** The sessions before an action at which too few moves were known, so that later ones stand in. */
function youngOf({ sessions, actions }: Trial): KeySession[] {
  return sessions.filter(
    ({ day, moves, around }, i) =>
      moves < FEWEST_MOVES &&
      around.moves >= FEWEST_MOVES &&
      between(actions, day, sessions[i + 1]?.day ?? day).length > 0,
  );
}

/** The nights on which a young session may have had enough later moves, and did not have all that it has now. */
function growing({ day, moves }: KeySession, { sessions }: Trial, calendar: Calendar): Span {
  let from = day;
  for (let left = FEWEST_MOVES - moves; left > 0 && from < calendar.last; ) if (calendar.session(++from)) left--;
  return { from, to: Math.min(day + RECENT_DAYS, sessions.at(-1)!.day - 1) };
}

/** The days on which the checks get something new. */
function turnsOf(trial: Trial): Day[] {
  const { sessions, actions, given } = trial;
  const grown = youngOf(trial).map((session) => growing(session, trial, given.calendar));
  return [
    ...[...actions, ...sessions.filter(({ follows }, i) => follows || sessions[i - 1]?.traded)].map(({ day }) => day),
    ...grown.flatMap(({ from, to }) => [from, to + 1]),
  ];
}

/** The trial as it stood on a night. Where key sessions do not tell how many later moves that night had, `EXTREMES` follow. */
function stagesOf(trial: Trial, night: Day): Trial[] {
  const young = new Map(youngOf(trial).map((session) => [session, growing(session, trial, trial.given.calendar)]));
  const stage = (unknown?: Swings): Trial => ({
    ...trial,
    actions: between(trial.actions, -Infinity, night),
    sessions: between(trial.sessions, -Infinity, night).map((session) => {
      const grows = young.get(session);
      if (!grows || night > grows.to) return session;
      return { ...session, around: night < grows.from ? session : (unknown ?? session.around) };
    }),
  });
  return [stage(), ...([...young.values()].some((grows) => inSpan(night, grows)) ? EXTREMES.map(stage) : [])];
}

function judge({ court, given, actions, sessions }: Trial, night: Day): Judged[] {
  const own = actions.map((action) => ({ ...action }));
  const accepted = new Set(own.filter((_, i) => court.accepted.has(actions[i]!)));
  const breaks = sessions.length > 0 ? checkSecurity({ ...court, accepted, problems: [] }, sessions, own, given) : [];
  // What waits for the end of a halt that still went on has no date yet.
  const last = sessions.at(-1)?.day ?? night;
  return inEffect([...own, ...breaks], sessions, given, night).filter(({ day, dated }) => day === dated || day <= last);
}

/** The rows that have taken effect by a night. A delisting bears on labels alone, which go by the latest verdicts. */
function inEffect(rows: JudgedRow[], sessions: KeySession[], { basis }: Case, night: Day): Judged[] {
  return postponed(rows, effectIn(sessions, basis)).flatMap((row) => {
    const { id, day, type, value, dated = day } = row;
    return type === "delisting" || day > night ? [] : [{ id, day, type, value: isTrusted(row) ? value : null, dated }];
  });
}

/** What turns `latest` into `then`. */
function differences(then: Judged[], latest: Judged[]): Omit<Verdict, keyof Span>[] {
  const byPlace = (rows: Judged[]): Map<string, Judged> => new Map(rows.map((row) => [`${row.day}/${row.type}`, row]));
  const [was, is] = [byPlace(then), byPlace(latest)];
  return [...new Map([...is, ...was])].flatMap(([place, row]) => {
    const [a, b] = [was.get(place), is.get(place)];
    return a?.value === b?.value && a?.dated === b?.dated ? [] : [{ ...row, stands: a !== undefined }];
  });
}
