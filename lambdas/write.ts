import { publish } from "../shared/ingest/publish.ts";
import { write } from "../shared/ingest/write.ts";
import { handleBatch } from "./batch.ts";

export const handler = handleBatch(async (ports, { items: partitions, ...job }, run) => {
  await write(ports, { ...job, partitions, run });
  await publish(ports, { ...job, partitions });
});
