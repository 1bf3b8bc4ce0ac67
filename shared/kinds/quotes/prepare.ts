/** Goes over a file of quotes in its order, and settles each row's time and which sides it has. */

import type { Block, Scanned } from "../../decode/types.ts";
import type { Preparer } from "../../judge/prices/place.ts";
import { LineSet } from "../../judge/prices/quotes.ts";
import type { PriceSettings } from "../../judge/prices/settings.ts";
import { Feed, MARK, mayHaveFlag, withoutFeed } from "../../judge/ticks/feed.ts";
import { readSide } from "./sides.ts";

export class QuotePreparer implements Preparer {
  /** The lines that its vendor doubts. */
  readonly doubted = new LineSet();
  private readonly feed: Feed;
  private readonly mayBeZero: boolean;

  /** `mayBeZero` says that a price of zero is one, even with no size to show it. */
  constructor(settings: PriceSettings, mayBeZero: boolean) {
    this.feed = new Feed(settings, false);
    this.mayBeZero = mayBeZero;
  }

  get isRecording(): boolean {
    return this.feed.isRecording;
  }

  prepare(block: Block): Block {
    const { feed } = this;
    const { marks, symbols } = feed.mark(block);
    feed.date(block, marks, symbols);
    for (const side of ["bid", "ask"] as const) {
      feed.readPrices(block, block.numbers[side]!);
      readSide(block, side, this.mayBeZero);
    }
    if (mayHaveFlag(block, MARK.doubtful))
      for (let row = 0; row < marks.length; row++) if (marks[row]! & MARK.doubtful) this.doubted.add(block.lines[row]!);
    return withoutFeed(block);
  }

  finish(file: Scanned): void {
    this.feed.finish(file);
  }
}
