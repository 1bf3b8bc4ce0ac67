import { fetch } from "../shared/ingest/fetch.ts";
import { handleBatch } from "./batch.ts";

export const handler = handleBatch((ports, { items, ...job }) => fetch(ports, { ...job, names: items }));
