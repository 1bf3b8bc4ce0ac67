import fs from "node:fs";
import { dirname, join } from "node:path";
import { describe, onTestFinished } from "vitest";
import { openFolder } from "../../../shared/hosts/folder/folder.ts";
import { folderSource } from "../../../shared/sources/folder-source.ts";
import { manifestContract, sourceContract, storeContract } from "../../support/contract.ts";
import { memoryStore } from "../../support/memory.ts";
import { temporaryFolder } from "../../support/project.ts";

async function open() {
  const folder = await openFolder(temporaryFolder(), { create: true });
  onTestFinished(folder.close);
  return folder;
}

manifestContract(async () => (await open()).manifest);
storeContract(async () => (await open()).store);
describe("in memory", () => storeContract(memoryStore));
sourceContract(
  () => {
    const root = temporaryFolder();
    return {
      source: folderSource(root),
      put(name, text) {
        fs.mkdirSync(dirname(join(root, name)), { recursive: true });
        fs.writeFileSync(join(root, name), text);
      },
      remove: (name) => fs.rmSync(join(root, name)),
    };
  },
  { versioned: false },
);
