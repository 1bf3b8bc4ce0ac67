import type { Span } from "../base/span.ts";

export interface DecisionRequest {
  command: "accept" | "retract";
  /** Some sessions, or a vendor file whose problems belong to no session. */
  about: { span: Span } | { file: string };
  symbol?: string | undefined;
  /** With `accept`: load nothing, and only stop the reports. */
  keep?: boolean | undefined;
  reason: string;
  by: string;
}
