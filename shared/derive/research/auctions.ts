/** An intraday bar that holds the closing auction is complete only some time after its end. */

import { DAY, MINUTE } from "../../base/day.ts";
import { parseInterval } from "../../base/interval.ts";
import type { Input, Resolver } from "../kind.ts";
import type { ResampleSettings } from "../resample/settings.ts";
import type { Timing } from "./settings.ts";

/** An auction's print has come by then. */
const AUCTION_MINUTES = 15;

/** Refuses a panel that could trade after the close on an auction which was yet to be printed. `names` are what it reads. */
export function refuseEarlyAuctions(
  { extended, interval, latency }: Timing,
  names: string[],
  resolver: Resolver,
): void {
  if (!extended || interval === DAY || latency >= AUCTION_MINUTES * MINUTE) return;
  const holder = names.map((name) => withAuction(name, resolver)).find(Boolean);
  if (!holder) return;
  const remedy = `Keep to regular hours, take closeAuction off ${holder.name}, or set a latency of ${AUCTION_MINUTES}m or more.`;
  resolver.refuse(
    "hours",
    `goes on after the close, and the last regular bar of ${holder.name} has an auction that is printed later. ${remedy}`,
  );
}

/** The intraday bars with `closeAuction` that a dataset is, or is made from. */
function withAuction(name: string, resolver: Resolver): Input | undefined {
  if (!resolver.datasets.includes(name)) return undefined;
  const input = resolver.input("from", name);
  const { settings, interval } = input;
  if ("source" in settings || (interval && parseInterval(interval) === DAY)) return undefined;
  if (settings.kind === "resample" && (settings as ResampleSettings).closeAuction) return input;
  return Object.keys(settings.inputs)
    .map((above) => withAuction(above, resolver))
    .find(Boolean);
}
