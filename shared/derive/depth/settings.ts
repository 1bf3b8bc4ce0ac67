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

export interface LossesSettings
  extends DerivedSettings,
    Pick<DepthSettings, "from" | "lookback" | "levels" | "withoutSnapshot"> {
  kind: "book-losses";
}

/**
 * What `run` says of a session, whether or not a person accepts it: that it lacks a `part`, or some `hours` of busy
 * symbols while others go on, or that it is an `extract`.
 */
export type Lack = "part" | "hours" | "extract";

/** What the manifest says of a session beyond its rows. */
export interface Remark {
  day: Day;
  lack?: Lack;
  /** The symbols that lack a day's file, which is a `part` of each. */
  partial?: string[];
  unloaded: Messages[];
  /** The symbols with a gap, or with events for orders that the session does not have. */
  faulted: string[];
}

/** What a later session's rows, at `time`, show of a symbol's book at the end of an earlier one. */
export interface Sequel {
  time: number;
  /**
   * The numbers show that events were `lost` after its last, or that they are `whole`. Or they show neither, and there is
   * a `snapshot`. Or an order is a `misfit`.
   */
  shows: "lost" | "whole" | "snapshot" | "misfit";
  /** The snapshot's best levels. */
  top: string | null;
  /** The time to which a misfit is laid. */
  since: number | null;
}

/** A row is a `Sequel`, or `shows` that the whole feed was `down` in its silence that starts at `since`. */
export const LOSSES = columnsOf({
  symbol: "text",
  session: "date",
  earlier: "date",
  time: "double",
  shows: "text",
  top: "text",
  since: "double",
});
