import type { Day } from "../../base/day.ts";
import type { Ports } from "../../dataset/ports.ts";
import { readHead } from "../../store/commit.ts";
import { readDoc } from "../../store/doc.ts";
import { WHOLE } from "../../table/partitioning.ts";
import { derivedLog } from "../logs.ts";
import type { Fit } from "./fits.ts";

/** What predictions go by. */
export interface ModelNote {
  fits: Fit[];
  /** The panel's last session, if it has fewer values than the one before: some of its files may be on their way. */
  short?: Day | undefined;
}

export async function readModelNote(ports: Ports, name: string): Promise<ModelNote> {
  const head = await readHead(ports, derivedLog(name), WHOLE);
  return ((head && (await readDoc(ports.store, head.body.summary)).note) ?? { fits: [] }) as ModelNote;
}
