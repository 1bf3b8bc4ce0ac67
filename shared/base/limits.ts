const MIB = 2 ** 20;

/** What a vendor file may hold. A whole US market day of minute bars is about 2 million rows and 120 MB. */
export const LIMITS = {
  fileBytes: 1024 * MIB,
  decompressedBytes: 1024 * MIB,
  /** Market data compresses less than fifty to one. Past `bytes`, a file may expand `ratio` times and no more. */
  expansion: { ratio: 250, bytes: 64 * MIB },
  zipEntries: 1000,
  /** One line of CSV or JSON Lines, or one record of a JSON array. */
  lineBytes: MIB,
  columns: 1000,
  jsonDepth: 64,
  rows: 20_000_000,
  /** How far down a CSV file its header may stand, not counting blank lines. */
  linesAboveHeader: 200,
} as const;
