import { type Lake, openLake } from "../shared/lake.ts";
import type { CommonOptions } from "./options.ts";

/** Lends `use` the lake that the options name, and closes it afterwards. With `readOnly`, no folder is made. */
export async function withLake<T>(
  { config, stack, readOnly }: CommonOptions & { readOnly?: boolean | undefined },
  use: (lake: Lake) => Promise<T>,
): Promise<T> {
  const options = { config, stack, readOnly };
  const lake = await openLake(options);
  try {
    return await use(lake);
  } finally {
    lake.close();
  }
}
