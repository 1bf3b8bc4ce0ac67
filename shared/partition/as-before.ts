/** A slice whose files cannot be settled keeps the rows that the lake holds. */

import type { Ingredient, SliceVersion } from "../dataset/provenance.ts";
import { ingredientsOf } from "../dataset/provenance.ts";
import { SLICE_STATUS } from "../dataset/rules.ts";
import type { Assembler } from "./assemble.ts";
import { isUsable } from "./offers.ts";
import type { Settlement } from "./settlement.ts";

/** The version with an ingredient's values, of its name if there is one. A new release may have added to the `detail`. */
export function versionOf(versions: SliceVersion[], { name, hash, detail }: Ingredient): SliceVersion | undefined {
  const likeness = (version: SliceVersion): number =>
    2 * Number(version.detail === detail) + Number(version.part.name === name);
  return versions.filter((version) => version.hash === hash).sort((a, b) => likeness(b) - likeness(a))[0];
}

/** The slice keeps the rows that the lake holds, as long as nothing has since spoken against them. */
export function asBefore(
  settlement: Settlement,
  before: SliceVersion | undefined,
  assemble: Assembler["get"],
): Settlement | undefined {
  const { versions, inForce } = settlement.contest;
  const ingredients = before ? ingredientsOf(before) : [];
  const found = ingredients.flatMap((ingredient) => versionOf(versions, ingredient) ?? []);
  const stands = (version: SliceVersion): boolean =>
    !version.outdated &&
    !version.held?.length &&
    inForce.on(version) !== "remove" &&
    isUsable(version, inForce.on(version));
  if (found.length === 0 || found.length < ingredients.length || !found.every(stands)) return settlement;
  const roles = new Map(ingredients.map((ingredient) => [ingredient.name, ingredient]));
  const winner =
    found.length === 1 ? found[0]! : assemble({ versions: found, roles, overlapping: before!.assembly!.overlapping });
  if (!winner) return undefined;
  const isAccepted = [winner, ...found].some((version) => inForce.on(version) === "load");
  if (winner.status !== SLICE_STATUS.passed && inForce.on(winner) !== "load") return settlement;
  return { ...settlement, winner, isOverruled: isAccepted };
}
