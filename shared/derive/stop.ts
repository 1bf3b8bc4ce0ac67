import { commit, readHead } from "../store/commit.ts";
import { readDoc, toDoc } from "../store/doc.ts";
import type { Ports, StoredObject } from "../store/ports.ts";
import type { DerivedFinding, Veto } from "./kind.ts";
import { vetoLog } from "./logs.ts";
import { hashRecipes, type Recipe, readRecipes } from "./recipe.ts";
import type { Node } from "./settings.ts";

export async function recordVeto(ports: Ports, node: Node, recipes: Recipe[], veto: Veto, run: string): Promise<void> {
  const objects: StoredObject[] = [];
  const findings = toDoc(veto.findings, objects);
  await ports.store.put(objects);
  const body = { partitions: recipes.map(({ partition }) => partition), recipes: hashRecipes(recipes), findings, run };
  await commit(ports, vetoLog, [node.name], async ([head]) => {
    // A slow worker must not hide a veto that stands behind one of inputs that have since moved.
    const outdated = hashRecipes(await readRecipes(ports, node, body.partitions)) !== body.recipes;
    return [
      head?.entry?.body.recipes === body.recipes || (outdated && (await standingVeto(ports, node))) ? undefined : body,
    ];
  });
}

/** Why the build is stopped, while its inputs and settings stay as they were, and for the rest of `run` in any case. */
export async function standingVeto(ports: Ports, node: Node, run?: string): Promise<DerivedFinding[] | undefined> {
  const veto = (await readHead(ports, vetoLog, node.name))?.body;
  if (!veto) return undefined;
  const stands = veto.run === run || hashRecipes(await readRecipes(ports, node, veto.partitions)) === veto.recipes;
  return stands ? readDoc(ports.store, veto.findings) : undefined;
}
