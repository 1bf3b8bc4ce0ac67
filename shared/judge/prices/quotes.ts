/** A large file's bytes are gone by the time its rows are judged. What must be quoted is noted, and fetched in one more pass. */

import type { StoredProblem } from "../../dataset/problem.ts";
import type { Quote, Scanned } from "../../decode/types.ts";

/** Lines of a file, a bit for each. */
export class LineSet {
  last = 0;
  private bits = new Uint8Array(0);

  add(line: number): void {
    if (line >> 3 >= this.bits.length) {
      const old = this.bits;
      this.bits = new Uint8Array(2 * (line >> 3) + 1);
      this.bits.set(old);
    }
    this.bits[line >> 3]! |= 1 << (line & 7);
    this.last = Math.max(this.last, line);
  }

  has(line: number): boolean {
    return (this.bits[line >> 3]! & (1 << (line & 7))) !== 0;
  }

  /** Visits their rows, in the file's order. */
  async quote(file: Scanned, visit: (quote: Quote) => void): Promise<void> {
    if (this.last > 0) await file.quote((line) => this.has(line), this.last, visit);
  }
}

/** No message holds a control character of its own. */
const MARK = "\0";

/** Stands in a message for what is wrong with a line, until `fillFaults` puts that in. */
export function faultOn(line: number): string {
  return `${MARK}${line}${MARK}`;
}

/** Puts the file's own words into the messages. In the same pass it gives the text of each line among `quoted`. */
export async function fillFaults(
  file: Scanned,
  problems: StoredProblem[],
  quoted: number[],
): Promise<Map<number, string>> {
  const marked = problems.filter(({ message }) => message.includes(MARK));
  const faults = new Map(
    marked
      .flatMap(({ message }) => message.split(MARK).filter((_, i) => i % 2 === 1))
      .map((line) => [Number(line), ""]),
  );
  const texts = new Map(quoted.map((line) => [line, ""]));
  const lines = new LineSet();
  for (const line of [...faults.keys(), ...quoted]) lines.add(line);
  await lines.quote(file, ({ line, text, fault }) => {
    if (faults.has(line)) faults.set(line, fault());
    if (texts.has(line)) texts.set(line, text);
  });
  for (const problem of marked) {
    problem.message = problem.message
      .split(MARK)
      .map((piece, i) => (i % 2 === 1 ? faults.get(Number(piece)) : piece))
      .join("");
  }
  return texts;
}
