import { dirname } from "node:path";
import { isDeepStrictEqual } from "node:util";
import { derivedIn } from "../config/graph.ts";
import type { Config } from "../config/resolve.ts";
import type { Ports } from "../dataset/ports.ts";
import { builderOf } from "../derive/kinds.ts";

/** For `Ports.commandFolder`. Others may write to a lake's manifest, so a command that only it gives is never run. */
export function commandsOf({ datasets, file }: Config): NonNullable<Ports["commandFolder"]> {
  return (dataset, command) => {
    const settings = derivedIn(datasets).get(dataset);
    const own = settings && builderOf(settings).training?.command(settings);
    return isDeepStrictEqual(own, command) ? dirname(file) : undefined;
  };
}
