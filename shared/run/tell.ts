/** The end of a run that nobody watches: it tells people what is new, and only then notes it as known. */

import { formatTime } from "../base/day.ts";
import { renderReport } from "../report/report.ts";
import { isScheduled, type Run } from "./agenda.ts";
import { type Alert, alertOf, type News } from "./alert.ts";
import { type Concluded, resultOf } from "./conclude.ts";
import { attempt } from "./failures.ts";
import { inspect } from "./inspect.ts";
import { type Update, updateSince } from "./updates.ts";

const REPORTS_PREFIX = "informes/";

/** Who is told. */
export interface Audience {
  lake: string;
  alert(alert: Alert): Promise<void>;
  announce(updates: Update[]): Promise<void>;
}

/** Returns the address of the report, if one was written. */
export async function tell(run: Run, concluded: Concluded[], audience: Audience): Promise<string | undefined> {
  const { ports, agenda, state } = run;
  const records = concluded.map(({ record }) => record);
  const faults: News["faults"] = {};
  for (const { dataset } of isScheduled(agenda) ? concluded.filter(({ isComplete }) => isComplete) : []) {
    const inspection = await attempt(state, dataset.name, () => inspect(ports, dataset, agenda.time));
    if (!inspection) continue;
    faults[dataset.name] = inspection.faults;
    records.push(inspection.record);
  }
  await attempt(state, "the events", async () => {
    const since = ({ dataset }: Concluded) => updateSince(ports, dataset.name, state.run, agenda.startedAt);
    await audience.announce((await Promise.all(concluded.map(since))).filter((update) => update !== undefined));
  });

  const news = { ...resultOf(concluded), faults, lake: audience.lake };
  const isWanted = concluded.length > 0 && (isScheduled(agenda) || alertOf({ ...news, ...state }));
  const write = (): Promise<string> => writeReport(run, concluded, audience.lake);
  const report = isWanted ? await attempt(state, "the report", write) : undefined;
  const alert = alertOf({ ...news, ...state, report });
  if (alert) await audience.alert(alert);
  for (const record of records) await record();
  return report;
}

async function writeReport({ ports, state }: Run, concluded: Concluded[], lake: string): Promise<string> {
  const datasets = concluded.map(({ dataset }) => dataset);
  const html = await renderReport(ports, datasets, { lakeArguments: ["--stack", lake] });
  const key = `${REPORTS_PREFIX}${formatTime(ports.now()).slice(0, 16).replace(":", "")}Z-${state.run.slice(0, 8)}.html`;
  await ports.store.put([{ key, bytes: Buffer.from(html) }]);
  return `${ports.indexRoot ?? ""}${key}`;
}
