import type { Ports } from "../shared/dataset/ports.ts";
import { workOn } from "../shared/hosts/aws/machine.ts";
import { batchRefSchema } from "../shared/hosts/aws/messages.ts";
import type { Batch } from "../shared/run/agenda.ts";
import { type Handler, handle, logger } from "./runtime.ts";

/** A handler for the items of a map. */
export function handleBatch(work: (ports: Ports, batch: Batch) => Promise<unknown>): Handler<number> {
  return handle(batchRefSchema, (ports, ref) =>
    workOn(ports.store, ref, async (batch) => {
      logger.info("batch", { ...ref, dataset: batch.dataset, items: batch.items.length, first: batch.items[0] });
      await work(ports, batch);
    }),
  );
}
