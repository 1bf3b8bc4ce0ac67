// Stands in for Lambda's runtime: loads one bundle, and calls its handler for each message.

const { handler } = require(process.argv[2]);

process.on("message", async ({ id, event }) => {
  const context = { functionName: process.env.AWS_LAMBDA_FUNCTION_NAME, awsRequestId: String(id) };
  const started = performance.now();
  const reply = await handler(event, context).then(
    (result) => ({ result: result ?? null }),
    (error) => ({ error: { errorType: error.name, errorMessage: error.message, trace: error.stack?.split("\n") } }),
  );
  process.send({
    id,
    ...reply,
    seconds: (performance.now() - started) / 1000,
    peakMb: process.resourceUsage().maxRSS / 1024,
  });
});
process.on("disconnect", () => process.exit());
