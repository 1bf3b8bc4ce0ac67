import type { Ports } from "../storage/ports.ts";
import { fetch, type NamesJob } from "./fetch.ts";
import { publish } from "./publish.ts";
import { validate } from "./validate.ts";
import { type PartitionsJob, write } from "./write.ts";

/** One batch's steps. Like the message of a Lambda, it holds only keys, so another thread can do it as well. */
export type Task = NamesJob | (PartitionsJob & { unpublished?: boolean | undefined });

export async function perform(ports: Ports, task: Task): Promise<void> {
  if ("names" in task) {
    // What was fetched is judged even if some name could not be.
    await fetch(ports, task).finally(() => validate(ports, task));
  } else {
    await write(ports, task);
    if (!task.unpublished) await publish(ports, task);
  }
}

/** Others who can do tasks on the same lake, `size` at a time. */
export interface Crew {
  size: number;
  perform(task: Task): Promise<void>;
}
