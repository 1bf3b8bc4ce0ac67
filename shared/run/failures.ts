import { some } from "../base/text.ts";
import { type BatchRef, DONE, type Failure, type RunState } from "../hosts/aws/messages.ts";
import { type Batch, batchNote, failureNote, findNote, putNotes, readNote } from "../hosts/aws/notes.ts";
import type { Store } from "../store/ports.ts";

const MOST_KEPT = 10;
const LONGEST_MESSAGE = 1500;

export type Failures = Pick<RunState, "failures" | "failed">;

export function failureOf(error: unknown): Failure {
  return error instanceof Error
    ? { error: error.name, message: error.message }
    : { error: "Error", message: `${error}` };
}

/** Unless `stops` is false, nothing is derived from the dataset in this run. */
export function addFailure(
  state: RunState,
  { error, message }: Failure,
  dataset?: string,
  { stops = true } = {},
): void {
  state.failed++;
  if (dataset && stops && !state.broken.includes(dataset)) state.broken.push(dataset);
  if (state.failures.length === MOST_KEPT) return;
  state.failures.push({ error, message: `${dataset ? `${dataset}: ` : ""}${message}`.slice(0, LONGEST_MESSAGE) });
}

/** One dataset that fails stops no other. */
export async function attempt<T>(state: RunState, dataset: string, work: () => Promise<T>): Promise<T | undefined> {
  try {
    return await work();
  } catch (error) {
    addFailure(state, failureOf(error), dataset);
    return undefined;
  }
}

/** Does a map's item. The map's output has room only for an error's name, so its message is left in a note. */
export async function workOn(store: Store, ref: BatchRef, work: (batch: Batch) => Promise<void>): Promise<typeof DONE> {
  try {
    await work(await readNote(store, batchNote(ref)));
    return DONE;
  } catch (error) {
    await putNotes(store, [[failureNote(ref), failureOf(error)]]).catch(() => undefined);
    throw error;
  }
}

/** Lambda gives an error as JSON, with its stack. */
function failureCaught({ Error: error, Cause: cause }: NonNullable<RunState["caught"]>): Failure {
  const failure = { error: error ?? "Error", message: cause ?? "no cause was given" };
  try {
    return { ...failure, message: JSON.parse(failure.message).errorMessage ?? failure.message };
  } catch {
    return failure;
  }
}

const VERBS = { read: "reading", write: "writing", derive: "deriving" };

/** Moves what the state machine caught, and the last map's failed items, into `failures`. */
export async function collectFailures(store: Store, state: RunState): Promise<void> {
  const { run, map, caught, results } = state;
  delete state.caught;
  delete state.results;
  if (caught) {
    state.cutShort = true;
    addFailure(state, failureCaught(caught));
  }
  if (!results) return;
  const { stage, datasets } = state.maps[map]!;
  const explain = async (batch: number): Promise<Failure> => {
    const error = String(results[batch]);
    const unexplained = { error, message: `the function stopped with ${error}; see its log` };
    if (state.failures.length === MOST_KEPT) return unexplained;
    const { items } = await readNote(store, batchNote({ run, map, batch }));
    const failure = (await findNote(store, failureNote({ run, map, batch }))) ?? unexplained;
    return { ...failure, message: `${VERBS[stage]} ${some(items)}: ${failure.message}` };
  };
  for (const { dataset, from, to } of datasets) {
    for (let batch = from; batch < to; batch++) {
      if (results[batch] !== DONE) addFailure(state, await explain(batch), dataset);
    }
  }
}
