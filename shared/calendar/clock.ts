import { DAY, type Day, HOUR, MINUTE } from "../base/day.ts";
import type { Zone } from "../base/zone.ts";

/** Reads `HH:MM`, up to 24:00, as milliseconds after midnight; NaN for anything else. */
export function parseClock(text: string): number {
  const parts = /^(\d{1,2}):([0-5]\d)$/.exec(text);
  const time = parts ? Number(parts[1]) * HOUR + Number(parts[2]) * MINUTE : Number.NaN;
  return time <= DAY ? time : Number.NaN;
}

export function formatClock(time: number): string {
  return time === DAY ? "24:00" : new Date(time).toISOString().slice(11, 16);
}

/** When clocks first show `clock` on `day`. A time that they skip is read as if they had not yet changed. */
export function instantAt(zone: Zone, day: Day, clock: number): number {
  const wall = day * DAY + clock;
  return zone.instants(wall)[0] ?? wall - (zone.toWall(wall - DAY) - (wall - DAY));
}

/** What clocks show at `time`, in milliseconds after the midnight that starts `day`. */
export function clockAt(zone: Zone, day: Day, time: number): number {
  return zone.toWall(time) - day * DAY;
}
