/** Finds where a vendor's numbering of its messages shows that some were lost. */

import type { Day } from "../../base/day.ts";

/** More gaps than this, and in such a share of the steps, show numbers that were never meant to rise by one. */
const TOO_MANY = { gaps: 3, share: 0.2 };

/** Messages are numbered for each symbol or for the whole file, and the rows show which. Several may share a number. */
export class Sequence {
  private readonly lasts: number[] = [];
  private readonly days: Day[] = [];
  private last = Number.NaN;
  /** Above zero where more steps have fitted only the file's numbering than only their symbol's. */
  private votes = 0;
  /** How many gaps the file's numbering has had, and how many of them each symbol has been told of. */
  private fileGaps = 0;
  private readonly told: number[] = [];
  private steps = 0;
  private gaps = 0;

  /** Whether a symbol has lost messages before this one. `previous` is the number that the vendor says came last, or NaN. */
  follows(symbol: number, day: Day, number: number, previous: number, isSnapshot: boolean): boolean {
    const [own, last] = [this.lasts[symbol] ?? Number.NaN, this.last];
    // Many feeds count from one again each day.
    const startsAfresh = isSnapshot || (number < own && day > this.days[symbol]!);
    this.days[symbol] = day;
    this.lasts[symbol] = this.last = number;
    this.told[symbol] ??= this.fileGaps;
    // Updates overlap the snapshot before them, so only a number beyond the last shows a loss.
    if (!Number.isNaN(previous)) return number !== own && previous > own && !startsAfresh;
    const [fitsOwn, fitsFile] = [number === own || number === own + 1, number === last || number === last + 1];
    if (fitsOwn !== fitsFile && !Number.isNaN(last) && number !== last) this.votes += fitsFile ? 1 : -1;
    const isGap = !startsAfresh && (this.votes > 0 ? !fitsFile : !fitsOwn && !Number.isNaN(own));
    if (number !== last) this.steps++;
    if (isGap) this.gaps++;
    if (isGap && this.votes > 0) this.fileGaps++;
    const isTold = this.told[symbol] === this.fileGaps;
    this.told[symbol] = this.fileGaps;
    return isGap || (!isTold && !startsAfresh);
  }

  get isCounter(): boolean {
    return this.gaps <= TOO_MANY.gaps || this.gaps <= TOO_MANY.share * this.steps;
  }
}
