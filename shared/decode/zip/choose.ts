/** Which members of a zip a path names, and in which order they are read. */

import { sum } from "../../base/collections.ts";
import { bytesOf, type Content, release, sizeOf } from "../../base/content.ts";
import { HELD, LIMITS } from "../../base/limits.ts";
import { spooled } from "../../base/spool.ts";
import { byteOrder } from "../../base/text.ts";
import { refuseForeign } from "../foreign.ts";
import { emptyFile, quote, RESEND, unreadable } from "../messages.ts";
import { type Input, joined } from "../stream.ts";
import type { DecodeOptions } from "../types.ts";
import { expansionLimit, HEAD, unpacked } from "../unpack.ts";
import { entriesOf, isZip, namesOf } from "./archive.ts";

export interface Member {
  name: string;
  symbol: string | undefined;
  options: DecodeOptions;
  input(): Promise<Input>;
}

/** Lends `use` the members, and the names of all, chosen or not. Together they may have `most` bytes. */
export async function withMembers<T>(
  file: Content,
  options: DecodeOptions,
  most: number,
  use: (members: Member[], names: string[]) => Promise<T>,
): Promise<T> {
  const isBare = isZip(await bytesOf(file, 0, HEAD));
  const zip = isBare ? file : await spooled(unpacked(file, LIMITS.fileBytes, true), undefined);
  try {
    requireZip(await bytesOf(zip, 0, 512));
    const entries = await entriesOf(zip, true);
    if (entries.length === 0) throw emptyFile("the zip archive holds no data file");
    const chosen = entries.flatMap((entry) => {
      const facts = options.members!(entry.name);
      return facts ? [{ entry, facts, key: naturalKey(entry.name) }] : [];
    });
    if (chosen.length === 0) {
      const remedy = "Correct what follows .zip/ in the source's path. It must match a member's folders too.";
      throw unreadable(`no member of the zip archive matches the path: it holds ${namesOf(entries)}`, remedy);
    }
    expansionLimit(sizeOf(file), most)(sum(chosen, ({ entry }) => entry.size));
    chosen.sort((a, b) => byteOrder(a.key, b.key) || byteOrder(a.entry.name, b.entry.name));
    const members = chosen.map(
      ({ entry, facts: { symbol, pathDay = options.pathDay, pathHours = options.pathHours } }) => ({
        name: entry.name,
        symbol,
        // How the archive's own bytes end says nothing of its members.
        options: { ...options, pathDay, pathHours, members: undefined, wantsLineBreak: undefined },
        input: async () => (entry.size <= HELD.bytes ? joined(entry.chunks()) : entry),
      }),
    );
    return await use(
      members,
      entries.map(({ name }) => name),
    );
  } finally {
    if (!isBare) release(zip);
  }
}

function requireZip(head: Buffer): void {
  if (isZip(head)) return;
  if (head.length === 0) throw emptyFile("the file is empty");
  refuseForeign(head);
  throw unreadable(
    `the path goes on inside a zip, but the file is not one: it starts ${quote(head.toString(), 160)}`,
    `${RESEND} If it is the table itself, end the source's path at its name.`,
  );
}

/** So that `part2` comes before `part10`. */
function naturalKey(name: string): string {
  return name.replace(/\d+/g, (digits) => digits.padStart(24, "0"));
}
