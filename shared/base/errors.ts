/** The command line or the configuration is wrong; the message says how to fix it. Exit status 2. */
export class UsageError extends Error {
  override name = "UsageError";
}

/** The run cannot go on for a reason the message explains, such as a damaged or newer lake. Exit status 3. */
export class RunError extends Error {
  override name = "RunError";
}

/** A write to a lake that this user may only read. */
export class ReadOnlyLake extends RunError {
  override name = "ReadOnlyLake";
}
