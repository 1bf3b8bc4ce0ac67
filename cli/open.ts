import { openLake } from "../shared/hosts/lake.ts";
import type { Lake, LakeOptions } from "../shared/hosts/types.ts";
import type { CommonOptions } from "./options.ts";

/** Lends `use` the lake that the options name, and closes it afterwards. With `readOnly`, no folder is made. */
export async function withLake<T>(
  { config, stack, readOnly, worker }: CommonOptions & Pick<LakeOptions, "readOnly" | "worker">,
  use: (lake: Lake) => Promise<T>,
): Promise<T> {
  const lake = await openLake({ config, stack, readOnly, worker });
  try {
    return await use(lake);
  } finally {
    lake.close();
  }
}
