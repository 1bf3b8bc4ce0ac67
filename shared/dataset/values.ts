/** Schemas of the small values that recur in barlake.yaml. */

import * as z from "zod";
import { parseDay } from "../base/day.ts";
import { parseDuration } from "../base/interval.ts";
import { isZone, splitShift } from "../base/zone.ts";

export const date = z
  .string({ error: "must be a date such as 2025-06-16" })
  .refine((text) => !Number.isNaN(parseDay(text)), "must be a date such as 2025-06-16");

export const clockTime = z.string().regex(/^\d{1,2}:\d{2}$/, 'must be a local time such as "13:00"');

export const timezone = z.string().refine(isZone, "must be an IANA time zone such as America/New_York or UTC");

/** A vendor's clock, which may run some hours from a zone's. */
export const vendorZone = z
  .string()
  .refine((name) => isZone(splitShift(name)[0]), "must be an IANA time zone such as America/New_York or UTC");

const DURATION = "must be a length of time such as 500ms, 90m or 120d";
export const duration = z.string({ error: DURATION }).refine((value) => parseDuration(value) !== undefined, DURATION);

export const text = z.string().min(1, "must not be empty");

/** It names folders and SQL tables, so it is kept plain. */
export const datasetName = z
  .string()
  .regex(/^[A-Za-z][A-Za-z0-9_-]{0,63}$/, "must start with a letter and hold at most 64 letters, digits, _ and -");

export function oneOrMany<T extends z.ZodType>(item: T): z.ZodUnion<[T, z.ZodArray<T>]> {
  return z.union([item, z.array(item).min(1)]);
}

/** Notes a mistake in one key of a dataset. */
export type Complain = (key: string, message: string) => void;
