import { LIMITS } from "../../base/limits.ts";
import { tooLarge } from "../messages.ts";

export const [QUOTE, COMMA] = [34, 44];
export const [OPEN_ARRAY, CLOSE_ARRAY, OPEN_OBJECT, CLOSE_OBJECT] = [91, 93, 123, 125];
const [COLON, BACKSLASH, LETTER_N] = [58, 92, 110];

/** The bytes of a number, `true`, `null` or the `NaN` that Python writes. */
const LITERAL = Uint8Array.from({ length: 256 }, (_, byte) => Number(/[\w.+-]/.test(String.fromCharCode(byte))));

/** Thrown where the text stops being JSON. It is no Error, since a million broken lines need no stack traces. */
export const BROKEN: unique symbol = Symbol("broken JSON");

/** Walks JSON without building it: `JSON.parse` would make millions of objects and round nanosecond times. */
export class JsonScanner {
  readonly bytes: Buffer;
  at = 0;
  limit: number;
  /** The last value or key, without its quotes. */
  start = 0;
  end = 0;

  constructor(bytes: Buffer) {
    this.bytes = bytes;
    this.limit = bytes.length;
  }

  /** The next byte that is not white space, or -1. */
  peek(): number {
    const { bytes, limit } = this;
    for (let at = this.at; at < limit; at++) {
      if (bytes[at]! > 32) {
        this.at = at;
        return bytes[at]!;
      }
    }
    this.at = limit;
    return -1;
  }

  /** Steps to the next member of an array or object, or past its `close`. */
  more(close: number, first: boolean): boolean {
    let byte = this.peek();
    if (!first && byte !== close) {
      if (byte !== COMMA) throw BROKEN;
      this.at++;
      byte = this.peek();
    }
    if (byte === close) this.at++;
    return byte !== close;
  }

  key(): void {
    if (this.peek() !== QUOTE) throw BROKEN;
    this.string();
    if (this.peek() !== COLON) throw BROKEN;
    this.at++;
  }

  value(depth: number): void {
    const byte = this.peek();
    let start = this.at;
    if (byte === QUOTE) {
      this.string();
      return;
    }
    if (byte === OPEN_ARRAY || byte === OPEN_OBJECT) {
      this.enter(depth);
      const close = byte === OPEN_ARRAY ? CLOSE_ARRAY : CLOSE_OBJECT;
      for (let first = true; this.more(close, first); first = false) {
        if (byte === OPEN_OBJECT) this.key();
        this.value(depth + 1);
      }
    } else {
      const { bytes, limit } = this;
      let at = start;
      while (at < limit && LITERAL[bytes[at]!] === 1) at++;
      this.at = at;
      if (at === start || at === limit) throw BROKEN;
      // A null is an empty cell, though the string "null" is not.
      if (bytes[start] === LETTER_N && bytes.toString("latin1", start, at) === "null") start = at;
    }
    this.start = start;
    this.end = this.at;
  }

  /** Steps into an array or object. */
  enter(depth: number): void {
    if (depth >= LIMITS.jsonDepth) throw tooLarge(`the JSON is nested deeper than the limit of ${LIMITS.jsonDepth}`);
    this.at++;
  }

  text(start: number = this.start, end: number = this.end): string {
    const raw = this.bytes.toString("utf8", start, Math.min(end, start + LIMITS.lineBytes));
    if (!raw.includes("\\")) return raw.trim();
    try {
      return (JSON.parse(`"${raw}"`) as string).trim();
    } catch {
      return raw;
    }
  }

  private string(): void {
    const { bytes, limit } = this;
    this.start = this.at + 1;
    for (let at = this.start; at < limit; at++) {
      const byte = bytes[at]!;
      if (byte === BACKSLASH) at++;
      else if (byte === QUOTE) {
        this.end = at;
        this.at = at + 1;
        return;
      }
    }
    this.at = limit;
    throw BROKEN;
  }
}
