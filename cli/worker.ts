import { serve } from "../shared/steps/threads.ts";

await serve();
