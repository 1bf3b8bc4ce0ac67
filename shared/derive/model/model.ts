/** Walk-forward fits on a panel. They are made by `train`, and the dataset lists those in service. */

import { type Day, formatDay } from "../../base/day.ts";
import { count, shellWord } from "../../base/text.ts";
import type { Ports } from "../../dataset/ports.ts";
import type { Severity } from "../../dataset/rules.ts";
import { listHeads, readHead, readPasts } from "../../store/commit.ts";
import { readDoc } from "../../store/doc.ts";
import { artifactKey } from "../../store/keys.ts";
import { dateLiteral, literal, selectFiles } from "../../table/duckdb.ts";
import { WHOLE } from "../../table/partitioning.ts";
import type { DerivedKind, DerivedProblem } from "../kind.ts";
import { derivedLog } from "../logs.ts";
import { counts } from "./counts.ts";
import { dueFolds, type Fit, fitLog, fitsInService, readStanding, type Standing } from "./fits.ts";
import { resolveModel } from "./resolve.ts";
import { type ModelConfig, modelSchema } from "./schema.ts";
import type { ModelSettings } from "./settings.ts";

/** What predictions go by. */
export interface ModelNote {
  fits: Fit[];
  /** The panel's last session, if it has fewer values than the one before: some of its files may be on their way. */
  short?: Day | undefined;
}

type Facts = ModelNote & { problems: DerivedProblem[] };

export const model: DerivedKind<ModelConfig, ModelSettings> = {
  keys: modelSchema,
  resolve: resolveModel,
  helpers: { "model-counts": counts },

  reads: () => [],

  async consult(ports, settings): Promise<Facts[]> {
    const standing = await readStanding(ports, settings);
    const [before, last] = standing.counts.slice(-2);
    const short = last && last[2] < before![2] ? last[0] : undefined;
    const fits = fitsInService(settings, standing);
    return [{ fits, short, problems: problemsOf(settings, standing, fits) }];
  },

  async compute({ settings, partitions }) {
    const { problems, ...note } = partitions[0]!.facts as Facts;
    const { columns } = settings.shape.table;
    const rows = note.fits.map(
      (fit) =>
        `(${literal(fit.model)}, make_timestamp_ms(${fit.trainedThrough}), ${fit.rows}, ${dateLiteral(fit.session)}, ${literal(fit.panelVersion)})`,
    );
    const listed = `from (values ${rows.join(", ")}) fits(${columns.map(({ name }) => `"${name}"`).join(", ")})`;
    return { query: rows.length > 0 ? listed : selectFiles([], columns), problems, notes: { [WHOLE]: note } };
  },

  training: {
    from: ({ panel }) => panel,
    command: ({ trainer }) => ("command" in trainer ? trainer.command : undefined),
    due: async (ports, settings) => dueFolds(await readStanding(ports, settings)).map(({ name }) => name),
    train: async (...work) => (await import("./train.ts")).train(...work),
    async artifacts(ports, { name }) {
      const entries = await readPasts(ports, fitLog(name), [...(await listHeads(ports, fitLog(name))).values()]);
      return [...new Set(entries.flat().flatMap(({ body }) => (body.fit ? artifactKey(name, body.fit.model) : [])))];
    },
  },
};

export async function readModelNote(ports: Ports, name: string): Promise<ModelNote> {
  const head = await readHead(ports, derivedLog(name), WHOLE);
  return ((head && (await readDoc(ports.store, head.body.summary)).note) ?? { fits: [] }) as ModelNote;
}

function problemsOf(settings: ModelSettings, standing: Standing, fits: Fit[]): DerivedProblem[] {
  const { name, panel, minSessions, trainer } = settings;
  const { folds, entries } = standing;
  const problem = (rule: string, severity: Severity, message: string, remedy: string): DerivedProblem[] => [
    { session: null, symbol: null, rule, severity, message, remedy },
  ];
  if (folds.length === 0) {
    const message = `there is no fit yet: the first needs ${count(minSessions, "session")} whose members have a feature and a label, and ${panel} has ${standing.counts.filter(([, rows]) => rows > 0).length}`;
    return problem("no-fit", "warning", message, "Load more history, or lower minSessions.");
  }

  const [due, ...later] = dueFolds(standing);
  if (due) {
    const which = `the fit of ${formatDay(due.session)}`;
    const serving = fits.length > 0 ? "The earlier fits stay in service." : "Nothing is scored until then.";
    const failure = entries.get(due.name)?.body.failure;
    if (failure && "command" in trainer) {
      const message = `for ${which}, the trainer (${trainer.command.map(shellWord).join(" ")}) ${failure}`;
      const remedy = `Mend it, and run again: barlake run ${name} shows what it prints. ${serving}`;
      return problem("trainer-failed", "error", message, remedy);
    }
    const where = "command" in trainer ? " on the machine that has the trainer, with --stack for a lake on AWS" : "";
    const message = `${which} is overdue${later.length > 0 ? `, and so are ${later.length} after it` : ""}`;
    return problem("fit-overdue", "error", message, `Run barlake run ${name}${where}. ${serving}`);
  }

  if (!entries.get(folds.at(-1)!.name)?.body.barren) return [];
  const message = `the fit of ${formatDay(folds.at(-1)!.session)} has nothing to learn from: no settled label of ${panel} is of a time at which a feature tells two members apart`;
  const remedy =
    "Ridge ranks each feature among the members, so it needs several. For one security, use a trainer of your own.";
  return problem("nothing-to-learn", "error", message, remedy);
}
