import type { CalendarSpec } from "../../calendar/spec.ts";
import type { Kept } from "../../dataset/kept.ts";
import type { DerivedSettings } from "../kind.ts";
import type { Renamed } from "../splices.ts";
import type { ResearchConfig } from "./schema.ts";

/** What fixes the times of a panel's rows. Lengths are in milliseconds. */
export interface Timing {
  calendar: CalendarSpec;
  start: string;
  end?: string | undefined;
  interval: number;
  /** Whether the grid, or a daily bar, takes in the extended hours. */
  extended: boolean;
  due?: string | undefined;
  latency: number;
  /** The grid keeps to the hours in which these are open too. */
  alsoOpen?: CalendarSpec[] | undefined;
}

/**
 * How far from a row its value may look, in grid steps, with one hop for each level of features built on features:
 * a window over 5 earlier rows of a 20-bar return looks back `[5, 20]`. Each hop is rounded out to whole sessions.
 */
export type Hops = number[];

/** A hop without bound. JSON has no infinity. */
export const EVERYTHING = 1e9;

/** One column on the way to the features. */
export interface Term {
  name: string;
  sql: string;
  /** The columns that it reads: other terms, or those of the frame. */
  uses: string[];
  /**
   * What it takes to compute: the `row` alone, a `window`, or a window whose floats must be added `in-order`, which
   * takes a statement of its own.
   */
  pass: "row" | "window" | "in-order";
  /** Its window holds several securities. */
  across?: true;
  /** With `across`: another window reads its values of earlier rows. */
  recalled?: true;
  /** Set if its window can hold later rows: SQL for the row's own value in its place. */
  blind?: string;
}

/** Whose rows a security takes: its own symbol's, or those that all take. */
export type Match = "own" | "any" | { symbol: string };

/** The column of a factor of splits that brings a value into other shares, if they touch it. */
export type Scale = "price" | "volume" | undefined;

/** What the joins of bars, trades and quotes share. */
interface OfPrices {
  match: Match;
  /** A root of futures takes the rows of the contract that it holds. */
  byContract?: true | undefined;
  lag: number;
  /** It is a price or volume of the symbol in `match`, and a window reads it, which a split of that symbol would break. */
  isFragile?: true | undefined;
  /** The helper that knows what the dataset held before. */
  past?: string | undefined;
}

/** A column of the frame that holds the latest value of another dataset. It comes with `ALIAS_age`. */
export type Join = {
  alias: string;
  dataset: string;
  /** The longest, where `limits` gives one for each symbol and a `default`. */
  tolerance: number;
  limits?: Record<string, string> | undefined;
  scale?: Scale;
} & (
  | ({
      /** Bars or trades, or the helper that holds the rows of a sql dataset. */
      type: "rows";
      column: string;
      /** When a row is known: at the end of its bar, or at the time in one of its columns. */
      known: Timing | "ts" | "known";
      /** Of a sql dataset: the helper that knows what it gave on some nights. */
      replay?: string | undefined;
    } & OfPrices)
  | ({
      type: "quotes";
      /** Its value, from the columns of a quote. */
      sql: string;
      /** That of the quotes, if it is not the panel's. */
      calendar?: CalendarSpec | undefined;
    } & OfPrices)
  | {
      /** A helper of figures.ts. */
      type: "figures";
      /** Some of them may be of no security, and so for all. */
      shared: boolean;
      age: "days" | "seconds";
    }
);

export interface Feature {
  name: string;
  /** Its term or join. */
  alias: string;
  aged?: true;
  /** Its terms that have a `blind`. */
  suspects?: string[];
  /** No other security and no other dataset bears on it, and none of its windows can hold a later row. */
  plain: boolean;
}

export interface Label {
  name: string;
  horizon: number;
  excess?: boolean | undefined;
  rank?: boolean | undefined;
}

/**
 * A dataset that shows for which nights an input cannot be had: the past of derived bars, which says when they were
 * `built`, and which were `lost`; a `replay`; a `panel` that a sql dataset reads, of which what is read may be `revised`
 * on every night; or the helper of actions, if it holds the nights' own `verdicts`.
 */
export interface Witness {
  dataset: string;
  type: "built" | "lost" | "replay" | "panel" | "revised" | "verdicts";
  /** For how long after its session a lost bar may be read. */
  days?: number;
}

export interface ResearchSettings extends DerivedSettings {
  kind: "research";
  /** As in barlake.yaml, for a version's manifest. */
  parameters: ResearchConfig;
  bars: string;
  /** The kept columns of the bars. */
  kept?: Kept[] | undefined;
  timing: Timing;
  /** Those that are published. */
  features: Feature[];
  /** Each comes after those that it uses. */
  terms: Term[];
  joins: Join[];
  /** The columns of the listings that the frame carries. */
  attributes: { alias: string; column: string; of: "master" | "universe" }[];
  labels: Label[];
  back: Hops;
  ahead: Hops;
  /** Some window reads prices or volumes of earlier rows, which a split puts into other shares. */
  rescales: boolean;
  /** Some window reads what was taken across securities at earlier rows. */
  recalls: boolean;
  /** Some window reads earlier rows' values of a dataset that vendors correct, so a night must see backfills as it knew them. */
  revisits: boolean;
  witnesses: Witness[];
  /** The vendor has applied splits and dividends, so returns need none. */
  adjusted: boolean;
  /** The bars are those of the contracts that a continuous series holds. */
  rolled?: true | undefined;
  renamed?: Renamed;
  /** The master says who the members are, and the bars' datasets list the `symbols` to load. */
  isPicked?: true | undefined;
  master: boolean;
  universe: boolean;
  /** The datasets with a source that the bars are made from. */
  vendors: string[];
  /** The helpers that it has: see helpers/. `splits` holds the factors that undo a vendor's adjustment. */
  actions: string;
  listings?: string | undefined;
  splits?: string | undefined;
  past?: string | undefined;
  /** The replay of a universe, where windows read who was a member before. */
  members?: string | undefined;
  /** Of a wide daily panel: the helper that says which bars there are. */
  presence?: string;
  /** Set only for `run --sample`, and never recorded: how many symbols to build. */
  sample?: number;
}

/** What a feature's name follows while the panel is built, so that it meets no other column. */
export const ALIAS = "_feature_";

/** Stands in a term's SQL for whether its value is needed in a row. The copies of earlier bars need few. */
export const NEEDED = "_needed";
