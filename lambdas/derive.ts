import { perform } from "../shared/run/perform.ts";
import { handleBatch } from "./batch.ts";

export const handler = handleBatch(perform);
