import type { Dataset, Settings } from "../config/settings.ts";
import type { Delivery } from "../manifest/logs.ts";
import type { Claim, Ledger } from "../partition/ledger.ts";
import type { Rows } from "../partition/rows.ts";
import type { Verdict } from "../rules/finding.ts";
import type { Judged } from "../slices/judged.ts";
import type { PathFacts } from "../sources/pattern.ts";
import type { Entry } from "../storage/ports.ts";
import type { Table } from "./table.ts";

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
  /** The column that holds a slice's session, if the table has one. */
  sessionColumn?: string;
  /** Prices through time: every session of the calendar should have rows, and they bear on their neighbours. */
  series: boolean;
  /** Splits a file into slices and judges each on its own. Throws `UnreadableFile`. Its code loads on first use. */
  read(arrival: Arrival): Promise<Judged>;
  /** For a kind that is no series: the verdicts on a slice that need other slices: the partition's, or with `around` its neighbours' too. */
  compare?(dataset: Dataset, ledger: Ledger, around: Ledger[]): (claim: Claim) => Verdict[];
  /** The output contract: what is wrong with a slice's rows, if anything. `strict` unless a person overruled a rule. */
  contract(
    dataset: Dataset,
    rows: Rows,
  ): (claim: Claim, from: number, to: number, strict: boolean) => string | undefined;
}
