import type { Span } from "../base/span.ts";
import type { Ports } from "../dataset/ports.ts";
import type { Boundary } from "../dataset/provenance.ts";
import type { State } from "../health/status/state.ts";
import type { RecordedDataset } from "../kinds/recorded.ts";

export interface DecisionRequest {
  command: "accept" | "retract";
  /** Some sessions, or a vendor file whose problems belong to no session. */
  about: { span: Span } | { file: string };
  symbol?: string | undefined;
  /** With `accept`: the file to choose where files conflict. */
  choice?: string | undefined;
  /** With `accept`: what a file repeats of the one that ends at the time at which it starts. */
  boundary?: Boundary | undefined;
  /** With `retract`: the one of its kind's `types` to take out. */
  type?: string | undefined;
  /** With `accept`: load nothing, and only stop the reports. */
  keep?: boolean | undefined;
  reason: string;
  by: string;
}

/** A request with the dataset that it is about, and the state that the person saw. */
export interface Deciding {
  ports: Ports;
  dataset: RecordedDataset;
  state: State;
  request: DecisionRequest;
}
