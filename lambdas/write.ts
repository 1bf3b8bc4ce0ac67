import { publish } from "../shared/ingest/publish.ts";
import { write } from "../shared/ingest/write.ts";
import { handleBatch } from "./batch.ts";

export const handler = handleBatch(async (ports, { items: partitions, ...job }) => {
  await write(ports, { ...job, partitions });
  await publish(ports, { ...job, partitions });
});
