/** What each member of a zip has of each session. A zip is judged as one file, so only this tells its members apart. */

import { basename } from "node:path/posix";
import { remember } from "../../base/collections.ts";
import { clock, DAY, type Day } from "../../base/day.ts";
import { isCorrection, isVersionOf, mayBeVersion, withoutVersion } from "../../dataset/names.ts";
import { namesAround, siblingsAmong } from "../../dataset/part-names.ts";
import type { MemberShare, Part } from "../../dataset/provenance.ts";
import { type ActiveRules, type Verdict, verdict } from "../../dataset/rules.ts";
import type { Scanned } from "../../decode/types.ts";
import type { SlicedFile } from "./row-rules.ts";
import type { PriceDataset } from "./settings.ts";
import type { RowJudge } from "./slice-rules.ts";
import { MANY_ROWS } from "./tapes.ts";

export const UNPACK = "unpack them into the inbox, and have path name them in place of the zip";

/** Past this many, names that say nothing of parts are not worth their room in the manifest. */
const MANY_MEMBERS = 100;

/** Rows `from` to `to` of a file. */
interface Rows {
  symbol: string;
  session: Day;
  from: number;
  to: number;
}

/** What a member has of one slice. `worth` is the sum of its prices and volumes. */
type Held = MemberShare & { worth: number };

export class Members {
  private readonly file: Scanned;
  private readonly byPart = new Map<Part, Map<string, MemberShare>>();

  constructor(file: Scanned) {
    this.file = file;
  }

  /** Takes slices in the order of their symbols, and gives the verdict on members that may have one row twice. */
  see(part: Part, chunk: SlicedFile, judge: RowJudge, slice: Rows): Verdict[] {
    const held = this.heldIn(chunk, judge, slice);
    const shares = remember(this.byPart, part, () => new Map<string, MemberShare>());
    for (const { worth, ...own } of held) {
      const share = remember(shares, own.name, () => ({ ...own, rows: 0, print: 0 }));
      share.rows += own.rows;
      share.print += own.print + worth;
      share.first = Math.min(share.first, own.first);
      share.last = Math.max(share.last, own.last);
      share.symbols[1] = slice.symbol;
    }
    // Two bars of one time are a fault anyway.
    return held.length > 1 && "seq" in judge.values ? interleaved(chunk.dataset, part.name, held, slice.session) : [];
  }

  /** Writes what was seen into the parts. */
  note(): void {
    const { names } = this.file.members!;
    const [around, siblingsOf] = [namesAround(names), siblingsAmong(names)];
    const isOfItsSymbol = ({ name, symbols: [first, last] }: MemberShare): boolean =>
      first === last && !siblingsOf(name, first).some(({ isPart, come, beyond }) => isPart || come || beyond);
    for (const [part, shares] of this.byPart) {
      const own = [...shares.values()];
      const symbols = new Set(own.map((share) => share.symbols[0]));
      if (own.length > MANY_MEMBERS && symbols.size === own.length && own.every(isOfItsSymbol)) continue;
      const areAllNear = this.byPart.size === 1 && names.length <= own.length + MANY_MEMBERS;
      const near = new Set(areAllNear ? names : own.flatMap(({ name }) => around(name)));
      if (own.length > 0) part.members = { own, others: [...near].filter((name) => !shares.has(name)) };
    }
  }

  /** In the order in which they start. */
  private heldIn({ ts, rows, decoded }: SlicedFile, { price, volume }: RowJudge, slice: Rows): Held[] {
    const { symbol, session, from, to } = slice;
    const { memberOf, members } = this.file;
    const held = new Map<number, Held>();
    for (let i = from; i < to && !Number.isNaN(ts[i]); i++) {
      const [member, time] = [memberOf?.(decoded.lines[rows[i]!]!) ?? 0, Math.floor(ts[i]!) - session * DAY];
      let own = held.get(member);
      if (!own) {
        const { name, rows: read } = members!.read[member]!;
        own = { name, read, symbols: [symbol, symbol], first: time, last: time, rows: 0, print: 0, worth: 0 };
        held.set(member, own);
      }
      own.last = time;
      own.rows++;
      own.print += time;
      const worth = price[i]! + (volume[i] || 0);
      if (Number.isFinite(worth)) own.worth += worth;
    }
    return [...held.values()];
  }
}

/** In words, if a member is another over again. `zip` is the name of their file. */
function sentAgain({ settings }: PriceDataset, zip: string, held: Held[], areVenues: boolean): string | undefined {
  const original = ({ name }: Held): string => basename(withoutVersion(name));
  const corrects = ({ name }: Held): boolean => isCorrection(settings, `${zip}/${name}`);
  const isNew = (own: Held, old: Held): boolean =>
    (corrects(own) && !corrects(old)) ||
    (isVersionOf(own.name, old.name) && (!areVenues || original(own) === original(old)));
  for (const own of held.filter((one) => mayBeVersion(one.name) || corrects(one))) {
    const old = held.find((other) => isNew(own, other));
    if (old) return `its member ${own.name} is named as a new version of ${old.name}`;
  }
  if (!areVenues) return undefined;
  // A zip that is added to may have two members of one name.
  const seen = new Map<string, Held>();
  for (const own of held) {
    const likeness = own.rows >= MANY_ROWS ? [`${own.rows}/${own.worth}/${own.last - own.first}`] : [];
    for (const key of [own.name, ...likeness]) {
      const old = seen.get(key);
      if (old && own.first < old.last) return `its member ${own.name} seems to have the rows of ${old.name} again`;
      seen.set(key, own);
    }
  }
  return undefined;
}

/** Trades have no key, so one that two members give at other times or prices would load twice. */
function interleaved(dataset: PriceDataset, zip: string, held: Held[], session: Day): Verdict[] {
  const rules: ActiveRules = dataset.rules;
  const rule = "interleaved-files";
  // To turn the rule off says that members are of several venues, which two versions of one are not.
  const message = sentAgain(dataset, zip, held, rules[rule]!.severity === "off");
  if (message) {
    const remedy = `Narrow path to one of the members, or ${UNPACK}. barlake accept would load the rows of both.`;
    return [{ rule, severity: "error", message, remedy }];
  }
  let longest = held[0]!;
  for (const own of held.slice(1)) {
    if (own.first < longest.last && own.last > longest.first) {
      const [from, to] = [own.first, Math.min(own.last, longest.last)].map((time) => clock(session * DAY + time));
      const remedy = `If no row is in both, as with two venues, run barlake accept, or set rules: { ${rule}: off }. Otherwise ${UNPACK}.`;
      return verdict(rules, rule, `its members ${longest.name} and ${own.name} both cover ${from} to ${to}`, {
        remedy,
      });
    }
    if (own.last > longest.last) longest = own;
  }
  return [];
}
