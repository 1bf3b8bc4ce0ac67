// Stands in for Lambda's runtime: loads one bundle, and calls its handler for each message.

const fs = require("node:fs");
const { handler } = require(process.argv[2]);

/** Not maxRSS, which starts at the size of the parent. */
const peakMb = () => Number(/VmHWM:\s*(\d+)/.exec(fs.readFileSync("/proc/self/status", "utf8"))[1]) / 1024;
let spent = 0;

process.on("message", async ({ id, event }) => {
  const start = performance.now();
  const context = { functionName: process.env.AWS_LAMBDA_FUNCTION_NAME, awsRequestId: String(id) };
  const reply = await handler(event, context).then(
    (result) => ({ result: result ?? null }),
    (error) => ({ error: { errorType: error.name, errorMessage: error.message, trace: error.stack?.split("\n") } }),
  );
  const { user, system } = process.cpuUsage();
  process.send({
    id,
    ...reply,
    seconds: (performance.now() - start) / 1000,
    cpuSeconds: (user + system - spent) / 1e6,
    peakMb: peakMb(),
  });
  spent = user + system;
});
process.on("disconnect", () => process.exit());
