import type { Day } from "../../base/day.ts";
import type { Messages } from "../../dataset/provenance.ts";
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

export interface LossesSettings extends DerivedSettings, Pick<DepthSettings, "from" | "lookback" | "levels"> {
  kind: "book-losses";
}

/** What `run` says of a session: that it lacks a part, whether or not a person accepts that, or that it is an extract. */
export type Lack = "part" | "extract";

/** What the manifest says of a session beyond its rows. */
export interface Remark {
  day: Day;
  lack?: Lack;
  unloaded: Messages[];
}

/** What a later session's first rows, at `time`, show of a symbol's book after its last event of an earlier one. */
export interface Sequel {
  time: number;
  /** The numbers show that events were `lost`, or that they are `whole`. Or they show neither, and there is a `snapshot`. */
  shows: "lost" | "whole" | "snapshot";
  /** The snapshot's best levels. */
  top: string | null;
}

export const LOSSES = columnsOf({
  symbol: "text",
  session: "date",
  earlier: "date",
  time: "double",
  shows: "text",
  top: "text",
});
