import type { Verdict } from "../judge/verdict.ts";
import type { Entry } from "../store/ports.ts";
import type { Rows } from "../table/rows.ts";
import type { Table } from "../table/table.ts";
import type { Judged } from "./judged.ts";
import type { Delivery } from "./logs.ts";
import type { PathFacts } from "./pattern.ts";
import type { Provenance, SliceVersion } from "./provenance.ts";
import type { Dataset, Settings } from "./settings.ts";

/** A delivery that is about to be judged. */
export interface Arrival {
  dataset: Dataset;
  delivery: Entry<Delivery>;
  bytes: Uint8Array;
  path: PathFacts;
}

/** What is particular to one kind of dataset with a source. The steps are the same for all. */
export interface Kind {
  table(settings: Settings): Table;
  /** The columns that tell one row from the others. */
  key: string[];
  /** What one row is called in a message. */
  rowName: string;
  /** The column that holds a slice's session, if the table has one. */
  sessionColumn?: string;
  /** Prices through time: every session of the calendar should have rows, and they bear on their neighbours. */
  series: boolean;
  /** Splits a file into slices and judges each on its own. Throws `UnreadableFile`. Its code loads on first use. */
  read(arrival: Arrival): Promise<Judged>;
  /** For a kind that is no series: the verdicts on a slice that need other slices: the partition's, or with `around` its neighbours' too. */
  compare?(dataset: Dataset, provenance: Provenance, around: Provenance[]): (version: SliceVersion) => Verdict[];
  /** The output contract: what is wrong with a slice's rows, if anything. `strict` unless a person overruled a rule. */
  contract(
    dataset: Dataset,
    rows: Rows,
  ): (version: SliceVersion, from: number, to: number, strict: boolean) => string | undefined;
}
