import { fetch } from "../shared/steps/fetch.ts";
import { handleBatch } from "./batch.ts";

export const handler = handleBatch((ports, { items, ...job }) => fetch(ports, { ...job, names: items }));
