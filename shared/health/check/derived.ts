/** The checks of a derived dataset. Gaps are left to the datasets that have a source, so that each is reported once. */

import { parseInterval } from "../../base/interval.ts";
import type { Span } from "../../base/span.ts";
import { count } from "../../base/text.ts";
import { buildCalendar } from "../../calendar/calendar.ts";
import type { Check, CheckResult, Terms } from "../../dataset/check.ts";
import type { Ports } from "../../dataset/ports.ts";
import type { DerivedSettings } from "../../derive/kind.ts";
import { shuffledLabels } from "../../derive/research/check.ts";
import type { ResearchSettings } from "../../derive/research/settings.ts";
import { asIfRecorded, currentNode } from "../../derive/settings.ts";
import { derivedOutcome } from "../status/derived-outcome.ts";
import { readState } from "../status/state.ts";
import { type CheckOptions, checkSubject } from "./check.ts";
import { distinctRows } from "./kind-checks.ts";
import { hasBarColumns } from "./scan.ts";
import { termsOf } from "./terms.ts";

export function checkDerived(
  ports: Ports,
  name: string,
  settings: DerivedSettings,
  span: Span,
  options: CheckOptions = {},
): Promise<CheckResult> {
  const { table } = settings.shape;
  return checkSubject(ports, name, span, options, async () => {
    const checks = [upToDate(ports, name, settings, span)];
    if (settings.kind === "research") checks.push(shuffledLabels(ports, name, settings as ResearchSettings, span));
    if (hasBarColumns(table.columns)) return { name, table, checks, terms: await inheritedTerms(ports, settings) };
    return { name, table, checks: settings.order.length > 0 ? [...checks, distinctRows(settings.order)] : checks };
  });
}

function upToDate(ports: Ports, name: string, settings: DerivedSettings, span: Span): Check {
  return {
    name: "freshness",
    passes: "it is built from its inputs as they are now",
    fails: () => "the data is stale",
    remedy: `Run barlake run ${name}.`,
    async finish(fail) {
      const { stale, vetoed } = await derivedOutcome(ports, await asIfRecorded(ports, name, settings), { span });
      if (vetoed) fail(() => ({ message: "its last build was stopped: barlake status says why" }));
      else if (stale > 0) fail(() => ({ message: `${count(stale, "partition")} behind its inputs or settings` }));
    },
  };
}

/** What any of its sources lets in, by a setting or a decision, may come through. */
async function inheritedTerms(ports: Ports, { inputs, shape }: DerivedSettings): Promise<Terms> {
  const sources: Terms[] = [];
  const names = new Set(Object.keys(inputs));
  for (const name of names) {
    for (const input of Object.keys((await currentNode(ports, name))?.settings.inputs ?? {})) names.add(input);
    const state = await readState(ports, name);
    if (state.recorded?.kind.series) sources.push(termsOf(state.recorded, state));
  }
  const all = (rule: keyof Terms["enforced"]): boolean => sources.every(({ enforced }) => enforced[rule]);
  // A coarse bar can start before the extended hours that its rows are from.
  const outside = sources.some(({ grid }) => grid?.outside !== "never") ? "anywhere" : "never";
  const { calendar, interval } = shape;
  return {
    grid:
      calendar && interval
        ? { calendar: buildCalendar(calendar), interval: parseInterval(interval)!, outside }
        : undefined,
    enforced: { whole: false, consistent: all("consistent"), positive: all("positive"), volume: all("volume") },
    overruled: (session, symbol) => sources.some(({ overruled }) => overruled(session, symbol)),
  };
}
