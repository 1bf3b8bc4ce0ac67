/** Finds where a vendor's numbering of its messages shows that some were lost. */

import type { Day } from "../../base/day.ts";
import type { Messages } from "../../dataset/provenance.ts";

/** More gaps than this, and in such a share of the steps, show numbers that were never meant to rise by one. */
const TOO_MANY = { gaps: 3, share: 0.2 };

/**
 * A `gap` is a loss that the file shows. A `skip` is a snapshot or a new day that does not follow the symbol's last
 * message: another file may have what lies between.
 */
export type Loss = "gap" | "skip" | undefined;

/** Messages are numbered for each symbol or for the whole file, and the rows show which. Several may share a number. */
export class Sequence {
  private readonly lasts: number[] = [];
  private readonly days: Day[] = [];
  private last = Number.NaN;
  private day: Day = Number.NaN;
  /** Above zero where more steps have fitted only the file's numbering than only their symbol's. */
  private votes = 0;
  /** How many gaps the file's numbering has had, and how many of them each symbol has been told of. */
  private fileGaps = 0;
  private readonly told: number[] = [];
  private isOneCount = true;
  private steps = 0;
  private gaps = 0;
  /** The number before the file's first, and before each symbol's. Negative where the vendor says that there is none. */
  private opening: number | undefined;
  private readonly openings: number[] = [];

  /** What a symbol lacks before this message. `previous` is the number that the vendor says came last, or NaN. */
  follows(symbol: number, day: Day, number: number, previous: number, isSnapshot: boolean): Loss {
    const [own, last] = [this.lasts[symbol] ?? Number.NaN, this.last];
    const isNewDay = day > (this.isShared ? this.day : this.days[symbol]!);
    this.opening ??= number - 1;
    this.openings[symbol] ??= Number.isNaN(previous) ? number - 1 : previous;
    this.days[symbol] = this.day = day;
    this.lasts[symbol] = this.last = number;
    // What the file lost before a symbol's first row may have been that symbol's.
    this.told[symbol] ??= 0;
    if (number < last || number > last + 1) this.isOneCount = false;
    // Updates overlap the snapshot before them, so only a number beyond the last shows a loss.
    if (!Number.isNaN(previous)) return number !== own && previous > own && !isSnapshot ? "gap" : undefined;
    const [fitsOwn, fitsFile] = [number === own || number === own + 1, number === last || number === last + 1];
    if (fitsOwn !== fitsFile && !Number.isNaN(last) && number !== last) this.votes += fitsFile ? 1 : -1;
    const { isShared } = this;
    const goesBack = number < (isShared ? last : own);
    // Many feeds count from one again each day, or from a snapshot.
    const startsAfresh = goesBack && (isSnapshot || (isNewDay && number <= 1));
    const isLacking = !startsAfresh && (isShared ? !fitsFile : !fitsOwn && !Number.isNaN(own));
    const isGap = isLacking && (isShared || !(isSnapshot || (goesBack && isNewDay)));
    if (number !== last) this.steps++;
    if (isGap) this.gaps++;
    if (isGap && isShared) this.fileGaps++;
    const isTold = this.told[symbol] === this.fileGaps;
    this.told[symbol] = this.fileGaps;
    if (isGap || !isTold) return "gap";
    return isLacking ? "skip" : undefined;
  }

  /** Once the file is read: the number up to which another file must have the symbol's messages, or NaN. */
  before(symbol: number): number {
    const number = this.isShared ? this.opening! : this.openings[symbol]!;
    return number < 0 ? Number.NaN : number;
  }

  /** Once the file is read: the number up to which it has the symbol's messages. */
  through(symbol: number): number {
    return this.isShared && this.told[symbol] === this.fileGaps ? this.last : this.lasts[symbol]!;
  }

  /** Once the file is read: whether its numbers count the messages of all its symbols together. */
  get isShared(): boolean {
    return this.votes > 0;
  }

  /** Once the file is read: its messages, if all its rows count them together and none is lacking. */
  get messages(): Messages | undefined {
    return this.isOneCount && this.opening !== undefined ? [this.opening, this.last] : undefined;
  }

  get isCounter(): boolean {
    return this.gaps <= TOO_MANY.gaps || this.gaps <= TOO_MANY.share * this.steps;
  }
}
