/** A session as it would be with its zips unpacked. A member is named `ZIP/MEMBER`. */

import { basename } from "node:path/posix";
import { remember } from "../../base/collections.ts";
import { DAY, formatDay } from "../../base/day.ts";
import { byteOrder } from "../../base/text.ts";
import { datesIn, holdsNumber, labelOf, type Siblings, seriesOf, siblingsAmong } from "../../dataset/part-names.ts";
import type { MemberShare, Part } from "../../dataset/provenance.ts";
import { newestParts } from "../../dataset/provenance.ts";
import type { PriceDataset } from "./settings.ts";
import { partsAmong, type Share, type Tape } from "./tapes.ts";

type Zip = Pick<Part, "name" | "members">;

function namesIn({ members }: Zip): string[] {
  return members ? [...members.own.map(({ name }) => name), ...members.others] : [];
}

/**
 * By zip, the count that its members are of. A count may go on in another zip of the same date, unless the two have a
 * member's name in common, as those of two venues or symbols do.
 */
function countsOf(zips: Zip[]): Map<string, string> {
  const own = new Map<string, string[]>();
  for (const zip of zips) {
    // Two zips of one count may each have a README.
    const numbered = zip.members?.others.filter((name) => /\d/.test(name)) ?? [];
    for (const member of [...(zip.members?.own.map(({ name }) => name) ?? []), ...numbered])
      remember(own, zip.name, () => []).push(member);
  }
  const [counts, taken] = [new Map<string, string>(), new Map<string, number>()];
  for (const zip of [...own.keys()].sort(byteOrder)) {
    const dates = datesIn(zip).join();
    const keys = own.get(zip)!.map((member) => `${dates}/${member}`);
    const free = keys.reduce((most, key) => Math.max(most, taken.get(key) ?? 0), 0);
    for (const key of keys) taken.set(key, free + 1);
    counts.set(zip, `${dates}/${free}`);
  }
  return counts;
}

/** Its `parts` are only members. Each has those of its zip's symbols that sort from its first to its last. */
export function unpacked({ settings }: PriceDataset, tape: Tape): Tape {
  const open = tape.session.open - tape.session.day * DAY;
  const counts = countsOf(tape.shares);
  function shareOf(zip: Share, { name, rows, read, first, last, symbols: [from, to], print }: MemberShare): Share {
    const stretch = { start: first - open, end: last - open };
    const isWithin = (symbol: string): boolean => byteOrder(from, symbol) <= 0 && byteOrder(symbol, to) <= 0;
    const symbols = from === to ? [from] : [...zip.bySymbol.keys()].filter(isWithin);
    return {
      ...stretch,
      name: `${zip.name}/${name}`,
      rows,
      read,
      print: `${from}/${print}`,
      bySymbol: new Map(symbols.map((symbol) => [symbol, [stretch]])),
      within: { zip: zip.name, series: `${counts.get(zip.name)}/${seriesOf(name)}` },
    };
  }
  const shares = tape.shares.flatMap((share) => share.members?.own.map((own) => shareOf(share, own)) ?? share);
  const members = tape.shares.flatMap((zip) => namesIn(zip).map((name) => `${zip.name}/${name}`));
  const own = shares.filter(({ within }) => within);
  return {
    ...tape,
    shares,
    names: [...tape.names, ...own.map(({ name }) => name)],
    labels: new Set(members.map(labelOf)),
    parts: partsAmong(settings, own),
  };
}

/** Only a member's own name counts, since its zip's was judged as a file's. `near` gives the parts of the sessions around. */
export function siblingsOfMembers({ pattern }: PriceDataset, tape: Tape, near: () => Part[]): Siblings {
  const isUndated = ({ name, members }: Zip): boolean => members !== undefined && datesIn(name).length === 0;
  const isNewest = (parts: Part[]): ((part: Part) => boolean) => {
    const newest = newestParts(parts.toSorted((a, b) => a.seq - b.seq));
    return ({ name, seq }) => newest.get(name)!.seq === seq;
  };
  const around = tape.shares.some(isUndated) ? near().filter(isUndated) : [];
  const zips: Zip[] = [...around.filter(isNewest(around)), ...tape.shares];
  const counts = countsOf(zips);
  // By count, the full name of each member.
  const names = new Map<string | undefined, Map<string, string>>();
  const places = new Map<string, { zip: string; member: string }>();
  for (const zip of zips) {
    for (const member of namesIn(zip)) {
      remember(names, counts.get(zip.name), () => new Map()).set(member, `${zip.name}/${member}`);
      places.set(`${zip.name}/${member}`, { zip: zip.name, member });
    }
  }
  // The session's month or day counts no parts, if all of a zip's members for that session are named for it.
  const figures = formatDay(tape.session.day).split("-").slice(1).map(Number);
  const dates = new Map(
    tape.shares.map(({ name, members }) => [
      name,
      figures.filter((figure) => members?.own.every((own) => holdsNumber(own.name, figure))),
    ]),
  );
  const loose = new Map(tape.names.map((name) => [basename(name), name]));
  const siblings = new Map<Map<string, string>, Siblings>();
  return (name, symbol) => {
    const { zip, member } = places.get(name) ?? {};
    if (member === undefined) return [];
    const all = names.get(counts.get(zip!))!;
    const inFull = (own: string | undefined): string | undefined => own && all.get(own);
    const siblingsOf = remember(siblings, all, () => siblingsAmong([...all.keys()]));
    return siblingsOf(member, pattern.match(name)?.symbol ?? symbol, dates.get(zip!)).map((sibling) => ({
      ...sibling,
      name: sibling.name && `${zip}/${sibling.name}`,
      come: inFull(sibling.come) ?? (sibling.name && loose.get(basename(sibling.name))),
      beyond: inFull(sibling.beyond),
      outside: sibling.outside && { inner: inFull(sibling.outside.inner) },
    }));
  };
}
