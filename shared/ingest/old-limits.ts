/** Deliveries that format 1 may have refused as too large. Its limits were lower, so they get another try. */

import { LIMITS } from "../base/limits.ts";
import type { Delivery, Settled } from "../dataset/logs.ts";
import type { Entry } from "../store/ports.ts";

/** No smaller file could expand to what format 1 refused. */
const SMALLEST = 2 ** 18;

export function isUnreadByFormat1({ steps, format }: Settled): boolean {
  return steps.rowsIn === 0 && format === undefined;
}

/** Its bytes were not kept, and now can be. */
export function isNowSmallEnough({ sha256, size }: Delivery): boolean {
  return sha256 === null && size <= LIMITS.fileBytes;
}

/** `mark` is its name's. */
export function deservesAnotherTry({ seq, body }: Entry<Delivery>, mark: Settled | undefined): boolean {
  if (body.sha256 === null) return isNowSmallEnough(body);
  return mark?.delivery === seq && isUnreadByFormat1(mark) && body.size >= SMALLEST;
}
