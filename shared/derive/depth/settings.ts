import { columnsOf } from "../../table/table.ts";
import type { DerivedSettings } from "../kind.ts";

export interface DepthSettings extends DerivedSettings {
  kind: "depth";
  from: string;
  /** The helper that `losses.ts` makes. */
  losses: string;
  /** The grid's step, in milliseconds. */
  step: number;
  levels: number;
  hours: "regular" | "extended";
  /** How many sessions before its own a book's snapshot may lie. */
  lookback: number;
  /** What a book with no snapshot is. If it is not said, the events must fit one that started empty. */
  withoutSnapshot?: "empty" | "partial" | undefined;
}

export interface LossesSettings extends DerivedSettings, Pick<DepthSettings, "from" | "lookback"> {
  kind: "book-losses";
}

/** The symbol's events after its last one of `earlier` are lost, as its row at `time` in `session` shows. */
export const LOSSES = columnsOf({ symbol: "text", session: "date", earlier: "date", time: "double" });
