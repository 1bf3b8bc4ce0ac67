import { apiProject, vendorApi } from "../../support/api.ts";
import { csv, daily, LAYOUT, sessions } from "../../support/bars.ts";

export const JUNE = { start: "2025-06-16", end: "2025-06-18" };

/** The daily bars that a request asks for, as CSV. */
export function history({ query }) {
  return csv(daily(query.s, sessions(query.from, query.to)), LAYOUT.daily);
}

/** A lake fed by an `http` source, on an evening soon after `JUNE`. */
export async function httpLake({ answer = history, source = {}, ...keys } = {}) {
  const vendor = await vendorApi(answer);
  const url = `${vendor.url}/bars?s={symbol}&from={from}&to={to}&apikey={key}`;
  const lake = apiProject({ type: "http", url, keyEnv: "VENDOR_KEY", retries: 0, ...source }, { ...JUNE, ...keys });
  lake.setClock("2025-06-20T23:00:00Z");
  return { vendor, lake };
}

export const failureOf = (promise) =>
  promise.then(
    () => "it did not fail",
    (error) => `${error.name}: ${error.message}`,
  );
