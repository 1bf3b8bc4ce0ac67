/** Holds the rows of resent slices against those that they would replace. Rows are read only when that is asked for. */

import type { Joiner, Resend, WithRows } from "../dataset/kind.ts";
import type { SliceVersion } from "../dataset/provenance.ts";
import { intoBlocks, sliceKey } from "../dataset/provenance.ts";
import type { Verdict } from "../dataset/rules.ts";
import { joinStretches } from "../table/rows.ts";
import type { RowOrigin } from "./gather.ts";
import { Gatherer } from "./gather.ts";

export class Resends {
  private readonly origin: RowOrigin;
  private readonly judge: Joiner["judgeResend"];
  private readonly known = new Map<string, Verdict[]>();
  private readonly wanted = new Map<string, Resend>();
  /** The lake's rows were held against those before them when they were loaded, and are not read again for that. */
  readonly trustsLake: boolean;

  /** `isAfresh` if the lake's rows were loaded under other settings. */
  constructor(origin: RowOrigin, joiner: Joiner | undefined, isAfresh: boolean) {
    const severity = origin.dataset.rules["shrunk-slice"]?.severity;
    this.origin = origin;
    this.judge = severity === "off" ? undefined : joiner?.judgeResend;
    this.trustsLake = !isAfresh && severity === "error";
  }

  get areJudged(): boolean {
    return this.judge !== undefined;
  }

  /** None until `fill` has been called. */
  verdictsOn(resend: Resend): Verdict[] {
    const { now, before, isCarried, isCopy } = resend;
    if (isCarried && before.times!.last < now.times!.first) return [];
    const isOwn = now.part.name === before.part.name;
    const id = [sliceKey(now), now.hash, now.detail, before.hash, before.detail, isCarried, isOwn, isCopy].join();
    if (!this.known.has(id)) this.wanted.set(id, resend);
    return this.known.get(id) ?? [];
  }

  /** Judges what was asked for and is not known. False if there was none. */
  async fill(): Promise<boolean> {
    if (this.wanted.size === 0) return false;
    const asked = [...this.wanted].map(([id, resend]) => {
      return { ...resend.now, rows: resend.now.rows + resend.before.rows, id, resend };
    });
    this.wanted.clear();
    const gatherer = new Gatherer(this.origin);
    for (const block of intoBlocks(asked)) {
      const stretches = await gatherer.stretches(block.flatMap(({ resend }) => [resend.now, resend.before]));
      let next = 0;
      const withRows = (version: SliceVersion): WithRows => ({
        ...version,
        values: joinStretches(this.origin.dataset.columns, [stretches[next++]!]),
      });
      for (const { id, resend } of block)
        this.known.set(id, this.judge!({ ...resend, now: withRows(resend.now), before: withRows(resend.before) }));
    }
    return true;
  }
}
