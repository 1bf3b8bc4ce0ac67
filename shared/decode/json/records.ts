import { excerpt, quote, unreadable } from "../messages.ts";
import { isDigit } from "../table.ts";
import type { UnreadableFile } from "../types.ts";
import { CLOSE_OBJECT, JsonScanner, OPEN_ARRAY, OPEN_OBJECT, QUOTE } from "./scanner.ts";

/** Moves to the value at a dotted path, whose keys may hold dots themselves. Returns its depth, or -1 if there is none. */
export function seekPath(scanner: JsonScanner, path: string, depth = 0): number {
  if (scanner.peek() === OPEN_ARRAY && /^0(\.|$)/.test(path)) {
    scanner.enter(depth);
    return path === "0" ? depth + 1 : seekPath(scanner, path.slice(2), depth + 1);
  }
  if (scanner.peek() !== OPEN_OBJECT) return -1;
  scanner.enter(depth);
  for (let first = true; scanner.more(CLOSE_OBJECT, first); first = false) {
    scanner.key();
    const key = scanner.text();
    if (key === path) return depth + 1;
    if (path.startsWith(`${key}.`)) return seekPath(scanner, path.slice(key.length + 1), depth + 1);
    scanner.value(depth + 1);
  }
  return -1;
}

/** Whether the next value is a list of records, or an object of records whose keys are dates. */
export function holdsRows(scanner: JsonScanner): boolean {
  const open = scanner.peek();
  const from = scanner.at++;
  let found = false;
  if (open === OPEN_ARRAY) found = [OPEN_OBJECT, OPEN_ARRAY].includes(scanner.peek());
  else if (open === OPEN_OBJECT && scanner.peek() === QUOTE) {
    scanner.key();
    found =
      isDigit(scanner.bytes[scanner.start]!) && scanner.end - scanner.start >= 8 && scanner.peek() === OPEN_OBJECT;
  }
  scanner.at = from;
  return found;
}

/** The error for a document whose rows are not where they were looked for, if it shows why. */
export function misplacedRows(bytes: Buffer, records?: string): UnreadableFile | undefined {
  const scanner = new JsonScanner(bytes);
  let largest = { path: "", size: 0 };
  let complaint: string | undefined;
  const visit = (path: string[]): void => {
    const from = scanner.at;
    const rows = holdsRows(scanner);
    if (!rows && scanner.peek() === OPEN_OBJECT && path.length < 8) {
      scanner.enter(path.length);
      for (let first = true; scanner.more(CLOSE_OBJECT, first); first = false) {
        scanner.key();
        visit([...path, scanner.text()]);
      }
      return;
    }
    scanner.value(path.length);
    if (rows && scanner.at - from > largest.size) largest = { path: path.join("."), size: scanner.at - from };
    if (path.some((key) => /^(errors?|error.?(message|msg)|message|msg|note|information|detail)$/i.test(key))) {
      complaint ??= scanner.text() || undefined;
    }
  };
  visit([]);
  const where = records === undefined ? "at its top level" : `at ${quote(records)}`;
  if (largest.size > 0 && !/^errors?$/i.test(largest.path)) {
    return unreadable(
      `the JSON has no rows ${where}, but has some at ${largest.path ? quote(largest.path) : "its top level"}`,
      largest.path ? `Set records: ${JSON.stringify(excerpt(largest.path, 200))}.` : "Remove records.",
    );
  }
  if (complaint === undefined) return undefined;
  const whole = quote(bytes.toString("utf8", 0, 1200).replace(/\s+/g, " "), 300);
  return unreadable(`the file holds a message in place of rows: ${whole}`);
}
