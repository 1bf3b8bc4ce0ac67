/** The step that makes the fits that are due. */

import { formatDay, formatTime } from "../../base/day.ts";
import type { Ports } from "../../dataset/ports.ts";
import { commit } from "../../store/commit.ts";
import { type Database, openDuckDb } from "../../table/duckdb.ts";
import type { TrainingSet } from "../kind.ts";
import { putArtifact } from "./artifact.ts";
import { dueFolds, type FitEntry, fitLog, isDue, meaningOf, type NamedFold, readStanding } from "./fits.ts";
import { openMembers } from "./rows.ts";
import type { ModelSettings } from "./settings.ts";
import { trainByCommand } from "./train-command.ts";
import { type Trained, trainRidge } from "./train-ridge.ts";
import { BadTrainer } from "./trees.ts";

export async function train(ports: Ports, settings: ModelSettings, names: string[], panel: TrainingSet): Promise<void> {
  const folds = dueFolds(await readStanding(ports, settings)).filter(({ name }) => names.includes(name));
  if (folds.length === 0) return;
  const database = await openDuckDb(ports.duckdb);
  try {
    await openMembers(ports, database, settings, panel.partitions, folds);
    const { trainer } = settings;
    const work = { ports, settings, version: panel.hash };
    if ("command" in trainer) await fitByCommand(work, database, trainer, folds);
    else await record(work, folds, (due) => trainRidge(database.connection, settings, trainer.alpha, due));
  } finally {
    database.close();
  }
}

interface Work {
  ports: Ports;
  settings: ModelSettings;
  version: string;
}

/** Each fit is recorded as it is made, since it may take an hour. The first failure ends the step. */
async function fitByCommand(
  work: Work,
  database: Database,
  trainer: { command: string[]; timeout: number },
  folds: NamedFold[],
): Promise<void> {
  const { ports, settings } = work;
  const cwd = ports.commandFolder?.(settings.name, trainer.command);
  if (cwd === undefined) return;
  for (const fold of folds) {
    try {
      await record(work, [fold], async () => [await trainByCommand(database, settings, { ...trainer, cwd }, fold)]);
    } catch (error) {
      if (!(error instanceof BadTrainer)) throw error;
      await commit(ports, fitLog(settings.name), [fold.name], async ([head]) => {
        const last = head!.entry?.body;
        return [isDue(fold, last) && last?.failure !== error.message ? { ...last, failure: error.message } : undefined];
      });
      return;
    }
  }
}

/** Those that a rival has made meanwhile are left as they are. */
async function record(
  work: Work,
  folds: NamedFold[],
  make: (due: NamedFold[]) => Promise<(Trained | undefined)[]>,
): Promise<void> {
  const byName = new Map(folds.map((fold) => [fold.name, fold]));
  await commit(work.ports, fitLog(work.settings.name), [...byName.keys()], async (heads) => {
    const due = heads.flatMap(({ name, entry }) => (isDue(byName.get(name)!, entry?.body) ? byName.get(name)! : []));
    const entries = new Map<string, FitEntry>();
    for (const [i, trained] of (due.length > 0 ? await make(due) : []).entries())
      entries.set(due[i]!.name, await entryOf(work, due[i]!, trained));
    return heads.map(({ name }) => entries.get(name));
  });
}

async function entryOf({ ports, settings, version }: Work, fold: NamedFold, trained?: Trained): Promise<FitEntry> {
  const { mass, session, cutoff } = fold;
  if (!trained) return { mass, barren: true };
  const { features } = settings;
  const { learnt, rows, trainedThrough } = trained;
  const model = await putArtifact(ports.store, settings.name, {
    panel: settings.panel,
    panel_version: version,
    features,
    label: settings.label.name,
    sessions: [formatDay(fold.from), formatDay(fold.to)],
    rows,
    trained_through: formatTime(trainedThrough),
    ...learnt,
  });
  const meaning = meaningOf(settings, features);
  return { mass, fit: { model, session, cutoff, trainedThrough, rows, panelVersion: version, features, meaning } };
}
