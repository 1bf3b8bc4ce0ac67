/** Tells a file in which a symbol has no row from one that has not come, where numbers count whole files' messages. */

import { remember } from "../../base/collections.ts";
import type { Day } from "../../base/day.ts";
import { Coverage } from "../../kinds/book/coverage.ts";
import { type Bridge, Chain, type Linked } from "../../kinds/book/links.ts";
import type { Computation } from "../kind.ts";
import { readEvents } from "./events.ts";
import type { Feed } from "./silence.ts";
import type { EventsOn } from "./slices.ts";

/** Undefined for a session with no events. Each is read once, and only if it is asked for. */
export type CoverageOn = (day: Day) => Promise<{ feed: Feed; coverage: Coverage } | undefined>;

export function coverageReader(
  { settings, connection, view }: Computation<{ from: string }>,
  eventsOn: EventsOn,
): CoverageOn {
  const known = new Map<Day, ReturnType<CoverageOn>>();
  async function read(day: Day): ReturnType<CoverageOn> {
    const held = await eventsOn(day);
    if (!held) return undefined;
    const numbered = [...held.slices.values()].filter(({ isNumbered }) => isNumbered);
    const runs = numbered.map(({ symbol, events }) => ({ symbol, day, from: 0, to: events, isNumbered: true }));
    const coverage = new Coverage(held.unloaded);
    for await (const { run, events, start, end } of readEvents(connection, view(settings.from), runs))
      coverage.add(run.symbol, events, start, end);
    return { feed: held.feed, coverage };
  }
  return (day) => remember(known, day, () => read(day));
}

/** For skips within some sessions. Most books have none, so the sessions are read only once one is in sight. */
export class Bridges {
  private readonly days: Day[];
  private readonly coverageOn: CoverageOn;
  private sessions: NonNullable<Awaited<ReturnType<CoverageOn>>>[] | undefined;
  private isNeeded = false;
  private readonly scout = new Chain(() => {
    this.isNeeded = true;
    return true;
  });

  /** `days` are in order. */
  constructor(days: Day[], coverageOn: CoverageOn) {
    this.days = days;
    this.coverageOn = coverageOn;
  }

  /** To be shown one symbol's rows before its own chain is. */
  async expect(rows: Linked, start: number, end: number): Promise<void> {
    if (this.sessions || !rows.message) return;
    for (let i = start; i < end; i++) this.scout.breaks(rows, i);
    if (!this.isNeeded) return;
    this.sessions = [];
    for (const day of this.days) {
      const own = await this.coverageOn(day);
      if (own) this.sessions.push(own);
    }
  }

  readonly bridge: Bridge = (skip) =>
    Coverage.bridge(
      this.sessions!.flatMap(({ feed, coverage }) =>
        feed.last >= skip.since && feed.first <= skip.until ? coverage : [],
      ),
      skip,
    );
}
