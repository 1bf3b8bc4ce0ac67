import { join } from "node:path";
import { defineConfig } from "vitest/config";

// No test may reach AWS or any other host, whatever the machine's own settings are.
const env = {
  AWS_EC2_METADATA_DISABLED: "true",
  AWS_ACCESS_KEY_ID: "test",
  AWS_SECRET_ACCESS_KEY: "test",
  AWS_REGION: "us-east-1",
  AWS_ENDPOINT_URL: "http://127.0.0.1:9",
  CDK_DISABLE_CLI_TELEMETRY: "true",
  CDK_DISABLE_VERSION_CHECK: "true",
};

// A preload, unlike a setup file, is inherited by worker threads.
const execArgv = ["--require", join(import.meta.dirname, "test/support/loopback.cjs")];

const project = (name: string, timeout: number) => ({
  test: { name, env, execArgv, include: [`test/${name}/**/*.test.ts`], testTimeout: timeout, hookTimeout: timeout },
});

export default defineConfig({
  test: {
    projects: [
      project("unit", 120_000), // needs only Node
      project("reference", 300_000), // needs real vendor files and calendars
      project("system", 900_000), // needs other programs, or installs the package
    ],
  },
});
