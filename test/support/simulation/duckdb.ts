/** Stands for `@duckdb/node-api` in a bundle of the product. It is the real one, and tells when a database is open. */

import { DuckDBInstance as Real } from "@duckdb/node-api";

export * from "@duckdb/node-api";

/** A promise for each database, from when it is asked for until it is closed. */
export const computations = new Set();

export const DuckDBInstance = {
  async create(...args) {
    let end = null;
    const computation = new Promise((resolve) => {
      end = resolve;
    }).then(() => computations.delete(computation));
    computations.add(computation);
    const instance = await Real.create(...args).catch((error) => {
      end();
      throw error;
    });
    return {
      connect: () => instance.connect(),
      closeSync() {
        end();
        instance.closeSync();
      },
    };
  },
};
