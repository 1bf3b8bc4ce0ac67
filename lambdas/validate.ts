import { validate } from "../shared/ingest/validate.ts";
import { handleBatch } from "./batch.ts";

export const handler = handleBatch((ports, { items, ...job }) => validate(ports, { ...job, names: items }));
