/** A rate limit that every worker of a lake keeps together, by reserving its turns in the manifest. */

import { setTimeout as sleep } from "node:timers/promises";
import { HOUR, MINUTE, SECOND } from "../../base/day.ts";
import type { Ports } from "../../dataset/ports.ts";
import { commit, type Log } from "../../store/commit.ts";

/** By host: the time of the first request that no worker has reserved. */
const turnLog: Log<{ free: number }> = "turns";

/** A reservation further ahead than this comes from a wrong clock, and is ignored. */
const LONGEST_QUEUE = HOUR;

/** The milliseconds between requests at a rate such as `5/s` or `300/m`. */
export function gapOf(rateLimit: string): number {
  return (rateLimit.endsWith("s") ? SECOND : MINUTE) / Number.parseInt(rateLimit, 10);
}

export interface Pace {
  /** Resolves when one more request may go. */
  turn(): Promise<void>;
  /** Gives nobody a turn for this many milliseconds. */
  pause(time: number): Promise<void>;
}

export function pace(ports: Ports, host: string, gap: number): Pace {
  /** Moves the first free turn on, and tells where it stood. */
  async function reserve(move: (free: number) => number): Promise<number> {
    let start = 0;
    await commit(ports, turnLog, [host], async ([head]) => {
      const [now, free] = [Date.now(), head?.entry?.body.free ?? 0];
      start = free > now && free < now + LONGEST_QUEUE ? free : now;
      return [{ free: move(start) }];
    });
    return start;
  }

  // Requests that arrive while a reservation is being written share the next one, so one process never has two
  // commits to this log in conflict.
  let last: Promise<unknown> = Promise.resolve();
  let gathering: { size: number; start: Promise<number> } | undefined;
  function gather(): NonNullable<typeof gathering> {
    const start = last.then(() => {
      const { size } = gathering!;
      gathering = undefined;
      return reserve((free) => free + size * gap);
    });
    last = start.catch(() => {});
    return { size: 0, start };
  }

  let pausedUntil = 0;
  return {
    async turn() {
      do {
        gathering ??= gather();
        const place = gathering.size++;
        const wait = (await gathering.start) + place * gap - Date.now();
        if (wait > 0) await sleep(Math.ceil(wait) + 1);
      } while (Date.now() < pausedUntil);
    },
    async pause(time) {
      pausedUntil = Math.max(pausedUntil, Date.now() + time);
      await reserve((free) => Math.max(free, pausedUntil));
    },
  };
}
