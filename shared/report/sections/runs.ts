import { grouped } from "../../base/text.ts";
import { runLog } from "../../dataset/logs.ts";
import { readHead, readHistories } from "../../store/commit.ts";
import type { Html } from "../html.ts";
import { type Column, columns } from "../plot.ts";
import type { Subject } from "../subject.ts";
import { moment } from "../words.ts";

const RUNS_DRAWN = 30;

/** With more unchanged sessions than this, a night's one new session would be too thin to see. */
const MOST_UNCHANGED = 50;

export async function outcomesPerRun({ ports, dataset: { name }, assessment }: Subject): Promise<Html | undefined> {
  const head = await readHead(ports, runLog, name);
  if (!head || assessment.sessions.length === 0) return undefined;
  const range = { name, after: Math.max(0, head.seq - RUNS_DRAWN), upTo: head.seq };
  const runs = (await readHistories(ports, runLog, [range])).flat();
  const dwarfed = runs.some(({ body }) => body.sessions.unchanged > MOST_UNCHANGED);
  const data = runs.map(({ seq, knownAt, body: { sessions } }): Column => {
    const { loaded, unchanged, quarantined, unpublished, pending } = sessions;
    const counts = Object.entries(sessions).flatMap(([state, n]) => (n > 0 ? [`${grouped(n)} ${state}`] : []));
    return {
      label: `run ${seq}`,
      title: `${moment(knownAt)}: ${counts.join(", ") || "no sessions"}`,
      parts: { unchanged: dwarfed ? 0 : unchanged, loaded, quarantined, unpublished, pending },
    };
  });
  return columns("Sessions per run", data, [
    `Last run ${data.at(-1)!.title}.`,
    range.after > 0 && ` The last ${runs.length} of ${grouped(head.seq)} runs.`,
    dwarfed && " Unchanged sessions are not drawn.",
  ]);
}
