export { Barlake, type BarlakeProps, type LakeDefinition, readLake } from "./barlake.ts";
export { BarlakeStack } from "./stack.ts";
