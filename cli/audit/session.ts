import { UsageError } from "../../shared/base/errors.ts";
import { readDate, type Span } from "../../shared/base/span.ts";

/** Reads `DATE`, `DATE..DATE`, or `DATE` with `--to`. */
export function readSessions(text: string, to: string | undefined): Span {
  const [first = "", last, ...more] = text.split("..");
  if (more.length > 0 || (last !== undefined && to !== undefined)) {
    throw new UsageError("Give one range: 2025-06-16..2025-06-20, or 2025-06-16 --to 2025-06-20.");
  }
  const end = last ?? to ?? first;
  const span = { from: readDate(first, "The session"), to: readDate(end, "The last session") };
  if (span.from > span.to) throw new UsageError(`The range ends on ${end}, before it starts on ${first}.`);
  return span;
}
