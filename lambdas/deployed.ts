import { readFileSync } from "node:fs";
import { join } from "node:path";
import { DEPLOYMENT_FILE, type Deployed, parseDeployment } from "../shared/hosts/aws/deployment.ts";

const loadedAt = Date.now();

/** The construct puts the file beside the bundle, which is CommonJS. */
export function readDeployed(): Deployed {
  return parseDeployment(readFileSync(join(__dirname, DEPLOYMENT_FILE), "utf8"), loadedAt);
}
