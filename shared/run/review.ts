/** The end of a run that nobody watches, cut into pieces that each fit one worker. What they find is plain JSON. */

import { spanOfWindow, type Window } from "../base/span.ts";
import type { Named } from "../config/graph.ts";
import type { Ports } from "../dataset/ports.ts";
import { check } from "../health/check/check.ts";
import type { DrawnCard } from "../report/page.ts";
import { drawCard } from "../report/report.ts";
import { isScheduled, type Run } from "./agenda.ts";
import { alertOf } from "./alert.ts";
import { type Concluded, concludeRun } from "./conclude.ts";
import { attempt } from "./failures.ts";
import { type Update, updateSince } from "./updates.ts";

/** What a run did to one dataset. */
export interface Review extends Omit<Concluded, "dataset"> {
  name: string;
  update?: Update | undefined;
  /** Only if a report is likely. */
  card?: DrawnCard | undefined;
}

/** Of the one visible dataset that is left in `run`, which had `among`. Undefined if there is nothing to say of it. */
export async function review(run: Run, lake: string, among: string[]): Promise<Review | undefined> {
  const { ports, agenda, state } = run;
  const [concluded] = await concludeRun(run);
  if (!concluded) return undefined;
  const { dataset, ...rest } = concluded;
  const { name } = dataset;
  const update = await attempt(state, "the events", () => updateSince(ports, name, state.run, agenda.startedAt));
  const isWanted = isScheduled(agenda) || alertOf({ ...state, lake, datasets: { [name]: rest.outcome }, faults: {} });
  const draw = (): Promise<DrawnCard> => drawCard({ ports, lakeArguments: ["--stack", lake] }, dataset, among);
  return { ...rest, name, update, card: isWanted ? await attempt(state, "the report", draw) : undefined };
}

/** The run reports gaps and errors by itself, and unfinished work may be another run's. Where a file is lost, `hashes` fails too. */
const LEFT_OUT = ["calendar", "coverage", "freshness", "errors", "unfinished-work"];

/** A line for each failure of the checks within a window. */
export async function inspect(ports: Ports, dataset: Named, window: Window): Promise<string[]> {
  const { checks } = await check(ports, dataset, spanOfWindow(window), { currentOnly: true });
  return checks
    .filter(({ name }) => !LEFT_OUT.includes(name))
    .flatMap(({ name, examples, remedy }) =>
      examples.map(({ session, symbol, file, message }) => {
        return `check ${name} failed: ${[session, symbol, file, message].filter(Boolean).join(" ")}. ${remedy}`;
      }),
    );
}
