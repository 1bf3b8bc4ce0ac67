import { hash, randomBytes } from "node:crypto";
import { remember } from "./collections.ts";

/** Remembers the hash of large buffers, since several steps hash the same one and none of them changes it. */
function hasher(algorithm: string): (data: Uint8Array | string) => string {
  const known = new WeakMap<Uint8Array, string>();
  return (data) => {
    if (typeof data === "string" || data.length < 65_536) return hash(algorithm, data);
    return remember(known, data, () => hash(algorithm, data));
  };
}

export const sha256 = hasher("sha256");

/** What S3 calls the ETag of a single-part object. */
export const md5 = hasher("md5");

/** JSON with sorted keys, so that equal values give equal text. */
export function canonicalJson(value: unknown): string {
  return JSON.stringify(value, (_, item) =>
    item && typeof item === "object" && !Array.isArray(item)
      ? Object.fromEntries(Object.entries(item).sort(([a], [b]) => (a < b ? -1 : 1)))
      : item,
  );
}

/** 52 bits of a text's SHA-256, so that the text can stand in a column of numbers. */
export function fingerprintText(text: string): number {
  return Number.parseInt(sha256(text).slice(0, 13), 16);
}

/**
 * 53 bits that tell whether rows `from` to `to` of some columns, seen as 32-bit words, have changed.
 * A daily history has a slice per row, which is too many for SHA-256. Part of the stored format.
 */
export function fingerprint(columns: Int32Array[], from: number, to: number): number {
  let a = 0x243f6a88;
  let b = to - from;
  for (const words of columns) {
    for (let i = 2 * from; i < 2 * to; i += 2) {
      a = Math.imul(a ^ words[i]!, 0x9e3779b1);
      b = Math.imul(b ^ words[i + 1]!, 0x85ebca77);
      a = (a ^ (a >>> 15)) + b;
      b = (b ^ (b >>> 13)) + Math.imul(a, 0xc2b2ae3d);
      a = (a << 11) | (a >>> 21);
      b = (b << 17) | (b >>> 15);
    }
  }
  a = Math.imul(a ^ (b >>> 16), 0x27d4eb2f);
  b = Math.imul(b ^ (a >>> 15), 0x165667b1);
  return (b >>> 11) * 2 ** 32 + ((a ^ b) >>> 0);
}

/** 72 random bits, fit for a key. */
export function randomId(): string {
  return randomBytes(9).toString("base64url");
}
