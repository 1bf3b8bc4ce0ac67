import type { Ports } from "../dataset/ports.ts";
import { commit, readHead } from "../store/commit.ts";
import { putDoc, readDoc } from "../store/doc.ts";
import type { BuildStopped, DerivedProblem } from "./kind.ts";
import { stopLog } from "./logs.ts";
import { hashRecipes, type Recipe, readRecipes } from "./recipe.ts";
import type { DerivedDataset } from "./settings.ts";

/** One run's work on one derived dataset. */
export interface Build {
  ports: Ports;
  derived: DerivedDataset;
  run: string;
}

export async function recordStop({ ports, derived, run }: Build, recipes: Recipe[], stop: BuildStopped): Promise<void> {
  const findings = await putDoc(ports.store, stop.problems);
  const body = { partitions: recipes.map(({ partition }) => partition), recipes: hashRecipes(recipes), findings, run };
  await commit(ports, stopLog, [derived.name], async ([head]) => {
    // A slow worker must not hide a stop that stands behind one of inputs that have since moved.
    const outdated = hashRecipes(await readRecipes(ports, derived, body.partitions)) !== body.recipes;
    const needless = head?.entry?.body.recipes === body.recipes || (outdated && (await standingStop(ports, derived)));
    return [needless ? undefined : body];
  });
}

/** Why the build is stopped, while its inputs and settings stay as they were, and for the rest of `run` in any case. */
export async function standingStop(
  ports: Ports,
  derived: DerivedDataset,
  run?: string,
): Promise<DerivedProblem[] | undefined> {
  const stop = (await readHead(ports, stopLog, derived.name))?.body;
  if (!stop) return undefined;
  const stands = stop.run === run || hashRecipes(await readRecipes(ports, derived, stop.partitions)) === stop.recipes;
  return stands ? readDoc(ports.store, stop.findings) : undefined;
}
